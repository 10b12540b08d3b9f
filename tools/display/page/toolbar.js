// The controls above the waterfalls.

import { find, keepChildren, make, setText, setValue } from "./dom.js";
import { change, enterRun, feed, view } from "./state.js";
import { chooseRowS, isHeld, isOver, ROW_SECONDS, rowS, togglePause } from "./time.js";
import { range, setRange, wholeRange, zoomBand } from "./zoom.js";

const [pause, stream, rowSeconds, contrast] = ["#pause", "#stream", "#row-seconds", "#contrast"].map(find);
const rings = find("#show-tracks");
const edges = [find("#low"), find("#high")];
const typing = new Set();
let typed = {}; // the edge that was typed last, and the zooms that this gave

/** An edge typed past the other one keeps the width, unless that one was just typed too: then they are the band. */
function takeEdge(input) {
  typing.delete(input);
  const [first, last] = wholeRange("frequency");
  const [low, high] = range("frequency");
  const hz = input.valueAsNumber;
  if (Number.isNaN(hz)) return change();
  const isLow = input === edges[0];
  const other = isLow ? high : low;
  const isPast = isLow ? hz >= high : hz <= low;
  const isPair = typed.zooms === view.zooms && typed.input !== input && hz !== other;
  const band = isPast && !isPair ? [hz, hz + (isLow ? high - low : low - high)] : [hz, other];
  setRange("frequency", Math.max(Math.min(...band), first), Math.min(Math.max(...band), last));
  typed = isPair ? {} : { input, zooms: view.zooms };
}

pause.onclick = togglePause;
find("#zoom-in").onclick = () => zoomBand(0.5);
find("#zoom-out").onclick = () => zoomBand(2);
find("#zoom-reset").onclick = () => change({ zooms: {} });
rings.onchange = () => change({ showTracks: rings.checked });
stream.onchange = () => {
  change({ chosenStream: stream.value, zooms: {} });
  enterRun(stream.value);
};
rowSeconds.append(new Option("Auto", ""), ...ROW_SECONDS.map((seconds) => new Option(seconds, seconds)));
rowSeconds.onchange = () => chooseRowS(Number(rowSeconds.value) || null);
contrast.oninput = () => change({ contrast: contrast.valueAsNumber });
contrast.ondblclick = () => change({ contrast: 0 });
for (const input of edges) {
  input.onfocus = input.oninput = () => typing.add(input);
  input.onchange = () => takeEdge(input);
  input.onblur = () => typing.delete(input);
}

export function showToolbar() {
  setText(pause, isOver() ? "To the end" : isHeld() ? "Go live" : "Pause");
  pause.classList.toggle("paused", isHeld() && !isOver());
  pause.disabled = isOver() && !isHeld();
  setText(rowSeconds.options[0], view.rowS === null ? `Auto: ${rowS()}` : "Auto");
  setValue(rowSeconds, view.rowS === null ? "" : rowS());
  setValue(contrast, view.contrast);
  rings.checked = view.showTracks;
  range("frequency").forEach((hz, side) => {
    if (!typing.has(edges[side])) setValue(edges[side], Number(hz.toFixed(2)));
  });
  stream.hidden = feed.streams.length < 2;
  keepChildren(stream, feed.streams, String, (value) => make("option", { value }), setText);
  setValue(stream, view.stream);
}
