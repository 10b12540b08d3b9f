// The span of time in view, which all the panels share.

import { change, clamp, feed, view } from "./state.js";

export const ROW_SECONDS = [
  0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800,
];
const AUTO_LIVE_SECONDS = [0.05, 0.1, 0.2, 0.5];

export const isOver = () => ["ended", "stored"].includes(feed.health.state);
export const topS = () => view.endS ?? feed.last_s;
export const spanS = () => rowS() * view.heightPx;

const rowSToHold = (seconds) => ROW_SECONDS.find((step) => step * view.heightPx >= seconds) ?? ROW_SECONDS.at(-1);

/** Left to itself, a live view slows down as history fills it, and a finished one shows everything. */
function autoRowS() {
  const historyS = feed.last_s - feed.first_s;
  if (isOver()) return rowSToHold(historyS);
  return AUTO_LIVE_SECONDS.findLast((step) => step * view.heightPx <= historyS) ?? AUTO_LIVE_SECONDS[0];
}

export const rowS = () => view.heldRowS ?? view.rowS ?? autoRowS();

/** `seconds` is null for Auto. */
export function chooseRowS(seconds) {
  change({ rowS: seconds, heldRowS: null });
  if (seconds === null && isOver()) goLive();
  else if (view.endS !== null) scrollTo(view.endS);
}

export const goLive = () => change({ endS: null, heldRowS: null });

/** Put `timeS` at the top. Reaching the newest result follows it again. */
export function scrollTo(timeS, seconds = rowS()) {
  // Some history stays in view, but longer rows must not push a paused view on.
  const lowestS = Math.min(feed.first_s + (seconds * view.heightPx) / 4, Math.max(topS(), feed.first_s), feed.last_s);
  const endS = Math.max(timeS, lowestS);
  if (endS >= feed.last_s && !isOver() && seconds === rowS()) goLive();
  else change({ heldRowS: seconds === view.rowS ? null : seconds, endS: endS < feed.last_s ? endS : null });
}

/** The gap that fills the whole view, if one does. */
export const gapInView = () => feed.gaps.find(([startS, endS]) => startS <= topS() - spanS() && endS >= topS());

/** Go `share` of the view's height later, or earlier if that is negative. Out of a gap it is one step. */
export function scrollBy(share) {
  const gap = gapInView();
  if (gap) scrollTo(share > 0 ? gap[1] + 0.9 * spanS() : gap[0]);
  else scrollTo(topS() + share * spanS());
}

/** Whether the view is anywhere but where it would be if left to itself. */
export const isHeld = () => view.endS !== null || (isOver() && view.heldRowS !== null);

export function togglePause() {
  if (isHeld()) goLive();
  else change({ endS: feed.last_s, heldRowS: view.rowS === null ? rowS() : view.heldRowS });
}

/** Go `steps` along the choices of seconds a row, holding still the time that is `share` of the way down. */
export function zoomTime(steps, share) {
  const seconds = ROW_SECONDS[clamp(ROW_SECONDS.indexOf(rowS()) + steps, 0, ROW_SECONDS.length - 1)];
  const endS = topS() - share * (spanS() - seconds * view.heightPx);
  change({ rowS: seconds, heldRowS: null });
  if (view.endS !== null || isOver()) scrollTo(endS);
}

/** With its end at the top, since a gap may follow. A span that is still growing is followed. */
export function showSpan(startS, endS) {
  const seconds = rowSToHold(Math.max(1.2 * (endS - startS), 10));
  change({ heldRowS: seconds, endS: endS < feed.last_s - 1 ? endS : null });
}
