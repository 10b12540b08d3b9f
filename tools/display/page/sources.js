// The sources that are followed in bearing, and the picking of a direction.

import { find, keepChildren, make, setText } from "./dom.js";
import { counted, degrees, fixed } from "./format.js";
import { change, clamp, feed, view } from "./state.js";

export const isVertical = () => Object.values(feed.axes).some(({ axis }) => axis === "elevation");
export const angleOf = (item) => item.bearing_deg ?? item.elevation_deg;

const loudest = (items) => items.toSorted((a, b) => b.present - a.present || b.snr_db - a.snr_db)[0];

/** The picked source, else the loudest. */
export const shownSource = () => view.source ?? loudest(feed.sources)?.source ?? 0;

/** The picked direction. Until there is one, it is where the loudest sound is. */
export function beamDeg() {
  const located = [feed.sources, feed.tracks].map((items) => loudest(items.filter((item) => angleOf(item) !== null)));
  return view.beamDeg ?? Math.round(angleOf(located.find(Boolean) ?? { bearing_deg: 0 }));
}

export function steer(angle) {
  change({
    source: null,
    beamDeg: isVertical() ? clamp(Math.round(angle), -90, 90) : ((Math.round(angle) % 360) + 360) % 360,
  });
}

/** Shows that beam's waterfall and, if a source is picked with it, the DEMON of that source. */
export function pickDirection(angle, source) {
  steer(angle);
  change({ source, switched: { ...view.switched, beams: true, ...(source === null ? {} : { source_demon: true }) } });
}

function makeButton({ source: number }) {
  const onclick = () => pickDirection(angleOf(feed.sources.find(({ source }) => source === number)), number);
  return make("button", { type: "button", onclick });
}

function fillButton(button, source) {
  setText(button, `S${source.source} ${degrees(angleOf(source))}°`);
  button.title = `${fixed(source.snr_db, 1)} dB over the quiet beams, ${counted(source.lines, "line")}. Show its DEMON`;
  button.ariaPressed = source.source === view.source;
  button.classList.toggle("ended", !source.present);
}

export function showSources() {
  const sources = feed.sources.toSorted((a, b) => b.present - a.present || a.source - b.source);
  find("#sources").hidden = sources.length === 0;
  keepChildren(find("#sources .scroller"), sources, ({ source }) => source, makeButton, fillButton);
}
