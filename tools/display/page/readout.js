// The cursor, and the figures beside it.

import { find, setText } from "./dom.js";
import { dateAndClock, degrees, fixed } from "./format.js";
import { pathAt } from "./overlays.js";
import { change, clamp, feed, view } from "./state.js";
import { spanS, topS } from "./time.js";

const SNAP_PX = 3;
const PICK_PX = { mouse: 7, finger: 16 };
const GAP_PX = 16;

const element = find("#readout");
const cursorTimeS = () => topS() - view.cursor.share * spanS();

// A finger does not leave as a mouse does, so its read-out stays until the next touch.
addEventListener("pointerdown", (event) => event.pointerType === "touch" && change({ cursor: null }));

/** Put the cursor at a place on a panel's canvas. */
export function point(panel, x, y, byFinger = false) {
  const { plot } = panel.boxes();
  if (x < plot.left || x > plot.right || y > plot.bottom) return change({ cursor: null, hovered: null });
  const share = Math.max(y - plot.top, 0.5) / plot.height;
  const near = (items) =>
    pathAt(panel.isTimed ? items : [], plot, panel.kind, x, y, PICK_PX[byFinger ? "finger" : "mouse"]);
  const cursor = { panel, x, y, place: plot.atX(x), share, source: near(feed.sources)?.source ?? null };
  change({ cursor, hovered: near(feed.tracks)?.track ?? null });
}

/** By steps that leave no line out of the read-out's reach, on the panel that has the focus or else the first. */
export function moveCursor(across, down) {
  const canvas = find(".panel canvas:focus") ?? view.cursor?.panel.canvas ?? find(".panel:not([hidden]) canvas");
  if (!canvas) return;
  const { panel } = canvas;
  const { plot } = panel.boxes();
  const { x, y } = view.cursor?.panel === panel ? view.cursor : { x: plot.left + plot.width / 2, y: plot.top };
  const moved = (at, steps, low, high) => clamp(at + 2 * SNAP_PX * steps, low, high);
  point(panel, moved(x, across, plot.left, plot.right), moved(y, down, plot.top, plot.bottom));
}

export function pickAtCursor() {
  const { cursor, hovered } = view;
  change({ selected: hovered, hovered: null });
  cursor?.panel.pick(cursor);
}

/** Asks for the strongest point within a few pixels, since a line can be narrower than one. */
export function probeRequest() {
  const { cursor } = view;
  if (!cursor?.panel.isTimed || !cursor.panel.gram.area) return null;
  const reach = cursor.panel.boxes().plot.reach(SNAP_PX);
  const { name, gram, beam } = cursor.panel;
  const [low, high] = [cursor.place - reach, cursor.place + reach];
  return { gram: name, beam, low, high, time_s: cursorTimeS(), row_s: gram.area.row_s };
}

function waterfallLines({ panel, place: at, source }) {
  const { kind } = panel;
  const place = (value) => (kind === "direction" ? `${degrees(value, 1)}°` : `${fixed(value, 2)} Hz`);
  const lines = [place(at), dateAndClock(cursorTimeS(), true)];
  if (feed.probe) {
    const { place: peak, over_db: over, level_db: level } = feed.probe;
    const isLowest = over <= panel.axis.scale.zero_db + 1.01 * panel.axis.scale.step_db;
    const overWhat = kind === "direction" ? "the mean" : "noise";
    if (isLowest) lines.push(`under ${fixed(over, 1)} dB over ${overWhat}`);
    else lines.push(`peak at ${place(peak)}`, `${fixed(over, 1)} dB over ${overWhat}`);
    if (level !== null && !isLowest) lines.push(`${fixed(level, 1)} ${panel.levelUnit}`);
  }
  if (kind === "modulation") lines[0] += `  (${fixed(60 * at, 0)} rpm)`;
  if (view.hovered !== null) lines.push(`track ${view.hovered}`);
  if (source !== null) lines.push(`source ${source}`);
  return lines;
}

export function showReadout() {
  const { cursor } = view;
  element.hidden = !cursor?.panel.axis || cursor.panel.element.hidden;
  if (element.hidden) return;
  setText(element, (cursor.panel.isTimed ? waterfallLines(cursor) : cursor.panel.linesAt(cursor)).join("\n"));
  const { left, top } = cursor.panel.canvas.getBoundingClientRect();
  const beside = (at, size, room) => `${at + GAP_PX + size < room ? at + GAP_PX : Math.max(at - GAP_PX - size, 0)}px`;
  element.style.left = beside(left + cursor.x, element.offsetWidth, innerWidth);
  element.style.top = beside(top + cursor.y, element.offsetHeight, innerHeight);
}
