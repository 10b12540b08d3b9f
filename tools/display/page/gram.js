// The pixels of one waterfall: codes from the server (see results/grams.py), and their colours.

import colourMap from "./colour-map.js";
import { clamp } from "./state.js";

const COLOURS = new Uint32Array(Uint8Array.from(colourMap.flat()).buffer);
const MAX_COLUMNS = 2048;
const MAX_ROWS = 1280;
const LEVELS_EVERY_MS = 1500;

const decodeBase64 = (text) => atob(text.replaceAll("-", "+").replaceAll("_", "/"));

export class Gram {
  #canvas = document.createElement("canvas");
  #coloured = "";
  #levelled = 0;
  #endS = 0;
  #heldS = null;
  area = null;
  codes = new Uint8Array();
  floorDb = null;
  top = 0;
  levels = null;
  version = 0;

  /** `look` bounds the automatic levels: see LOOKS in panels.js. */
  constructor(look) {
    this.look = look;
  }

  /** What to ask the server for, so as to fill `box`. */
  request(box, beam) {
    // Never more pixels than the screen has, or the browser would drop some of them.
    const density = Math.min(1, devicePixelRatio);
    const rows = clamp(Math.floor(box.height * density), 1, MAX_ROWS - 1);
    const [endS, startS] = box.down;
    const area = {
      low: box.across[0],
      high: box.across[1],
      columns: clamp(Math.floor(box.width * density), 1, MAX_COLUMNS),
      rows: rows + 1,
      row_s: Number(((endS - startS) / rows).toPrecision(6)),
      beam,
    };
    const continues = JSON.stringify(area) === JSON.stringify(this.area) && endS >= this.#endS;
    return { area, held_s: continues ? this.#heldS : null };
  }

  take({ area, held_s: heldS }, reply, endS, scale) {
    if (heldS === null) this.codes = new Uint8Array(area.columns * area.rows);
    else this.codes.copyWithin((reply.top - this.top) * area.columns, 0);
    const fresh = decodeBase64(reply.codes);
    for (let index = 0; index < fresh.length; index++) this.codes[index] = fresh.charCodeAt(index);
    Object.assign(this, { area, scale, top: reply.top, floorDb: reply.floor_db, version: this.version + 1 });
    this.#heldS = reply.held_s;
    this.#endS = endS;
    if (heldS === null || performance.now() - this.#levelled > LEVELS_EVERY_MS) this.#setLevels();
  }

  /** Ask for every row anew. The old ones stay on screen meanwhile. */
  expire() {
    this.#heldS = null;
  }

  decibels(code) {
    return this.scale.zero_db + code * this.scale.step_db;
  }

  /** The codes of the top row that has any. */
  newestRow() {
    const { columns } = this.area;
    for (let start = 0; start < this.codes.length; start += columns) {
      if (this.codes[start]) return this.codes.subarray(start, start + columns);
    }
    return null;
  }

  /** The decibels at the two ends of the colour map. */
  colourRange(contrast) {
    const [low, high] = this.levels ?? [0, this.look.leastDb];
    return [low, low + (high - low) * 3 ** -contrast];
  }

  /** Draws at the pixels' own place, so that during a zoom the old ones stand in until the new ones come. */
  draw(context, box, contrast) {
    const { low, high, rows, row_s: rowS } = this.area;
    this.#colour(this.colourRange(contrast));
    const topS = (this.top + 1) * rowS;
    const [left, top] = [box.x(low), box.y(topS)];
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#canvas, left, Math.round(top), box.x(high) - left, box.y(topS - rows * rowS) - top);
  }

  #colour([low, high]) {
    const state = `${this.version} ${low} ${high}`;
    if (state === this.#coloured) return;
    this.#coloured = state;
    const { columns, rows } = this.area;
    if (this.image?.width !== columns || this.image.height !== rows) {
      Object.assign(this.#canvas, { width: columns, height: rows });
      this.image = new ImageData(columns, rows);
    }
    const shade = (code) => clamp(Math.round((255 * (this.decibels(code) - low)) / (high - low)), 0, 255);
    const palette = COLOURS.map((_, code) => (code ? COLOURS[shade(code)] : 0));
    const pixels = new Uint32Array(this.image.data.buffer);
    const { codes } = this;
    for (let index = 0; index < codes.length; index++) pixels[index] = palette[codes[index]];
    this.#canvas.getContext("2d").putImageData(this.image, 0, 0);
  }

  /** Noise is dark and the strong lines are bright. Small changes are ignored, so that colours keep their meaning. */
  #setLevels() {
    const counts = new Uint32Array(256);
    for (let index = 0; index < this.codes.length; index++) counts[this.codes[index]]++;
    const total = this.codes.length - counts[0];
    if (!total) return;
    const quantile = (share) => {
      let code = 0;
      for (let seen = 0; seen < share * total && code < 255; ) seen += counts[++code];
      return this.decibels(code);
    };
    const { darkShare, darkDb, leastDb, mostDb } = this.look;
    const low = Math.round(clamp(quantile(darkShare), ...darkDb));
    const high = Math.ceil(clamp(quantile(0.998), low + leastDb, low + mostDb));
    const [oldLow, oldHigh] = this.levels ?? [Infinity, Infinity];
    if (Math.abs(low - oldLow) > 1 || Math.abs(high - oldHigh) > 0.2 * (high - low)) this.levels = [low, high];
    this.#levelled = performance.now();
  }
}

export function drawColourMap(context, { left, top, width, height }) {
  const gradient = context.createLinearGradient(0, top + height, 0, top);
  for (let index = 0; index < 256; index += 15) {
    gradient.addColorStop(index / 255, `rgb(${colourMap[index].slice(0, 3)})`);
  }
  context.fillStyle = gradient;
  context.fillRect(left, top, width, height);
}
