// The horizontal axes. Panels with the same kind of axis zoom together.

import { change, clamp, feed, view } from "./state.js";

const gramsOf = new Map();
const FEWEST_POINTS = 8;

const axesOf = (kind) => (gramsOf.get(kind) ?? []).map((gram) => feed.axes[gram]).filter(Boolean);

export const joinAxis = (kind, gram) => gramsOf.set(kind, [...(gramsOf.get(kind) ?? []), gram]);

export function wholeRange(kind) {
  const [axis] = axesOf(kind);
  return axis ? [axis.low, axis.high] : [0, 1000];
}

export function range(kind) {
  return view.zooms[kind] ? fit(kind, ...view.zooms[kind]) : wholeRange(kind);
}

/** The band in view as the server takes it, or null if that is all of it. */
export function zoomedBand() {
  if (!view.zooms.frequency) return null;
  const [low, high] = axesOf("frequency").length ? range("frequency") : view.zooms.frequency;
  return { low, high };
}

function fit(kind, low, high) {
  const [first, last] = wholeRange(kind);
  const finest = Math.min(last - first, ...axesOf(kind).map((axis) => axis.step));
  const width = clamp(high - low, FEWEST_POINTS * finest, last - first);
  const start = clamp((low + high - width) / 2, first, last - width);
  return [start, start + width];
}

export function setRange(kind, low, high) {
  const [first, last] = wholeRange(kind);
  change({ zooms: { ...view.zooms, [kind]: high - low < last - first ? fit(kind, low, high) : null } });
}

export const resetZoom = (kind) => setRange(kind, ...wholeRange(kind));

/** Make the range `factor` times as wide, holding `anchor` still. */
export function zoom(kind, factor, anchor) {
  const [low, high] = range(kind);
  const still = anchor ?? (low + high) / 2;
  setRange(kind, still - (still - low) * factor, still + (high - still) * factor);
}

/** Zoom about the picked track, if it is in view. */
export function zoomBand(factor) {
  const [low, high] = range("frequency");
  const hz = feed.tracks.find(({ track }) => track === view.selected)?.frequency_hz;
  zoom("frequency", factor, hz > low && hz < high ? hz : undefined);
}

export function pan(kind, share) {
  const [low, high] = range(kind);
  setRange(kind, low + share * (high - low), high + share * (high - low));
}
