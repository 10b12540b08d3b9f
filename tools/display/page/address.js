// The view is kept in the address, so that a reload or a link returns to it.

import { MOST_COMBS } from "./combs.js";
import { change, clamp, view } from "./state.js";
import { ROW_SECONDS } from "./time.js";

const WRITE_EVERY_MS = 400; // browsers refuse more than a few changes a second
const FAR = 1e9;

const orNull = (value, fits) => (fits(value) ? value : null);
const number = (text) => orNull(Number(text || Number.NaN), (value) => Math.abs(value) < FAR);
const count = (text) => orNull(number(text), (value) => Number.isInteger(value) && value >= 0);
const rowSeconds = (text) => orNull(number(text), (value) => ROW_SECONDS.includes(value));
const list = (text) => (text ? text.split(",") : []);

function zooms(text) {
  const parts = list(text).map((part) => part.split(":"));
  const ranges = parts.map(([kind, low, high]) => [kind, [number(low), number(high)]]);
  return Object.fromEntries(ranges.filter(([, [low, high]]) => low !== null && high > low));
}

const zoomText = (ranges) =>
  Object.entries(ranges)
    .filter(([, range]) => range)
    .map(([kind, range]) => [kind, ...range.map((edge) => Number(edge.toFixed(4)))].join(":"));

// For each key in the address: the field of the view, how it is read, and how it is written if not as it is.
const KEYS = {
  stream: ["stream", (text) => text],
  run: ["run", (text) => text],
  end: ["endS", number, (endS) => endS && Math.floor(1000 * endS) / 1000],
  row: ["rowS", rowSeconds],
  held: ["heldRowS", rowSeconds],
  zoom: ["zooms", zooms, zoomText],
  panels: [
    "switched",
    (text) => Object.fromEntries(list(text).map((name) => [name.replace(/^-/, ""), !name.startsWith("-")])),
    (switched) => Object.entries(switched).map(([name, on]) => (on ? name : `-${name}`)),
  ],
  alone: ["alone", (text) => text],
  track: ["selected", count],
  vessel: ["vessel", count],
  source: ["source", count],
  beam: ["beamDeg", (text) => orNull(number(text), (value) => value >= -90 && value <= 360)],
  combs: [
    "combs",
    (text) =>
      list(text)
        .map(number)
        .filter((hz) => hz > 0)
        .slice(0, MOST_COMBS),
  ],
  contrast: ["contrast", (text) => clamp(number(text) ?? 0, -1, 1), (contrast) => contrast || null],
  rings: ["showTracks", (text) => text !== "off", (shown) => (shown ? null : "off")],
};

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const fields = Object.entries(KEYS).map(([key, [field, read]]) => [field, read(given.get(key))]);
  change({ ...Object.fromEntries(fields), chosenStream: given.get("stream") });
}

let timer = null;

function write() {
  clearTimeout(timer);
  timer = null;
  const texts = Object.entries(KEYS).map(([key, [field, , text = (value) => value]]) => [key, text(view[field]) ?? ""]);
  const hash = String(new URLSearchParams(texts.filter(([, text]) => String(text)))).replace(
    /%2C|%3A/g,
    decodeURIComponent,
  );
  const address = new URL(hash ? `${location.pathname}#${hash}` : location.pathname, location.href).href;
  if (address !== location.href) history.replaceState(null, "", address);
}

export function keepAddress() {
  timer ??= setTimeout(write, WRITE_EVERY_MS);
}

// The server has turned a token in the address into a cookie.
history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", readAddress);
