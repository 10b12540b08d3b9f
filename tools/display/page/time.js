// The span of time in view, which all the panels share.

import { change, clamp, feed, view } from "./state.js";

export const ROW_SECONDS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];
const AUTO_LIVE_SECONDS = [0.05, 0.1, 0.2, 0.5];

export const isOver = () => ["ended", "stored"].includes(feed.health.state);
export const topS = () => view.endS ?? feed.last_s;
export const spanS = () => rowS() * view.heightPx;

const rowSToHold = (seconds) => ROW_SECONDS.find((step) => step * view.heightPx >= seconds) ?? ROW_SECONDS.at(-1);

/** Left to itself, a live view slows down as history fills it, and a finished one shows everything. */
export function rowS() {
  if (view.rowS !== null) return view.rowS;
  const historyS = feed.last_s - feed.first_s;
  if (isOver()) return rowSToHold(historyS);
  return AUTO_LIVE_SECONDS.findLast((step) => step * view.heightPx <= historyS) ?? AUTO_LIVE_SECONDS[0];
}

/** Put `timeS` at the top. Reaching the newest result follows it again. */
export function scrollTo(timeS, seconds = rowS()) {
  const lowestS = Math.min(feed.first_s + (seconds * view.heightPx) / 4, feed.last_s);
  const endS = Math.max(timeS, lowestS);
  change({ rowS: seconds, endS: endS < feed.last_s ? endS : null });
}

export function togglePause() {
  if (view.endS === null) change({ endS: feed.last_s, rowS: rowS() });
  else change({ endS: null });
}

/** Go `steps` along the choices of seconds a row, holding still the time that is `share` of the way down. */
export function zoomTime(steps, share) {
  const seconds = ROW_SECONDS[clamp(ROW_SECONDS.indexOf(rowS()) + steps, 0, ROW_SECONDS.length - 1)];
  if (view.endS === null && !isOver()) change({ rowS: seconds });
  else scrollTo(topS() - share * (spanS() - seconds * view.heightPx), seconds);
}

export function showSpan(startS, endS) {
  const seconds = rowSToHold(Math.max(1.2 * (endS - startS), 10));
  scrollTo((startS + endS + seconds * view.heightPx) / 2, seconds);
}
