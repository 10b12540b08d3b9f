// What is drawn over a waterfall: tracks, sources, combs and the cursor.

import { COMB_COLOURS } from "./combs.js";
import { ink, label, rule, stroke, tag, trackColour } from "./draw.js";
import { fixed } from "./format.js";
import { clamp, feed, view } from "./state.js";
import { spanS } from "./time.js";

const RING_PX = 2.5;
const RING_EVERY_PX = 30;
const RING_APART_PX = 12; // sideways; where tracks are closer, only the longest has a ring
const RING_AREA_PX = 1500; // of the waterfall for each ring, so that they cover about 2 % of it at most
const MOST_TEETH = 400;
const STEADY_LABEL_DB = 4; // so that neighbours of equal strength do not take turns

let hadLabel = [];

/** The points of a track or a source as [timeS, Hz or degrees], up to its last. */
function pathOf(item, kind) {
  const last = [item.end_s, item.bearing_deg ?? item.elevation_deg, item.frequency_hz];
  const column = { direction: 1, frequency: 2 }[kind];
  const points = column ? [...item.path, last].map((point) => [point[0], point[column]]) : [];
  return points.filter(([, place]) => Number.isFinite(place));
}

/** The track or source that passes nearest to a place, if any does within `reachPx`. */
export function pathAt(items, plot, kind, x, y, reachPx) {
  let [nearest, nearestPx] = [null, reachPx];
  for (const item of items) {
    for (const [timeS, place] of pathOf(item, kind)) {
      const down = Math.abs(plot.y(timeS) - Math.max(y, plot.top));
      const distance = Math.abs(plot.x(place) - x) + down / 100;
      if (down < Math.max(12, plot.height / 20) && distance < nearestPx) [nearest, nearestPx] = [item, distance];
    }
  }
  return nearest;
}

const isPicked = ({ track }) => track === view.selected || track === view.hovered;

function drawRails(context, plot, path, colour) {
  for (const side of [-5, 5]) {
    const points = path.map(([timeS, place]) => [plot.x(place) + side, plot.y(timeS)]);
    const [x, y] = points[0];
    stroke(context, [[x, y + 4], ...points], colour, plot.width / 2);
  }
}

/** A track's first point in each period. A period is `ringEveryS` long. */
function ringsOf(track, plot, kind, ringEveryS) {
  const points = pathOf(track, kind).map(([timeS, place]) => [timeS, plot.x(place), Math.floor(timeS / ringEveryS)]);
  // A ring at the foot of the view would creep, unless the track really starts there.
  const isFirst = ([timeS, , period], index) =>
    index ? period !== points[index - 1][2] : timeS >= plot.down[1] + ringEveryS / 2;
  return points.filter(isFirst).filter(([, x]) => x >= plot.left && x <= plot.right);
}

/** Rings lie further apart the more tracks there are, so that the lines themselves stay visible. */
function drawRings(context, plot, kind, tracks) {
  const [usualS, room] = [(RING_EVERY_PX * spanS()) / plot.height, (plot.width * plot.height) / RING_AREA_PX];
  const crowding = tracks.reduce((sum, track) => sum + ringsOf(track, plot, kind, usualS).length, 0) / room;
  const ringEveryS = usualS * 2 ** clamp(Math.ceil(Math.log2(crowding)), 0, 1);
  const taken = new Map();
  let left = room;
  for (const track of tracks.toSorted((a, b) => b.path.length - a.path.length || a.track - b.track)) {
    context.beginPath();
    for (const [timeS, x, period] of ringsOf(track, plot, kind, ringEveryS)) {
      const others = taken.get(period) ?? [];
      if (left <= 0 || others.some((other) => Math.abs(other - x) < RING_APART_PX)) continue;
      taken.set(period, [...others, x]);
      left -= 1;
      context.moveTo(x + RING_PX, plot.y(timeS));
      context.arc(x, plot.y(timeS), RING_PX, 0, 2 * Math.PI);
    }
    // The dark rim keeps a ring visible on a bright line.
    Object.assign(context, { strokeStyle: `${ink.page}90`, lineWidth: 2.5 }).stroke();
    Object.assign(context, { strokeStyle: trackColour(track), lineWidth: 1 }).stroke();
  }
}

/** A picked track gets a rail on each side, and the others rings. */
export function drawTracks(context, plot, kind, ringed) {
  if (ringed && view.showTracks)
    drawRings(
      context,
      plot,
      kind,
      feed.tracks.filter((track) => !isPicked(track)),
    );
  for (const track of feed.tracks.filter(isPicked)) {
    const path = pathOf(track, kind);
    if (path.length) drawRails(context, plot, path, trackColour(track));
  }
}

/** On the record of bearings, each source's path and number. */
export function drawSources(context, plot) {
  for (const source of feed.sources.filter((each) => view.showTracks || each.source === view.source)) {
    const points = pathOf(source, "direction").map(([timeS, place]) => [plot.x(place), plot.y(timeS)]);
    if (!points.length) continue;
    const colour = source.source === view.source ? ink.good : ink.accent;
    stroke(context, points, colour, plot.width / 2);
    const [x, y] = points.at(-1);
    tag(
      context,
      `S${source.source}`,
      clamp(x, plot.left + 12, plot.right - 12),
      Math.max(y, plot.top) + 7,
      "center",
      colour,
    );
  }
}

/** A pointer above each present track, with its frequency where there is room: the strongest first. */
export function drawTrackMarks(context, plot, labelled) {
  const shown = feed.tracks.filter((track) => isPicked(track) || (view.showTracks && track.present));
  const claim = ({ track, snr_db: snr }) => snr + (hadLabel.includes(track) ? STEADY_LABEL_DB : 0);
  const taken = [];
  for (const track of shown.sort((a, b) => isPicked(b) - isPicked(a) || claim(b) - claim(a))) {
    const x = plot.x(track.frequency_hz);
    if (x < plot.left || x > plot.right) continue;
    context.fillStyle = trackColour(track);
    context.fill(new Path2D(`M${x} ${plot.top} l-3 -5 h6 z`));
    const text = fixed(track.frequency_hz, plot.reach(100) < 10 ? 2 : 1);
    const half = context.measureText(text).width / 2 + 3;
    const middle = Math.max(x, half - 3);
    if (labelled && taken.every(([other, otherHalf]) => Math.abs(other - middle) > half + otherHalf)) {
      label(context, text, middle, plot.top - 11, "center", trackColour(track));
      taken.push([middle, half, track.track]);
    }
  }
  if (labelled) hadLabel = taken.map(([, , track]) => track);
}

/** The harmonic numbers in view, or none if they would be a solid block. */
function teeth(hz, box) {
  const first = Math.max(1, Math.ceil(box.across[0] / hz));
  const count = Math.floor(box.across[1] / hz) - first + 1;
  return count > Math.min(MOST_TEETH, box.width / 2) ? [] : Array.from({ length: count }, (_, index) => first + index);
}

/** The nearest within reach. On a waterfall that `canPan`, half of the room between the teeth is left for that. */
export function toothAt(plot, x, y, reachPx, canPan) {
  const near = view.combs.map((hz, index) => {
    const number = Math.max(1, Math.round(plot.atX(x) / hz));
    const apartPx = Math.abs(plot.x(number * hz) - x);
    const mostPx = canPan && y >= plot.top ? Math.min(reachPx, hz / plot.reach(4)) : reachPx;
    return apartPx <= mostPx && teeth(hz, plot).length ? { index, number, apartPx } : null;
  });
  return near.filter(Boolean).sort((a, b) => a.apartPx - b.apartPx)[0] ?? null;
}

export function drawCombs(context, strip, plot) {
  view.combs.forEach((hz, index) => {
    const colour = COMB_COLOURS[index];
    const every = [1, 2, 5, 10, 20, 50].find((step) => step * hz > plot.reach(20));
    const numbers = teeth(hz, plot);
    context.save();
    context.beginPath();
    for (const number of numbers) {
      const x = Math.floor(plot.x(number * hz)) + 0.5;
      context.moveTo(x, strip.top);
      context.lineTo(x, strip.bottom);
      context.moveTo(x, plot.top);
      context.lineTo(x, plot.bottom);
    }
    context.setLineDash([4, 8]);
    context.strokeStyle = `${colour}b0`;
    context.stroke();
    context.restore();
    for (const number of numbers.filter((each) => each % every === 0)) {
      tag(context, String(number), plot.x(number * hz), plot.bottom - 8 - 13 * index, "center", colour);
    }
  });
}

/** The cursor shows in every panel that shares its time or its axis, and so does the time that is being played. */
export function drawCursor(context, plot, panel) {
  const { cursor, playingS, beamDeg } = view;
  const across = (y, colour) => rule(context, plot.left, y, plot.width, 1, colour);
  const down = (x, colour) => rule(context, x, plot.top, 1, plot.height, colour);
  if (playingS !== null && panel.isTimed) across(plot.y(playingS), ink.good);
  if (beamDeg !== null && panel.kind === "direction") down(plot.x(beamDeg), ink.good);
  if (beamDeg !== null && !panel.isTimed) across(plot.y(beamDeg), ink.good);
  if (cursor?.panel.kind === panel.kind) down(plot.x(cursor.place), `${ink.text}60`);
  if (cursor?.panel.isTimed === panel.isTimed) across(plot.top + cursor.share * plot.height, `${ink.text}60`);
}
