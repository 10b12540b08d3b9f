// Saving the panels as a picture, and text as a file.

import { find, make, notify } from "./dom.js";
import { font, ink, label } from "./draw.js";
import { dateAndClock, short } from "./format.js";
import { rows, shownPanels } from "./panels.js";
import { feed, view } from "./state.js";
import { rowS, topS } from "./time.js";

const HEADING_PX = 30;

export function download(blob, ending, timeS = topS()) {
  const name = `${view.stream} ${dateAndClock(timeS)}`.replaceAll(":", "").replace(/[^\p{L}\p{N}-]+/gu, "_");
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name + ending }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const saveCsv = (text) => download(new Blob([text], { type: "text/csv" }), "_tracks.csv");

/** Without the server, there is still each track's last line. */
export function saveTable() {
  if (!feed.tracks.length) return notify("Nothing was saved: there is no connection, and no track in the table.");
  const lines = feed.tracks.map(({ path, present, ...line }) => line);
  saveCsv([Object.keys(lines[0]), ...lines.map(Object.values)].map((cells) => `${cells.join()}\n`).join(""));
  notify("There is no connection, so only the last line of each track was saved.");
}

export function savePicture() {
  const area = find("#panels").getBoundingClientRect();
  const [width, height] = [area.width, area.height + HEADING_PX];
  const picture = make("canvas", { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = picture.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = ink.card;
  context.fillRect(0, 0, width, height);
  context.textBaseline = "middle";
  context.font = font(13);
  const combs = view.combs.map((hz) => `comb ${short(hz)} Hz`);
  const heading = [view.stream, `up to ${dateAndClock(topS())}`, `${rowS()} s a row`, ...combs].join(" · ");
  label(context, heading, 10, HEADING_PX / 2, "left", ink.text);

  context.translate(-area.left, HEADING_PX - area.top);
  const axes = rows.filter((row) => row.first()).map((row) => row.axis);
  for (const canvas of [...axes, ...shownPanels().map((panel) => panel.canvas)]) {
    const place = canvas.getBoundingClientRect();
    context.drawImage(canvas, Math.round(place.left), Math.round(place.top), canvas.clientWidth, canvas.clientHeight);
  }
  context.fillStyle = ink.text;
  context.font = font(12);
  for (const panel of shownPanels()) {
    const place = panel.element.getBoundingClientRect();
    context.fillText(
      `${panel.title}: ${panel.spec.caption(panel.axis)}`,
      place.left + 6,
      place.top + 14,
      place.width - 12,
    );
  }
  picture.toBlob((blob) => download(blob, ".png"));
}
