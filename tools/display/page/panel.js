// One panel: a spectrum over its waterfall, with an axis and a colour bar.

import { fromTemplate } from "./dom.js";
import { axisBelow, Box, ink, label, rule, surface } from "./draw.js";
import { degreeTicks, short, ticks } from "./format.js";
import { drawGaps } from "./gaps.js";
import { attachGestures } from "./gestures.js";
import { drawColourMap, Gram } from "./gram.js";
import { drawCombs, drawCursor, drawSources, drawTrackMarks, drawTracks } from "./overlays.js";
import { pickDirection } from "./sources.js";
import { Spectrum } from "./spectrum.js";
import { clamp, feed, view } from "./state.js";
import { spanS, topS } from "./time.js";
import { joinAxis, range } from "./zoom.js";

export const MARGIN = { left: 4, right: 38, top: 4, bottom: 33 };
const TALL_PX = 250;

export class Panel {
  #spectrum = new Spectrum();
  #drawn = "";
  size = { width: 0, height: 0 };
  isTimed = true; // time runs down it

  /** `spec` is an entry of PANELS in panels.js. */
  constructor(name, spec) {
    Object.assign(this, { name, spec, kind: spec.axisKind, gram: new Gram(spec.look) });
    joinAxis(this.kind, name);
    this.element = fromTemplate("#panel-template");
    this.element.id = spec.id ?? name;
    this.canvas = this.element.querySelector("canvas");
    Object.assign(this.canvas, { panel: this, ariaLabel: `${spec.title}. Shift and the arrow keys read its values.` });
    attachGestures(this);
  }

  get axis() {
    return feed.axes[this.spec.gram ?? this.name];
  }

  /** The source or the direction that it shows, if it has several. */
  get beam() {
    return this.spec.beam?.() ?? 0;
  }

  get title() {
    return this.axis?.axis === "elevation" ? (this.spec.verticalTitle ?? this.spec.title) : this.spec.title;
  }

  get levelUnit() {
    return this.spec.unit ?? (this.axis.reference === "1 uPa" ? "dB re 1 µPa" : "dB FS");
  }

  measure() {
    this.size = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
  }

  /** Where the spectrum and the waterfall lie on the canvas. */
  boxes() {
    const { width, height } = this.size;
    const across = { left: MARGIN.left, width: Math.max(width - MARGIN.left - MARGIN.right, 1) };
    const stripHeight = Math.round(clamp(0.19 * height, 30, 130));
    const top = MARGIN.top + stripHeight + (height > TALL_PX ? 20 : 8);
    const down = { top, height: Math.max(height - top - MARGIN.bottom, 1) };
    return {
      strip: new Box({ ...across, top: MARGIN.top, height: stripHeight }, range(this.kind)),
      plot: new Box({ ...across, ...down }, range(this.kind), [topS(), topS() - spanS()]),
    };
  }

  forget() {
    this.gram = new Gram(this.spec.look);
  }

  request() {
    return this.gram.request(this.boxes().plot, this.beam);
  }

  pick({ place, source }) {
    if (this.kind === "direction") pickDirection(place, source);
  }

  draw() {
    const { strip, plot } = this.boxes();
    const topRow = Math.floor((topS() / spanS()) * plot.height);
    const state = [view.version, this.gram.version, topRow, plot.width, plot.height, feed.detailsVersion].join();
    if (state !== this.#drawn) this.paint(strip, plot);
    this.#drawn = state;
  }

  paint(strip, plot) {
    const isLarge = this.size.height > TALL_PX;
    const { context } = surface(this.canvas);
    plot.fill(context, ink.blank);
    this.#spectrum.draw(context, strip, this.axis.in_gap ? null : this.gram, this.levelUnit);
    plot.clip(context, () => {
      if (this.gram.area) this.gram.draw(context, plot, view.contrast);
      else label(context, "Loading…", plot.left + plot.width / 2, plot.top + plot.height / 2);
      drawGaps(context, plot);
      // A beam hears only some of the tracks, so it gets no rings.
      drawTracks(context, plot, this.kind, this.kind === "direction" || (isLarge && !this.spec.beam));
      if (this.kind === "direction") drawSources(context, plot);
      drawCursor(context, plot, this);
    });
    if (this.kind === "frequency") drawTrackMarks(context, plot, isLarge);
    if (this.kind !== "direction") drawCombs(context, strip, plot);
    axisBelow(context, plot, this.spec.across(this.axis), this.kind === "direction" ? degreeTicks : ticks);
    this.drawColourBar(context, plot);
  }

  drawColourBar(context, plot) {
    const [low, high] = this.gram.colourRange(view.contrast);
    const place = { left: plot.right + 5, top: plot.top + 22, width: 7, height: Math.max(plot.height - 28, 1) };
    const bar = new Box(place, undefined, [high, low]);
    drawColourMap(context, bar);
    label(context, "dB", bar.left, plot.top + 9, "left");
    for (const level of ticks(low, high, (22 * (high - low)) / bar.height)) {
      rule(context, bar.right, bar.y(level), 2, 1, ink.faint);
      label(context, short(level), bar.right + 4, bar.y(level), "left");
    }
  }
}
