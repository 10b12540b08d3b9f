// What every canvas shares: colours, a crisp surface, and a box with linear axes.

import { short, ticks } from "./format.js";

const style = getComputedStyle(document.documentElement);
const NAMES = ["page", "card", "blank", "rule", "text", "faint", "accent", "trace", "good", "warn", "bad"];
export const ink = Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]));
export const font = (px) => `${px}px ${style.fontFamily}`;

// Cool colours, which stand out from the warm colour map.
const FAMILY_COLOURS = ["#56d4f0", "#7be495", "#a9b8ff", "#d4f08a", "#5ff0d0"];

export const trackColour = ({ family }) =>
  family === null ? ink.text : FAMILY_COLOURS[family % FAMILY_COLOURS.length];

/** A cleared context whose unit is the CSS pixel. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = font(11);
  context.textBaseline = "middle";
  return { context, width, height };
}

/** A rectangle of pixels that shows `across` ([left, right]) and `down` ([top, bottom]) in some other units. */
export class Box {
  constructor({ left, top, width, height }, across = [0, 1], down = [0, 1]) {
    Object.assign(this, { left, top, width, height, right: left + width, bottom: top + height, across, down });
  }

  x(value) {
    return this.left + (this.width * (value - this.across[0])) / (this.across[1] - this.across[0]);
  }

  y(value) {
    return this.top + (this.height * (value - this.down[0])) / (this.down[1] - this.down[0]);
  }

  atX(x) {
    return this.across[0] + ((x - this.left) / this.width) * (this.across[1] - this.across[0]);
  }

  atY(y) {
    return this.down[0] + ((y - this.top) / this.height) * (this.down[1] - this.down[0]);
  }

  /** How much `pixels` sideways stand for. */
  reach(pixels) {
    return this.atX(this.left + pixels) - this.across[0];
  }

  fill(context, colour) {
    context.fillStyle = colour;
    context.fillRect(this.left, this.top, this.width, this.height);
  }

  clip(context, draw) {
    context.save();
    context.beginPath();
    context.rect(this.left, this.top, this.width, this.height);
    context.clip();
    draw();
    context.restore();
  }
}

export function label(context, text, x, y, align = "center", colour = ink.faint) {
  context.fillStyle = colour;
  context.textAlign = align;
  context.fillText(text, x, y);
}

/** A label on a dark ground, to stand over a trace. */
export function tag(context, text, x, y, align = "left", colour = ink.faint) {
  const { width } = context.measureText(text);
  context.fillStyle = `${ink.blank}d0`;
  context.fillRect(x - 2 - width * { left: 0, center: 0.5, right: 1 }[align], y - 6, width + 4, 12);
  label(context, text, x, y, align, colour);
}

/** A line one pixel wide, along a row or a column. */
export function rule(context, x, y, width, height, colour = ink.rule) {
  context.fillStyle = colour;
  context.fillRect(Math.floor(x), Math.floor(y), width, height);
}

/** The pen lifts for a sideways step over `jumpPx`, such as a bearing's from 359° to 0°. */
export function stroke(context, points, colour, jumpPx = Infinity) {
  context.beginPath();
  points.forEach(([x, y], index) => {
    if (index && Math.abs(x - points[index - 1][0]) <= jumpPx) context.lineTo(x, y);
    else context.moveTo(x, y);
  });
  context.strokeStyle = colour;
  context.lineJoin = "bevel";
  context.stroke();
}

/** Grid lines across a box of decibels. Returns their values. */
export function levelGrid(context, box) {
  const [high, low] = box.down;
  const levels = ticks(low, high, (15 * (high - low)) / box.height);
  for (const level of levels) rule(context, box.left, box.y(level), box.width, 1, `${ink.rule}90`);
  return levels;
}

export function axisBelow(context, box, title, chooseTicks) {
  const widest = Math.max(...box.across.map((value) => String(Math.round(value)).length));
  const decimals = box.reach(50) < 1 ? 3 : 0;
  for (const value of chooseTicks(...box.across, box.reach(16 + 6 * (widest + decimals)))) {
    const x = Math.min(box.x(value), box.right - 1);
    const text = short(value);
    rule(context, x, box.bottom, 1, 4, ink.faint);
    label(context, text, Math.max(x, context.measureText(text).width / 2), box.bottom + 11);
  }
  label(context, title, box.left + box.width / 2, box.bottom + 24);
}
