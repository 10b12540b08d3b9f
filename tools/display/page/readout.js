// The figures beside the cursor.

import { find, setText } from "./dom.js";
import { dateAndClock, fixed } from "./format.js";
import { change, feed, view } from "./state.js";
import { spanS, topS } from "./time.js";

const SNAP_PX = 3;
const GAP_PX = 16;

const element = find("#readout");
const cursorTimeS = () => topS() - view.cursor.share * spanS();

// A finger does not leave as a mouse does, so its read-out stays until the next touch.
addEventListener("pointerdown", (event) => event.pointerType === "touch" && change({ cursor: null }));

/** Asks for the strongest point within a few pixels, since a line can be narrower than one. */
export function probeRequest() {
  const { cursor } = view;
  if (!cursor?.panel.gram.area) return null;
  const reach = cursor.panel.boxes().plot.reach(SNAP_PX);
  const { name, gram } = cursor.panel;
  return {
    gram: name,
    low: cursor.place - reach,
    high: cursor.place + reach,
    time_s: cursorTimeS(),
    row_s: gram.area.row_s,
  };
}

export function showReadout() {
  const { cursor } = view;
  element.hidden = !cursor?.panel.axis;
  if (element.hidden) return;
  const { panel, kind, clientX, clientY } = cursor;
  const place = (value) => (kind === "direction" ? `${fixed(value, 1)}°` : `${fixed(value, 2)} Hz`);
  const lines = [place(cursor.place), dateAndClock(cursorTimeS(), true)];
  if (feed.probe) {
    const { place: peak, over_db: over, level_db: level } = feed.probe;
    const isLowest = over <= panel.axis.scale.zero_db + 1.01 * panel.axis.scale.step_db;
    const overWhat = kind === "direction" ? "the mean" : "noise";
    if (isLowest) lines.push(`under ${fixed(over, 1)} dB over ${overWhat}`);
    else lines.push(`peak at ${place(peak)}`, `${fixed(over, 1)} dB over ${overWhat}`);
    if (level !== null && !isLowest) lines.push(`${fixed(level, 1)} ${panel.levelUnit}`);
  }
  if (kind === "modulation") lines[0] += `  (${fixed(60 * cursor.place, 0)} rpm)`;
  if (view.hovered !== null) lines.push(`track ${view.hovered}`);
  setText(element, lines.join("\n"));
  const beside = (at, size, room) => `${at + GAP_PX + size < room ? at + GAP_PX : at - GAP_PX - size}px`;
  element.style.left = beside(clientX, element.offsetWidth, innerWidth);
  element.style.top = beside(clientY, element.offsetHeight, innerHeight);
}
