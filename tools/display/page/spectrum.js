// The spectrum of a waterfall's top row, in the strip above it.

import { Box, ink, label, levelGrid, stroke } from "./draw.js";
import { short } from "./format.js";

const SHOWN_UNDER_FLOOR_DB = 8;

export class Spectrum {
  #range = null;

  draw(context, strip, gram, unit) {
    strip.fill(context, ink.blank);
    const row = gram?.area && gram.newestRow();
    if (!row) return;
    const floors = gram.floorDb ?? new Float32Array(row.length);
    const levels = Array.from(row, (code, column) => floors[column] + gram.decibels(code));
    const lowest = Math.min(...floors) - (gram.floorDb ? SHOWN_UNDER_FLOOR_DB : -gram.look.darkDb[0]);
    const box = new Box(strip, strip.across, this.#steadyRange(lowest, Math.max(...levels), gram.look.leastDb));
    const { low, high } = gram.area;
    const point = (level, column) => [
      box.x(low + ((column + 0.5) * (high - low)) / row.length),
      Math.min(box.y(level), box.bottom + 1),
    ];
    for (const level of levelGrid(context, box)) label(context, short(level), box.right + 4, box.y(level), "left");
    label(context, unit, box.right - 3, box.top + 7, "right");
    box.clip(context, () => {
      stroke(context, levels.map(point), ink.trace);
      if (gram.floorDb) stroke(context, floors.map(point), `${ink.accent}b0`);
    });
  }

  /** Grows at once but shrinks only when far too wide, so that the axis does not twitch. */
  #steadyRange(lowest, highest, leastDb) {
    const slack = leastDb / 3;
    const wanted = [Math.max(highest, lowest + leastDb) + slack, lowest];
    const [top, bottom] = this.#range ?? [-Infinity, Infinity];
    if (highest > top || top - wanted[0] > 3 * slack || Math.abs(bottom - lowest) > slack) this.#range = wanted;
    return this.#range;
  }
}
