// The bar that shows all the history, oldest on the left, with the share that was analysed, the passages and the part in view.

import { find } from "./dom.js";
import { Box, ink, label, rule, surface } from "./draw.js";
import { timeTicks } from "./format.js";
import { markOf } from "./marks.js";
import { feed } from "./state.js";
import { scrollTo, spanS, topS } from "./time.js";

const canvas = find("#timeline");

function bar() {
  const place = { left: 0, top: 0, width: canvas.clientWidth, height: canvas.clientHeight };
  return new Box(place, [feed.first_s, Math.max(feed.last_s, feed.first_s + 1)]);
}

export function drawTimeline() {
  const { context } = surface(canvas);
  if (feed.last_s <= feed.first_s) return;
  const box = bar();
  const part = (startS, endS, top, height, leastPx = 3) => {
    const width = Math.max(box.x(endS) - box.x(startS), leastPx);
    return new Box({ left: box.x(endS) - width, top, width, height });
  };
  const [binPx, most] = [box.width / feed.effort.length, Math.max(...feed.effort)];
  feed.effort.forEach((share, bin) => {
    const [left, right] = [bin, bin + 1].map((edge) => Math.round(edge * binPx));
    const height = share ? Math.max((share / most) * (box.height - 5), 2) : 0;
    new Box({ left, top: box.bottom - 5 - height, width: right - left, height }).fill(context, ink.rule);
  });
  const inView = part(topS() - spanS(), topS(), 0, box.height);
  inView.fill(context, `${ink.accent}30`);
  for (const x of [inView.left, inView.right - 1]) rule(context, x, 0, 1, box.height, ink.accent);
  for (const { vessel, start_s: startS, end_s: endS } of feed.vessels) {
    if (markOf("vessel", vessel).mark !== "wrong") part(startS, endS, box.bottom - 4, 4, 1).fill(context, ink.good);
  }
  for (const [timeS, text] of timeTicks(...box.across, box.reach(80))) {
    rule(context, box.x(timeS), 0, 1, 7, ink.faint);
    if (box.x(timeS) < box.right - 52) label(context, text, box.x(timeS) + 4, 12, "left");
  }
}

const centreOn = (event) => scrollTo(bar().atX(event.offsetX) + spanS() / 2);

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  centreOn(event);
};
canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && centreOn(event);
