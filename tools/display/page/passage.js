// A passage in words, for the list and the card.

import { dateAndClock, duration } from "./format.js";
import { feed } from "./state.js";
import { isOver } from "./time.js";

export const isUnderWay = ({ state }) => state !== "gone" && (!isOver() || feed.health.growing);

export const utcOffsetS = (passage) => (passage.start_utc === null ? null : passage.start_utc - passage.start_s);

export function whenText(passage) {
  const ending = passage.state === "gone" ? "" : isUnderWay(passage) ? " so far" : ", unfinished";
  return `${dateAndClock(passage.start_s, false, utcOffsetS(passage))}, ${duration(passage.end_s - passage.start_s)}${ending}`;
}
