// The list of vessel passages. A click shows that passage.

import { find, keepChildren, make, setText } from "./dom.js";
import { counted, dateAndClock, duration, fixed } from "./format.js";
import { feed } from "./state.js";
import { showSpan } from "./time.js";

function makeItem({ vessel: number }) {
  const jump = () => {
    const vessel = feed.vessels.find((each) => each.vessel === number);
    if (vessel) showSpan(vessel.start_s, vessel.end_s);
  };
  const button = make("button", { type: "button", title: "Show this passage", onclick: jump });
  button.append(make("b"), " ", make("span"), make("small"));
  const item = make("li");
  item.append(button);
  return item;
}

function fillItem(item, vessel) {
  const [name, when, facts] = item.firstChild.children;
  const since = dateAndClock(vessel.start_s, false, vessel.utc === null ? null : vessel.utc - vessel.end_s);
  const length = duration(vessel.end_s - vessel.start_s);
  const parts = [
    vessel.fundamental_hz && `fundamental ${fixed(vessel.fundamental_hz, 2)} Hz`,
    vessel.lines && counted(vessel.lines, "line"),
    vessel.bearing_deg !== null && `${vessel.ended ? "bearing" : "first at"} ${fixed(vessel.bearing_deg, 0)}°`,
  ];
  name.className = vessel.ended ? "" : "good";
  setText(name, `Vessel ${vessel.vessel}`);
  setText(when, `${since}, ${length}${vessel.ended ? "" : " so far"}`);
  setText(facts, parts.filter(Boolean).join(" · "));
}

export function showVessels() {
  const { vessels } = feed;
  keepChildren(find("#vessels ul"), vessels.toReversed(), ({ vessel }) => vessel, makeItem, fillItem);
  setText(find("#vessel-count"), vessels.length ? counted(vessels.length, "passage") : "");
  find("#vessels .empty").hidden = vessels.length > 0;
}
