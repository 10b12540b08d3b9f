// The controls above the waterfalls, and the keys that do the same.

import { find, keepChildren, make, setText } from "./dom.js";
import { change, feed, view } from "./state.js";
import { isOver, ROW_SECONDS, rowS, scrollTo, spanS, togglePause, topS } from "./time.js";
import { pan, range, resetZoom, setRange, wholeRange, zoom } from "./zoom.js";

const [pause, stream, rowSeconds, contrast] = ["#pause", "#stream", "#row-seconds", "#contrast"].map(find);
const edges = [find("#low"), find("#high")];
const typing = new Set();

/** Zoom about the picked track, if it is in view. */
function zoomBy(factor) {
  const [low, high] = range("frequency");
  const hz = feed.tracks.find(({ track }) => track === view.selected)?.frequency_hz;
  zoom("frequency", factor, hz > low && hz < high ? hz : undefined);
}

/** An edge typed past the other one keeps the width, so that the two can be typed in either order. */
function takeEdge(input) {
  typing.delete(input);
  const [first, last] = wholeRange("frequency");
  const [low, high] = range("frequency");
  const hz = input.valueAsNumber;
  if (Number.isNaN(hz)) change();
  else if (input === edges[0])
    setRange("frequency", Math.max(hz, first), hz < high ? high : Math.min(hz + high - low, last));
  else setRange("frequency", hz > low ? low : Math.max(hz - high + low, first), Math.min(hz, last));
}

const ACTIONS = {
  " ": togglePause,
  "+": () => zoomBy(0.5),
  "=": () => zoomBy(0.5),
  "-": () => zoomBy(2),
  0: () => resetZoom("frequency"),
  ArrowLeft: () => pan("frequency", -0.2),
  ArrowRight: () => pan("frequency", 0.2),
  ArrowDown: () => scrollTo(topS() - spanS() / 4),
  ArrowUp: () => scrollTo(topS() + spanS() / 4),
  Escape: () => change({ selected: null, cursor: null }),
};

addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("input, select") || (event.key === " " && event.target.matches("button"));
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !ACTIONS[event.key]) return;
  if (event.key !== "Escape") event.preventDefault();
  ACTIONS[event.key]();
});
// After a click, Space must pause, not press that button again.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

pause.onclick = togglePause;
find("#zoom-in").onclick = ACTIONS["+"];
find("#zoom-out").onclick = ACTIONS["-"];
find("#zoom-reset").onclick = () => change({ zooms: {} });
find("#show-tracks").onchange = (event) => change({ showTracks: event.target.checked });
stream.onchange = () => change({ stream: stream.value, chosenStream: stream.value, zooms: {} });
rowSeconds.append(new Option("Auto", ""), ...ROW_SECONDS.map((seconds) => new Option(seconds, seconds)));
rowSeconds.onchange = () => change({ rowS: Number(rowSeconds.value) || null });
contrast.oninput = () => change({ contrast: contrast.valueAsNumber });
contrast.ondblclick = () => {
  contrast.value = 0;
  contrast.oninput();
};
for (const input of edges) {
  input.onfocus = input.oninput = () => typing.add(input);
  input.onchange = () => takeEdge(input);
  input.onblur = () => typing.delete(input);
}
// A click on a canvas leaves the focus in a box, where the keys above would go astray.
find("main").addEventListener("pointerdown", () => document.activeElement.blur());

function setValue(control, value) {
  if (control.value !== String(value)) control.value = value;
}

export function showToolbar() {
  const paused = view.endS !== null;
  setText(pause, isOver() ? "To the end" : paused ? "Go live" : "Pause");
  pause.classList.toggle("paused", paused && !isOver());
  pause.disabled = isOver() && !paused;
  setText(rowSeconds.options[0], view.rowS === null ? `Auto: ${rowS()}` : "Auto");
  setValue(rowSeconds, view.rowS ?? "");
  range("frequency").forEach((hz, side) => {
    if (!typing.has(edges[side])) setValue(edges[side], Number(hz.toFixed(2)));
  });
  stream.hidden = feed.streams.length < 2;
  keepChildren(stream, feed.streams, String, (value) => make("option", { value }), setText);
  setValue(stream, view.stream);
}
