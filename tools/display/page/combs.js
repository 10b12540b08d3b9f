// Harmonic combs, and their boxes in the toolbar.

import { find } from "./dom.js";
import { change, feed, view } from "./state.js";
import { range } from "./zoom.js";

const COLOURS = ["#ffffff", "#6dffb8", "#ffb3ec", "#9ecbff"];
const LEAST_HZ = 0.01;

const addButton = find("#add-comb");

/** The picked track's fundamental, else that of the strongest family without a comb, else an eighth of the view. */
function firstSpacingHz() {
  const picked = feed.tracks.find(({ track }) => track === view.selected);
  if (picked) return picked.fundamental_hz ?? picked.frequency_hz;
  const isFree = (hz) => hz && view.combs.every((comb) => Math.abs(comb.hz / hz - 1) > 0.02);
  const [strongest] = feed.tracks.filter((track) => isFree(track.fundamental_hz)).sort((a, b) => b.snr_db - a.snr_db);
  const [low, high] = range("frequency");
  return strongest?.fundamental_hz ?? (high - low) / (8 + view.combs.length);
}

export function moveComb(comb, hz) {
  comb.hz = Number(Math.max(hz, LEAST_HZ).toFixed(3));
  comb.input.value = comb.hz;
  change();
}

function setCombs(combs) {
  addButton.disabled = combs.length === COLOURS.length;
  change({ combs });
}

addButton.onclick = () => {
  const element = find("#comb-template").content.firstElementChild.cloneNode(true);
  const colour = COLOURS.find((each) => view.combs.every((comb) => comb.colour !== each));
  const comb = { colour, input: element.querySelector("input") };
  element.style.color = colour;
  moveComb(comb, firstSpacingHz());
  comb.input.oninput = () => {
    if (comb.input.valueAsNumber >= LEAST_HZ) comb.hz = comb.input.valueAsNumber;
    change();
  };
  comb.input.onblur = () => moveComb(comb, comb.hz);
  element.querySelector("button").onclick = () => {
    element.remove();
    setCombs(view.combs.filter((other) => other !== comb));
  };
  find("#combs").append(element);
  setCombs([...view.combs, comb]);
  if (matchMedia("(pointer: fine)").matches) comb.input.select();
};
