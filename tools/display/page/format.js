// Numbers and times as text.

import { feed } from "./state.js";

const DAY_S = 86400;

export const fixed = (value, decimals) => (Number.isFinite(value) ? value.toFixed(decimals).replace("-", "−") : "");

/** Without trailing zeros. */
export const short = (value) => String(Number(value.toFixed(4))).replace("-", "−");

/** A bearing or an elevation. One that rounds to 360 is north, which is 0. */
export const degrees = (value, decimals = 0) =>
  Number.isFinite(value) ? fixed(Number(value.toFixed(decimals)) % 360, decimals) : "";

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 600) return `${Math.round(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return seconds < 2 * DAY_S ? `${fixed(seconds / 3600, 1)} h` : `${fixed(seconds / DAY_S, 1)} days`;
}

const isoText = (unixS) => new Date(Math.round(unixS * 1000)).toISOString();

/** The time of day in UTC if that is known, else the time since the first sample. */
export function clock(timeS, tenths = false, offsetS = feed.utcOffsetS) {
  const end = tenths ? 21 : 19;
  if (offsetS !== null) return isoText(timeS + offsetS).slice(11, end);
  const sinceS = Math.max(timeS, 0) + 1e-6;
  const hours = Math.floor(sinceS / 3600);
  return (hours ? `${hours}:` : "") + isoText(sinceS).slice(14, end);
}

export function dateAndClock(timeS, tenths = false, offsetS = feed.utcOffsetS) {
  const text = clock(timeS, tenths, offsetS);
  return offsetS === null ? text : `${isoText(timeS + offsetS).slice(0, 10)} ${text} UTC`;
}

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

export const dayAndMonth = (timeS) => DAY_FORMAT.format(Math.round(1000 * (timeS + feed.utcOffsetS)));

/** A label for a tick on a time axis whose ticks are `stepS` apart. */
function tickTime(timeS, stepS) {
  if (feed.utcOffsetS === null) return clock(timeS, stepS < 1);
  const iso = isoText(timeS + feed.utcOffsetS);
  if (stepS >= 60 && iso.slice(11, 16) === "00:00") return dayAndMonth(timeS);
  return iso.slice(11, stepS < 60 ? 19 : 16);
}

/** Round values from `low` to `high`, at least `leastStep` apart. */
export function ticks(low, high, leastStep) {
  const decade = 10 ** Math.floor(Math.log10(leastStep));
  return multiples(low, high, decade * [1, 2, 5, 10].find((factor) => factor * decade >= leastStep));
}

export function degreeTicks(low, high, leastStep) {
  return leastStep > 20
    ? multiples(low, high, [30, 45, 90].find((step) => step >= leastStep) ?? 180)
    : ticks(low, high, leastStep);
}

const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

/** Times that are round on the clock, as [timeS, label]. */
export function timeTicks(startS, endS, leastStepS) {
  const stepS = TIME_STEPS_S.find((step) => step >= leastStepS) ?? DAY_S * Math.ceil(leastStepS / DAY_S);
  const offsetS = feed.utcOffsetS ?? 0;
  const times = multiples(Math.max(startS, 0) + offsetS, endS + offsetS, stepS).map((time) => time - offsetS);
  return times.map((timeS) => [timeS, tickTime(timeS, stepS)]);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}
