// The table of the tracks in view. Picking a row picks the line in the waterfalls, and the other way round.

import { find, keepChildren, make, oneTabStop, reveal, setText } from "./dom.js";
import { trackColour } from "./draw.js";
import { degrees, duration, fixed } from "./format.js";
import { markOf, trackForm } from "./marks.js";
import { isVertical } from "./sources.js";
import { change, feed, view } from "./state.js";

const DOUBTS = { mirror: "The mirror bearing fits as well.", aliased: "Other bearings fit as well at this frequency." };

const HEADING_PX = 40;
const LAST = "The last in view. tracks.csv has the value at the track's peak";

const anyHas = (key) => feed.tracks.some((track) => track[key] !== null);
const angle = (key) => (track) => (track[key] === null ? "" : `${degrees(track[key])}${track.ambiguity ? "?" : ""}`);
const decibels = (key) => (track) => fixed(track[key], 1);

function family({ family: number, fundamental_hz: fundamental, frequency_hz: frequency }) {
  if (number === null) return "";
  return fundamental ? `${Math.round(frequency / fundamental)}×${fixed(fundamental, 1)}` : String(number);
}

function columns() {
  const calibrated = feed.axes.sbl?.reference === "1 uPa";
  const level = calibrated ? "level_db_re_1upa" : "level_db";
  const direction = isVertical()
    ? ["elevation_deg", "Elev.\n°", angle("elevation_deg")]
    : ["bearing_deg", "Bearing\n°", angle("bearing_deg")];
  return [
    ["track", "Track", (track) => String(track.track)],
    ["frequency_hz", "Freq.\nHz", (track) => fixed(track.frequency_hz, 2)],
    [level, calibrated ? "Level\ndB µPa" : "Level\ndB FS", decibels(level), LAST],
    ["snr_db", "SNR\ndB", decibels("snr_db"), LAST],
    ["age_s", "Age", (track) => (track.age_s === null ? "" : duration(track.age_s))],
    ["family", "Family\nn×Hz", family],
    ...(feed.axes["bearings-broadband"] || anyHas("bearing_deg") ? [direction] : []),
  ];
}

const body = find("#tracks tbody");
const settleFocus = oneTabStop(body, "tr", HEADING_PX);
let order = { key: "frequency_hz", sign: 1 };
let shown = {};

function makeHeading([key, , , about]) {
  const sort = () => {
    order = { key, sign: order.key === key ? -order.sign : 1 };
    shown = {};
    change();
  };
  const heading = make("th", { scope: "col" });
  heading.append(make("button", { type: "button", title: about ? `${about}. Sort` : "Sort", onclick: sort }));
  return heading;
}

function makeRow({ track }) {
  const pick = () => change({ selected: view.selected === track ? null : track });
  const row = make("tr", {
    onclick: pick,
    onpointerenter: (event) => event.pointerType === "mouse" && change({ hovered: track }),
    onpointerleave: () => change({ hovered: null }),
  });
  row.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    pick();
  });
  return row;
}

function fillTable() {
  const layout = columns();
  const keyOf = ([key]) => key;
  keepChildren(find("#tracks thead tr"), layout, keyOf, makeHeading, (cell, [key, title]) => {
    setText(cell.firstChild, title);
    cell.ariaSort = key === order.key ? ["descending", null, "ascending"][order.sign + 1] : null;
  });
  const rank = (track) => order.sign * track[order.key];
  const tracks = feed.tracks.toSorted((a, b) => b.present - a.present || rank(a) - rank(b));
  const fillRow = (row, track) => {
    const makeCell = ([className]) => make("td", { className });
    keepChildren(row, layout, keyOf, makeCell, (cell, [, , text]) => setText(cell, text(track)));
    row.classList.toggle("ended", !track.present);
    row.style.setProperty("--family", trackColour(track));
    const { mark, label } = markOf("track", track.track);
    row.dataset.mark = mark ?? "";
    row.title = `${label && `${label}. `}Found by ${track.method?.toUpperCase()}. ${DOUBTS[track.ambiguity] ?? ""}`;
  };
  keepChildren(body, tracks, ({ track }) => track, makeRow, fillRow);
  settleFocus();

  const present = tracks.filter((track) => track.present).length;
  const total = tracks.length + feed.tracks_left_out;
  const ended = total > present ? `, ${total - present} ended` : "";
  const counts = feed.tracks_left_out ? `${tracks.length} of ${total}; zoom in for more` : `${present} present${ended}`;
  setText(find("#track-count"), total ? counts : "");
  find("#tracks .empty").hidden = tracks.length > 0;
}

export function showTrackTable() {
  trackForm.show(view.selected);
  const now = { tracks: feed.tracks, marks: feed.marks, selected: view.selected, hovered: view.hovered };
  if (Object.keys(now).every((key) => now[key] === shown[key])) return;
  if (now.tracks !== shown.tracks || now.marks !== shown.marks) fillTable();
  for (const row of body.rows) {
    const number = Number(row.dataset.key);
    row.ariaSelected = number === view.selected;
    row.classList.toggle("hovered", number === view.hovered);
    if (number === view.selected && number !== shown.selected) reveal(row, HEADING_PX);
  }
  shown = now;
}
