// Harmonic combs, and their boxes.

import { find, fromTemplate, keepChildren, setValue } from "./dom.js";
import { change, feed, view } from "./state.js";
import { range } from "./zoom.js";

export const COMB_COLOURS = ["#ffffff", "#6dffb8", "#ffb3ec", "#9ecbff"];
export const MOST_COMBS = COMB_COLOURS.length;
const LEAST_HZ = 0.01;
const STEP_HZ = 0.01;

const addButton = find("#add-comb");
const boxes = find("#combs");
let typing = null;

/** The picked track's fundamental, else that of the strongest family without a comb, else an eighth of the view. */
function firstSpacingHz() {
  const picked = feed.tracks.find(({ track }) => track === view.selected);
  if (picked) return picked.fundamental_hz ?? picked.frequency_hz;
  const isFree = (hz) => hz && view.combs.every((other) => Math.abs(other / hz - 1) > 0.02);
  const [strongest] = feed.tracks.filter((track) => isFree(track.fundamental_hz)).sort((a, b) => b.snr_db - a.snr_db);
  const [low, high] = range("frequency");
  return strongest?.fundamental_hz ?? (high - low) / (8 + view.combs.length);
}

export function moveComb(index, hz) {
  change({ combs: view.combs.toSpliced(index, 1, Number(Math.max(hz, LEAST_HZ).toFixed(3))) });
}

function makeBox(index) {
  const box = fromTemplate("#comb-template");
  const input = box.querySelector("input");
  box.style.color = COMB_COLOURS[index];
  input.oninput = () => {
    typing = input;
    if (input.valueAsNumber >= LEAST_HZ) moveComb(index, input.valueAsNumber);
  };
  input.onblur = () => {
    typing = null;
    change();
  };
  input.addEventListener("keydown", (event) => {
    const steps = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!steps) return;
    event.preventDefault();
    typing = null;
    moveComb(index, view.combs[index] + steps * STEP_HZ * (event.shiftKey ? 10 : 1));
  });
  box.querySelector("button").onclick = () => change({ combs: view.combs.toSpliced(index, 1) });
  return box;
}

export function showCombs() {
  addButton.disabled = view.combs.length === MOST_COMBS;
  keepChildren(boxes, [...view.combs.keys()], String, makeBox, (box, index) => {
    const input = box.querySelector("input");
    if (input !== typing) setValue(input, view.combs[index]);
  });
}

addButton.onclick = (event) => {
  moveComb(view.combs.length, firstSpacingHz());
  showCombs();
  if (!event.detail) boxes.lastChild.querySelector("input").focus(); // it was pressed with a key
};
