// Which panels there are, and their rows with a time axis each.

import { find, make, setText } from "./dom.js";
import { ink, label, rule, surface } from "./draw.js";
import { FanPanel } from "./fan.js";
import { dayAndMonth, degrees, fixed, timeTicks } from "./format.js";
import { attachTimeWheel } from "./gestures.js";
import { Panel } from "./panel.js";
import { beamDeg, shownSource } from "./sources.js";
import { change, feed, view } from "./state.js";
import { spanS, topS } from "./time.js";

// For the automatic levels: the share of the pixels that are dark, the bounds of the dark end, and the least and
// most decibels from dark to bright.
const LOOKS = {
  sparse: { darkShare: 0.8, darkDb: [-6, 2], leastDb: 20, mostDb: 36 },
  spectrum: { darkShare: 0.4, darkDb: [-4, 4], leastDb: 12, mostDb: 30 },
  beams: { darkShare: 0.3, darkDb: [-6, 0], leastDb: 3, mostDb: 20 },
};

const frequency = { axisKind: "frequency", across: () => "Frequency (Hz)" };
const beams = {
  axisKind: "direction",
  look: LOOKS.beams,
  unit: "dB over mean",
  across: (axis) => (axis.axis === "elevation" ? "Elevation (°)" : "Bearing (°)"),
};
const modulation = {
  axisKind: "modulation",
  look: LOOKS.spectrum,
  unit: "dB re 100 %",
  across: () => "Modulation (Hz)",
};
const mirrored = (axis) => (axis.mirror ? ", mirrored" : "");

function demonCaption({ shaft_hz: shaft, blade_hz: blade, blades }) {
  const parts = [
    shaft && `shaft ${fixed(shaft, 2)} Hz`,
    blades ? `${blades} blades` : blade && `blade ${fixed(blade, 2)} Hz`,
  ];
  return parts.filter(Boolean).join(", ") || "propeller modulation";
}

function rtfmCaption({ channel, bearing_deg: bearing, elevation_deg: elevation }) {
  const direction = bearing ?? elevation ?? null;
  if (channel) return `channel ${channel}`;
  return direction === null ? "denoised" : `beam at ${degrees(direction)}°`;
}

// What the built-in panels have beyond their declarations.
const PANELS = {
  sbl: {
    title: "SBL",
    caption: () => "sparse Bayesian learning, dB over noise",
    look: LOOKS.sparse,
    ...frequency,
  },
  fft: { title: "FFT", caption: () => "the same audio, dB over noise", look: LOOKS.spectrum, ...frequency },
  beams: {
    title: "Beam",
    caption: (axis) => `at ${degrees(beamDeg())}°${mirrored(axis)}, dB over noise`,
    beam: beamDeg,
    look: LOOKS.spectrum,
    ...frequency,
  },
  lofar: { title: "LOFAR", caption: () => "long windows", look: LOOKS.spectrum, ...frequency },
  rtfm: { title: "RTFM", caption: rtfmCaption, look: LOOKS.sparse, ...frequency, unit: "dB over noise" },
  demon: { title: "DEMON", caption: demonCaption, ...modulation },
  source_demon: {
    title: "Source DEMON",
    caption: (axis) => (shownSource() ? `S${shownSource()}: ${demonCaption(axis)}` : "no source is in view"),
    beam: shownSource,
    ...modulation,
  },
  "bearings-broadband": {
    title: "Bearing",
    verticalTitle: "Elevation",
    caption: (axis) => `broadband${mirrored(axis)}`,
    ...beams,
  },
  "bearings-narrowband": {
    title: "Line bearing",
    verticalTitle: "Line elevation",
    caption: (axis) => `tracked lines${mirrored(axis)}`,
    ...beams,
  },
};

const FAN = {
  gram: "beams",
  title: "Frequency–bearing",
  verticalTitle: "Frequency–elevation",
  caption: (axis) => `at the top of the view${mirrored(axis)}`,
  look: LOOKS.spectrum,
  ...frequency,
};
const MAIN_ROW = ["sbl", "fft", "beams"];
const OFF_AT_FIRST = ["beams", "source_demon", "bearings-narrowband"];
const NARROW = matchMedia("(max-width: 640px)"); // there is room for one panel only

/** For any other panel that the server describes. One in Hz zooms with the band if it covers the same. */
function declaredSpec(name, axis) {
  const own = { id: `panel-${name}`, title: axis.title, caption: () => "" };
  if (axis.unit === "deg") return { ...beams, ...own };
  const band = feed.axes.sbl;
  const axisKind = band?.low === axis.low && Math.abs(band.high - axis.high) <= axis.step ? "frequency" : own.id;
  return { ...frequency, ...own, axisKind, look: LOOKS.spectrum, unit: axis.reference && axis.has_floor ? null : "dB" };
}

export const fanPanel = new FanPanel("fan", FAN);
export const panels = [...Object.entries(PANELS).map(([name, spec]) => new Panel(name, spec)), fanPanel];
export const rows = [true, false].map((isMain) => makeRow(isMain));
export const shownPanels = () => panels.filter((panel) => !panel.element.hidden);

const switches = new Map(panels.map((panel) => [panel, makeSwitch(panel)]));

function makeRow(isMain) {
  const members = panels.filter((panel) => MAIN_ROW.includes(panel.name) === isMain);
  const element = make("div", { className: isMain ? "row main" : "row" });
  const axis = make("canvas", { className: "time-axis" });
  element.append(axis, ...members.map((panel) => panel.element));
  find("#panels").append(element);
  const row = { element, axis, members, first: () => members.find((panel) => panel.isTimed && !panel.element.hidden) };
  attachTimeWheel(row);
  return row;
}

function makeSwitch(panel) {
  const button = make("button", { type: "button", title: "Show or hide this panel" });
  button.onclick = () => {
    if (NARROW.matches) return change({ alone: panel.name });
    const isOn = panel.element.hidden || shownPanels().length === 1;
    change({ switched: { ...view.switched, [panel.name]: isOn }, alone: null });
  };
  const enlarge = panel.element.querySelector("button");
  enlarge.title = enlarge.ariaLabel = "Enlarge or restore this panel";
  enlarge.onclick = () => change({ alone: view.alone === panel.name ? null : panel.name });
  find("#panel-switches").append(button);
  return button;
}

function wantedPanels() {
  const filled = panels.filter((panel) => panel.axis);
  const alone = filled.find(({ name }) => name === view.alone);
  const on = filled.filter(({ name }) => view.switched[name] ?? !OFF_AT_FIRST.includes(name));
  return alone ? [alone] : NARROW.matches || !on.length ? filled.slice(0, 1) : on;
}

function addDeclaredPanels() {
  for (const [name, axis] of Object.entries(feed.axes)) {
    if (panels.some((panel) => panel.name === name)) continue;
    const panel = new Panel(name, declaredSpec(name, axis));
    panels.push(panel);
    switches.set(panel, makeSwitch(panel));
    rows[1].members.push(panel);
    rows[1].element.append(panel.element);
  }
}

/** Show the panels that have data and are wanted, and measure them. */
export function arrangePanels() {
  addDeclaredPanels();
  const wanted = wantedPanels();
  for (const [panel, button] of switches) {
    const shown = wanted.includes(panel);
    panel.element.hidden = !shown;
    button.hidden = !panel.axis;
    button.ariaPressed = shown;
    setText(button, panel.title);
    setText(panel.element.querySelector("b"), panel.title);
    const caption = panel.element.querySelector("small");
    caption.title = shown ? panel.spec.caption(panel.axis) : "";
    setText(caption, caption.title);
  }
  for (const row of rows) {
    row.element.hidden = row.members.every((panel) => panel.element.hidden);
    row.axis.hidden = !row.first();
  }
  for (const panel of shownPanels()) panel.measure();
  const heights = wanted.filter((panel) => panel.isTimed).map((panel) => panel.boxes().plot.height);
  if (heights.length) view.heightPx = Math.max(...heights);
}

export function drawPanels() {
  for (const row of rows) if (row.first()) drawTimeAxis(row);
  for (const panel of shownPanels()) panel.draw();
}

function drawTimeAxis(row) {
  const { plot } = row.first().boxes();
  const offset = row.first().canvas.offsetTop - row.axis.offsetTop;
  const { context, width } = surface(row.axis);
  const heading = feed.utcOffsetS === null ? ["Elapsed"] : ["UTC", dayAndMonth(topS())];
  heading.forEach((text, line) => {
    label(context, text, width - 7, offset + plot.top - 15 - 13 * line, "right");
  });
  for (const [timeS, text] of timeTicks(topS() - spanS(), topS(), (28 * spanS()) / plot.height)) {
    const y = offset + plot.y(timeS);
    rule(context, width - 3, y, 3, 1, ink.faint);
    label(context, text, width - 7, Math.round(y), "right");
  }
}
