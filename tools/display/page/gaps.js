// Says why a waterfall is blank.

import { find, setText } from "./dom.js";
import { label } from "./draw.js";
import { dateAndClock, duration } from "./format.js";
import { feed, view } from "./state.js";
import { gapInView, scrollBy, scrollTo, spanS, topS } from "./time.js";

const LABEL_PX = 16;

const note = find("#gap");
const [earlier, later] = note.querySelectorAll("button");
const isTooOld = () => feed.run !== null && view.endS !== null && topS() < feed.first_s;

earlier.onclick = () => scrollBy(-1);
later.onclick = () => (isTooOld() ? scrollTo(feed.first_s + spanS()) : scrollBy(1));

export function showGap() {
  const gap = gapInView();
  note.hidden = !gap && !isTooOld();
  earlier.hidden = !gap;
  const text = gap
    ? `Nothing was analysed for ${duration(gap[1] - gap[0])}, from ${dateAndClock(gap[0])} to ${dateAndClock(gap[1])}.`
    : "This is older than all that the display holds.";
  setText(note.querySelector("span"), text);
}

export function drawGaps(context, plot) {
  for (const [startS, endS] of gapInView() ? [] : feed.gaps) {
    const [top, bottom] = [Math.max(plot.y(endS), plot.top), Math.min(plot.y(startS), plot.bottom)];
    if (bottom - top < LABEL_PX) continue;
    label(context, `gap of ${duration(endS - startS)}`, plot.left + plot.width / 2, (top + bottom) / 2);
  }
}
