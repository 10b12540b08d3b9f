// The card of one vessel: all that is known of its passage.

import { fillList, find, keepChildren, make, notify, setText } from "./dom.js";
import { clock, degrees, fixed } from "./format.js";
import { order } from "./link.js";
import { vesselForm } from "./marks.js";
import { isUnderWay, utcOffsetS, whenText } from "./passage.js";
import { change, feed, view } from "./state.js";
import { showSpan, spanS, topS } from "./time.js";
import { setRange } from "./zoom.js";

const KNOTS_PER_M_S = 1.94384;
const LINE_ZOOM_HZ = 10;
const REDRAW_S = 20; // of a passage that is under way

const card = find("#card");
const [picture, naming] = [card.querySelector("img"), card.querySelector("form")];
const steps = new Map([
  [-1, find("#card-previous")],
  [1, find("#card-next")],
]);
let shown = null;
let drawn = null;
let isDrawing = false;

export function openCard(passage) {
  showSpan(passage.start_s, passage.end_s);
  change({ vessel: passage.vessel, selected: null });
}

/** Without a card, the next is the first that ends after the foot of the view. */
function neighbour(step) {
  const { vessels } = feed;
  if (view.vessel !== null) return vessels[vessels.findIndex(({ vessel }) => vessel === view.vessel) + step];
  if (step > 0) return vessels.find((each) => each.end_s > topS() - spanS());
  return vessels.findLast((each) => each.start_s < topS());
}

export function stepCard(step) {
  const passage = neighbour(step);
  if (passage) openCard(passage);
  else notify(`There is no ${step > 0 ? "later" : "earlier"} vessel in this run.`);
}

function facts(passage) {
  const { shaft_hz: shaft, blades, speed_m_s: speed, closest_m: range, peak_db_re_1upa: calibrated } = passage;
  const known = [
    [isUnderWay(passage) ? "Closest so far" : "Closest", clock(passage.peak_s, false, utcOffsetS(passage))],
    ["Level then", calibrated === null ? `${fixed(passage.peak_db, 1)} dB FS` : `${fixed(calibrated, 1)} dB re 1 µPa`],
    ["Bearing then", passage.bearing_deg !== null && `${degrees(passage.bearing_deg)}°`],
    ["Range then", range && `${fixed(range, 0)} m`],
    ["Speed", speed && `${fixed(speed, 1)} m/s, ${fixed(KNOTS_PER_M_S * speed, 1)} knots`],
    ["Shaft", shaft ? `${fixed(shaft, 2)} Hz, ${fixed(60 * shaft, 0)} rpm` : "not known"],
    ["Blade rate", passage.blade_hz && `${fixed(passage.blade_hz, 2)} Hz`],
    ["Blades", blades && String(blades)],
    ["Fundamental", passage.fundamental_hz && `${fixed(passage.fundamental_hz, 2)} Hz`],
    ["Evidence", passage.evidence?.replaceAll(" ", ", ")],
    ["Match", passage.match ? `${passage.match}, score ${fixed(passage.match_score, 2)}` : "none"],
  ];
  return known.filter(([, text]) => text);
}

function showLines({ lines_hz: linesHz, lines_db: linesDb, lines_unit: unit }) {
  const create = () => {
    const button = make("button", { type: "button", title: "Zoom in on this line" });
    button.append(make("b"), " ", make("small"));
    return button;
  };
  const fill = (button, index) => {
    button.onclick = () => setRange("frequency", linesHz[index] - LINE_ZOOM_HZ, linesHz[index] + LINE_ZOOM_HZ);
    setText(button.firstChild, fixed(linesHz[index], 2));
    setText(button.lastChild, fixed(linesDb[index], 0));
  };
  keepChildren(find("#card-lines"), [...linesHz.keys()], String, create, fill);
  setText(card.querySelector("summary small"), linesHz.length ? `heard in the passage, in Hz and ${unit}` : "none");
}

/** One request at a time, so that a reader who steps on quickly leaves no queue behind. */
async function drawPicture({ vessel, state, end_s: endS }) {
  const wanted = [feed.run, vessel, state, Math.floor(endS / REDRAW_S)].join();
  if (isDrawing || wanted === drawn) return;
  [isDrawing, drawn] = [true, wanted];
  const image = await order("passage", { vessel }).then(
    (response) => response.blob(),
    (error) => error,
  );
  isDrawing = false;
  if (vessel !== view.vessel || image.mayPass) drawn = null;
  else if (image instanceof Error) notify(`No pictures: ${image.message}.`);
  else {
    URL.revokeObjectURL(picture.src);
    Object.assign(picture, { src: URL.createObjectURL(image), hidden: false });
  }
}

naming.onsubmit = async (event) => {
  event.preventDefault();
  const [vessel, result] = [view.vessel, naming.querySelector("output")];
  setText(result, "Adding…");
  const text = await order("library", { vessel, name: naming.querySelector("input").value })
    .then((response) => response.json())
    .then(
      ({ name, library }) => `Vessel ${vessel} is in ${library} as ${name}.`,
      (error) => `Not added: ${error.message}.`,
    );
  if (vessel === view.vessel) setText(result, text);
  else notify(text);
};
for (const [step, button] of steps) button.onclick = () => stepCard(step);
find("#card-close").onclick = () => change({ vessel: null });

function turnTo(vessel) {
  const wasOpen = shown !== null;
  const hadFocus = find("aside").contains(document.activeElement);
  card.hidden = vessel === null;
  document.body.classList.toggle("with-card", !card.hidden);
  if (card.hidden && hadFocus) find(`#vessels [data-key="${shown}"] button`)?.focus({ preventScroll: true });
  else if (!wasOpen && hadFocus) card.querySelector(".scroller").focus({ preventScroll: true });
  if (!wasOpen) card.querySelector("h2").scrollIntoView({ block: "nearest" });
  [shown, drawn, picture.hidden] = [vessel, null, true];
  naming.reset();
  change();
}

export function showCard() {
  if (view.vessel !== shown) turnTo(view.vessel);
  vesselForm.show(view.vessel);
  if (card.hidden) return;
  const passage = feed.card?.vessel === view.vessel ? feed.card : null;
  const place = feed.vessels.findIndex(({ vessel }) => vessel === view.vessel);
  setText(card.querySelector("h2 b"), `Vessel ${view.vessel}`);
  const among = feed.vessel_count === feed.vessels.length ? `${place + 1} of ${feed.vessel_count}` : "";
  setText(card.querySelector("h2 small"), place < 0 ? "is not in this run" : among);
  for (const [step, button] of steps) button.ariaDisabled = !neighbour(step);
  naming.hidden = !feed.is_stored;
  setText(card.querySelector("p"), passage ? whenText(passage) : "");
  fillList(card.querySelector("dl"), passage ? facts(passage) : []);
  showLines(passage ?? { lines_hz: [] });
  if (passage && feed.link === "open") drawPicture(passage);
}
