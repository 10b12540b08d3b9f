// For each kind that is kept as a table, its last row up to the top of the view.

import { fillList, find, keepChildren, make, setText } from "./dom.js";
import { dateAndClock, short } from "./format.js";
import { feed } from "./state.js";

const isTime = (name) => /^(start_s|end_s)$|(^|_)utc$/i.test(name);
const text = (value) => (typeof value === "number" ? short(value) : String(value ?? ""));

function makeTable() {
  const summary = make("summary");
  summary.append(make("b"), " ", make("small"));
  const details = make("details");
  details.append(summary, make("dl"));
  return details;
}

function fillTable(details, [kind, { end_s: endS, cells }]) {
  setText(details.querySelector("b"), kind);
  setText(details.querySelector("small"), dateAndClock(endS));
  const shown = Object.entries(cells).filter(([name]) => !isTime(name));
  fillList(
    details.lastChild,
    shown.map(([name, value]) => [name, text(value)]),
  );
}

export function showTables() {
  const tables = Object.entries(feed.tables);
  keepChildren(find("#tables .scroller"), tables, ([kind]) => kind, makeTable, fillTable);
  find("#tables").hidden = tables.length === 0;
}
