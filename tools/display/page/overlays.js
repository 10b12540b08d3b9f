// What is drawn over a waterfall: tracks, combs and the cursor.

import { ink, label, rule, stroke, tag, trackColour } from "./draw.js";
import { fixed } from "./format.js";
import { feed, view } from "./state.js";
import { spanS, topS } from "./time.js";

const PICK_PX = 7;
const RING_PX = 2.5;
const RING_EVERY_PX = 30;
const MOST_TEETH = 400;
const STEADY_LABEL_DB = 4; // so that neighbours of equal strength do not take turns

let hadLabel = [];

/** Whether the track was still there at the top of the view. */
export const isPresent = (track) =>
  track.end_s >= feed.tracksEndS - Math.max(2.5, view.endS === null ? 0 : spanS() / 20);

/** A track's points as [timeS, Hz or degrees], up to its last line. */
function pathOf(track, kind) {
  const last = [track.end_s, track.frequency_hz, track.bearing_deg ?? track.elevation_deg];
  const column = { frequency: 1, direction: 2 }[kind];
  const points = column ? [...track.path, last].map((point) => [point[0], point[column]]) : [];
  return points.filter(([, place]) => place !== null);
}

export function trackAt(plot, kind, x, y) {
  let [nearest, nearestPx] = [null, PICK_PX];
  for (const track of feed.tracks) {
    for (const [timeS, place] of pathOf(track, kind)) {
      const down = Math.abs(plot.y(timeS) - Math.max(y, plot.top));
      const distance = Math.abs(plot.x(place) - x) + down / 100;
      if (down < Math.max(12, plot.height / 20) && distance < nearestPx) [nearest, nearestPx] = [track, distance];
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

/** Rings far apart leave the line itself visible; a picked track gets a rail on each side. */
export function drawTracks(context, plot, kind, ringed) {
  const ringEveryS = (RING_EVERY_PX * spanS()) / plot.height;
  for (const track of feed.tracks.filter((each) => (ringed && view.showTracks) || isPicked(each))) {
    const path = pathOf(track, kind);
    if (!path.length) continue;
    if (isPicked(track)) {
      drawRails(context, plot, path, trackColour(track));
      continue;
    }
    context.beginPath();
    let lastPeriod = null;
    for (const [timeS, place] of path) {
      const period = Math.floor(timeS / ringEveryS);
      // A ring at the foot of the view would creep, unless the track really starts there.
      const creeps = lastPeriod === null && timeS < plot.down[1] + ringEveryS / 2;
      if (period !== lastPeriod && !creeps) {
        context.moveTo(plot.x(place) + RING_PX, plot.y(timeS));
        context.arc(plot.x(place), plot.y(timeS), RING_PX, 0, 2 * Math.PI);
      }
      lastPeriod = period;
    }
    // The dark rim keeps a ring visible on a bright line.
    Object.assign(context, { strokeStyle: `${ink.page}90`, lineWidth: 2.5 }).stroke();
    Object.assign(context, { strokeStyle: trackColour(track), lineWidth: 1 }).stroke();
  }
}

/** A pointer above each present track, with its frequency where there is room: the strongest first. */
export function drawTrackMarks(context, plot, labelled) {
  const shown = feed.tracks.filter((track) => isPicked(track) || (view.showTracks && isPresent(track)));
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
function teeth(comb, box) {
  const first = Math.max(1, Math.ceil(box.across[0] / comb.hz));
  const count = Math.floor(box.across[1] / comb.hz) - first + 1;
  return count > Math.min(MOST_TEETH, box.width / 2) ? [] : Array.from({ length: count }, (_, index) => first + index);
}

/** Close teeth can be caught only above the waterfall, or it could never be panned. */
export function toothAt(plot, x, y, reachPx) {
  for (const comb of view.combs) {
    const number = Math.max(1, Math.round(plot.atX(x) / comb.hz));
    const isClear = y < plot.top || comb.hz > plot.reach(4 * reachPx);
    if (isClear && Math.abs(plot.x(number * comb.hz) - x) <= reachPx) return { comb, number };
  }
  return null;
}

export function drawCombs(context, strip, plot) {
  view.combs.forEach((comb, index) => {
    const every = [1, 2, 5, 10, 20, 50].find((step) => step * comb.hz > plot.reach(20));
    const numbers = teeth(comb, plot);
    context.save();
    context.beginPath();
    for (const number of numbers) {
      const x = Math.floor(plot.x(number * comb.hz)) + 0.5;
      context.moveTo(x, strip.top);
      context.lineTo(x, strip.bottom);
      context.moveTo(x, plot.top);
      context.lineTo(x, plot.bottom);
    }
    context.setLineDash([4, 8]);
    context.strokeStyle = `${comb.colour}b0`;
    context.stroke();
    context.restore();
    for (const number of numbers.filter((each) => each % every === 0)) {
      tag(context, String(number), plot.x(number * comb.hz), plot.bottom - 8 - 13 * index, "center", comb.colour);
    }
  });
}

/** The cursor shows in every panel that shares its time or its axis. */
export function drawCursor(context, plot, kind) {
  const { cursor } = view;
  if (!cursor) return;
  const colour = `${ink.text}60`;
  if (cursor.kind === kind) rule(context, plot.x(cursor.place), plot.top, 1, plot.height, colour);
  rule(context, plot.left, plot.y(topS() - cursor.share * spanS()), plot.width, 1, colour);
}
