// The table of the tracks in view. Picking a row picks the line in the waterfalls, and the other way round.

import { find, keepChildren, make, setText } from "./dom.js";
import { trackColour } from "./draw.js";
import { duration, fixed } from "./format.js";
import { isPresent } from "./overlays.js";
import { change, feed, view } from "./state.js";
import { range, setRange } from "./zoom.js";

const DOUBTS = { mirror: "The mirror bearing fits as well.", aliased: "Other bearings fit as well at this frequency." };

const anyHas = (key) => feed.tracks.some((track) => track[key] !== null);
const angle = (key) => (track) => (track[key] === null ? "" : `${fixed(track[key], 0)}${track.ambiguity ? "?" : ""}`);
const decibels = (key) => (track) => fixed(track[key], 1);

function family({ family: number, fundamental_hz: fundamental, frequency_hz: frequency }) {
  if (number === null) return "";
  return fundamental ? `${Math.round(frequency / fundamental)}×${fixed(fundamental, 1)}` : String(number);
}

function columns() {
  const calibrated = anyHas("level_db_re_1upa");
  const level = calibrated ? "level_db_re_1upa" : "level_db";
  return [
    ["track", "Track", (track) => String(track.track)],
    ["frequency_hz", "Freq.\nHz", (track) => fixed(track.frequency_hz, 2)],
    [level, calibrated ? "Level\ndB µPa" : "Level\ndB FS", decibels(level)],
    ["snr_db", "SNR\ndB", decibels("snr_db")],
    ["age_s", "Age", (track) => (track.age_s === null ? "" : duration(track.age_s))],
    ["family", "Family\nn×Hz", family],
    anyHas("elevation_deg") && !anyHas("bearing_deg")
      ? ["elevation_deg", "Elev.\n°", angle("elevation_deg")]
      : ["bearing_deg", "Bearing\n°", angle("bearing_deg")],
  ];
}

const body = find("#tracks tbody");
let order = { key: "frequency_hz", sign: 1 };
let shown = {};

function makeHeading([key]) {
  const sort = () => {
    order = { key, sign: order.key === key ? -order.sign : 1 };
    shown = {};
    change();
  };
  return make("th", { scope: "col", title: "Sort", onclick: sort });
}

function pick(number) {
  const track = feed.tracks.find((each) => each.track === number);
  const [low, high] = range("frequency");
  if (track && (track.frequency_hz < low || track.frequency_hz > high)) {
    setRange("frequency", track.frequency_hz - (high - low) / 2, track.frequency_hz + (high - low) / 2);
  }
  change({ selected: view.selected === number ? null : number });
}

function makeRow({ track }) {
  return make("tr", {
    tabIndex: 0,
    onclick: () => pick(track),
    onkeydown: (event) => event.key === "Enter" && pick(track),
    onpointerenter: (event) => event.pointerType === "mouse" && change({ hovered: track }),
    onpointerleave: () => change({ hovered: null }),
  });
}

function fillTable() {
  const layout = columns();
  const keyOf = ([key]) => key;
  keepChildren(find("#tracks thead tr"), layout, keyOf, makeHeading, (cell, [key, title]) => {
    setText(cell, title);
    cell.ariaSort = key === order.key ? ["descending", null, "ascending"][order.sign + 1] : null;
  });
  const rank = (track) => order.sign * track[order.key];
  const tracks = feed.tracks.toSorted((a, b) => isPresent(b) - isPresent(a) || rank(a) - rank(b));
  const fillRow = (row, track) => {
    const makeCell = ([className]) => make("td", { className });
    keepChildren(row, layout, keyOf, makeCell, (cell, [, , text]) => setText(cell, text(track)));
    row.classList.toggle("ended", !isPresent(track));
    row.style.setProperty("--family", trackColour(track));
    row.title = `Found by ${track.method?.toUpperCase()}. ${DOUBTS[track.ambiguity] ?? ""}`;
  };
  keepChildren(body, tracks, ({ track }) => track, makeRow, fillRow);

  const present = tracks.filter(isPresent).length;
  const counts = [
    `${present} present`,
    tracks.length > present && `${tracks.length - present} ended`,
    feed.tracks_left_out && `${feed.tracks_left_out} more if you zoom in on time`,
  ];
  setText(find("#track-count"), tracks.length ? counts.filter(Boolean).join(", ") : "");
  find("#tracks .empty").hidden = tracks.length > 0;
}

export function showTrackTable() {
  const now = { tracks: feed.tracks, selected: view.selected, hovered: view.hovered };
  if (Object.keys(now).every((key) => now[key] === shown[key])) return;
  if (now.tracks !== shown.tracks) fillTable();
  for (const row of body.rows) {
    const number = Number(row.dataset.key);
    row.ariaSelected = number === view.selected;
    row.classList.toggle("hovered", number === view.hovered);
    if (number === view.selected && number !== shown.selected) row.scrollIntoView({ block: "nearest" });
  }
  shown = now;
}
