// The keyboard. A key does the same wherever the focus is, unless the control there has a use for it.

import { stepCard } from "./card.js";
import { find } from "./dom.js";
import { togglePlaying } from "./listen.js";
import { judge } from "./marks.js";
import { moveCursor, pickAtCursor } from "./readout.js";
import { change, feed, view } from "./state.js";
import { goLive, scrollBy, scrollTo, spanS, togglePause, zoomTime } from "./time.js";
import { pan, resetZoom, zoomBand } from "./zoom.js";

const letGo = () => (view.selected !== null || view.cursor ? { selected: null, cursor: null } : { vessel: null });

const ACTIONS = {
  " ": togglePause,
  "+": () => zoomBand(0.5),
  "=": () => zoomBand(0.5),
  "-": () => zoomBand(2),
  0: () => resetZoom("frequency"),
  "[": () => zoomTime(-1, 0.5),
  "]": () => zoomTime(1, 0.5),
  ArrowLeft: () => pan("frequency", -0.2),
  ArrowRight: () => pan("frequency", 0.2),
  ArrowDown: () => scrollBy(-0.25),
  ArrowUp: () => scrollBy(0.25),
  PageDown: () => scrollBy(-1),
  PageUp: () => scrollBy(1),
  Home: () => scrollTo(feed.first_s + spanS()),
  End: goLive,
  Enter: pickAtCursor,
  Escape: () => change(letGo()),
  n: () => stepCard(1),
  p: () => stepCard(-1),
  r: () => judge("right"),
  w: () => judge("wrong"),
  l: togglePlaying,
  "?": () => find("#help").togglePopover(),
};

const WITH_SHIFT = {
  ArrowLeft: () => moveCursor(-1, 0),
  ArrowRight: () => moveCursor(1, 0),
  ArrowUp: () => moveCursor(0, -1),
  ArrowDown: () => moveCursor(0, 1),
};

// For each kind of control, the keys that are its own.
const OWN_KEYS = {
  "dialog *, dialog, [type=text], textarea": /./,
  "[type=number]": /^([-\d.,e]|\w\w+)$/,
  "select, [type=range], #card .scroller": /^(Arrow|Page|Home|End|Enter)/,
  "button, summary, a, [type=checkbox]": /^( |Enter)$/,
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  // The next key is for the waterfalls again. Tab still goes on from here.
  if (target.matches("[type=number]") && key === "Enter") return target.blur();
  if (target.matches("input, textarea") && key === "Escape") return target.blur();
  const isOwn = Object.entries(OWN_KEYS).some(([controls, keys]) => target.matches(controls) && keys.test(key));
  const action = (event.shiftKey && WITH_SHIFT[key]) || ACTIONS[key];
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!action || isOwn || isShortcut || event.defaultPrevented) return;
  if (key !== "Escape") event.preventDefault();
  action();
});

// A control that was used with a pointer gives the keys back: Space must pause, not press that button again.
let pointed = false;
addEventListener("pointerdown", () => {
  pointed = true;
});
addEventListener("keydown", () => {
  pointed = false;
});
for (const type of ["click", "change"]) {
  const controls = { click: "button, summary, [type=checkbox], [type=range]", change: "select" }[type];
  addEventListener(type, (event) => pointed && event.target.closest(controls)?.blur());
}
find("#panels").addEventListener("pointerdown", () => document.activeElement.blur());
