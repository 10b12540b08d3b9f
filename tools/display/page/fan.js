// The panel of power over frequency and direction, at the time at the top of the view.

import { axisBelow, Box, ink, label, surface } from "./draw.js";
import { degrees, degreeTicks, fixed, short, ticks } from "./format.js";
import { drawCursor } from "./overlays.js";
import { MARGIN, Panel } from "./panel.js";
import { pickDirection } from "./sources.js";
import { clamp, view } from "./state.js";
import { range } from "./zoom.js";

const LEFT_PX = 30;

export class FanPanel extends Panel {
  isTimed = false;

  boxes() {
    const { first, step, points } = this.axis?.fan ?? { first: 0, step: 1, points: 1 };
    const width = Math.max(this.size.width - LEFT_PX - MARGIN.right, 1);
    const place = {
      left: LEFT_PX,
      top: MARGIN.top,
      width,
      height: Math.max(this.size.height - MARGIN.top - MARGIN.bottom, 1),
    };
    return { plot: new Box(place, range(this.kind), [first + (points - 0.5) * step, first - step / 2]) };
  }

  request() {
    const { low, high, columns } = this.gram.request(this.boxes().plot).area;
    return { gram: this.spec.gram, low, high, columns };
  }

  /** To a `Gram`, the directions are rows like any others. */
  take(reply) {
    if (!reply || !this.axis) return this.forget();
    const { first, step, points } = this.axis.fan;
    const area = { low: reply.low, high: reply.high, columns: reply.columns, rows: points, row_s: step };
    const top = first / step + points - 1.5;
    this.gram.take({ area, held_s: null }, { codes: reply.codes, top }, 0, this.axis.scale);
  }

  #angleAt({ y }) {
    return this.boxes().plot.atY(Math.max(y, MARGIN.top));
  }

  pick(cursor) {
    pickDirection(this.#angleAt(cursor), null);
  }

  linesAt(cursor) {
    const lines = [`${fixed(cursor.place, 1)} Hz`, `${degrees(this.#wrapped(this.#angleAt(cursor)))}°`];
    if (!this.gram.area) return lines;
    const { low, high, columns, rows } = this.gram.area;
    const index = (share, count) => clamp(Math.floor(share * count), 0, count - 1);
    const code =
      this.gram.codes[index(cursor.share, rows) * columns + index((cursor.place - low) / (high - low), columns)];
    return [...lines, `${fixed(this.gram.decibels(code), 1)} dB over noise`];
  }

  #wrapped(angle) {
    return this.axis.axis === "elevation" ? angle : (angle + 360) % 360;
  }

  paint(_, plot) {
    const { context } = surface(this.canvas);
    plot.fill(context, ink.blank);
    plot.clip(context, () => {
      if (this.gram.area) this.gram.draw(context, plot, view.contrast);
      drawCursor(context, plot, this);
    });
    const [high, low] = plot.down;
    for (const angle of degreeTicks(low, high, (24 * (high - low)) / plot.height)) {
      label(context, `${short(angle)}°`, plot.left - 3, Math.max(plot.y(angle), 6), "right");
    }
    axisBelow(context, plot, this.spec.across(), ticks);
    this.drawColourBar(context, plot);
  }
}
