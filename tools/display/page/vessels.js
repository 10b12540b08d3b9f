// The list of vessel passages. A click shows that passage, and its card.

import { openCard } from "./card.js";
import { find, keepChildren, make, oneTabStop, reveal, setText } from "./dom.js";
import { counted, degrees, fixed } from "./format.js";
import { markOf } from "./marks.js";
import { isUnderWay, whenText } from "./passage.js";
import { feed, view } from "./state.js";

const list = find("#vessels ul");
const settleFocus = oneTabStop(list, "button");
let shown = [];

function makeItem({ vessel: number }) {
  const onclick = () => openCard(feed.vessels.find(({ vessel }) => vessel === number));
  const button = make("button", { type: "button", title: "Show this passage and its card", onclick });
  button.append(make("b"), " ", make("span"), make("small"));
  const item = make("li");
  item.append(button);
  return item;
}

function fillItem(item, vessel) {
  const [name, when, facts] = item.firstChild.children;
  const { mark, label } = markOf("vessel", vessel.vessel);
  const parts = [
    label || vessel.match,
    vessel.fundamental_hz && `fundamental ${fixed(vessel.fundamental_hz, 2)} Hz`,
    vessel.lines && counted(vessel.lines, "line"),
    !isUnderWay(vessel) && vessel.bearing_deg !== null && `closest at ${degrees(vessel.bearing_deg)}°`,
  ];
  item.ariaCurrent = vessel.vessel === view.vessel;
  item.dataset.mark = mark ?? "";
  name.className = isUnderWay(vessel) ? "good" : "";
  setText(name, `Vessel ${vessel.vessel}`);
  setText(when, whenText(vessel));
  setText(facts, parts.filter(Boolean).join(" · "));
}

export function showVessels() {
  const { vessels, vessel_count: count } = feed;
  const state = [view.vessel, vessels, JSON.stringify(feed.marks), feed.health.state, feed.health.growing];
  if (state.every((part, index) => part === shown[index])) return;
  const hasTurned = view.vessel !== shown[0];
  shown = state;
  keepChildren(list, vessels.toReversed(), ({ vessel }) => vessel, makeItem, fillItem);
  settleFocus();
  const current = list.querySelector("[aria-current=true]");
  if (hasTurned && current) reveal(current);
  const part = count > vessels.length ? `, the nearest ${vessels.length} listed` : "";
  setText(find("#vessel-count"), count ? counted(count, "passage") + part : "");
  find("#vessels .empty").hidden = count > 0;
}
