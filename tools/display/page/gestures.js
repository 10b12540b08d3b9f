// The mouse, pen and fingers on a waterfall.

import { moveComb } from "./combs.js";
import { toothAt, trackAt } from "./overlays.js";
import { change, clamp, view } from "./state.js";
import { scrollTo, spanS, topS, zoomTime } from "./time.js";
import { range, resetZoom, setRange, zoom } from "./zoom.js";

const CLICK_PX = 4;
const SCROLL_PX = 14; // a sideways drag wanders, and must not pause the display
const TIME_WHEEL_MS = 200;

export function attachGestures(panel) {
  const { canvas, kind } = panel;
  const fingers = new Map();
  let drag = null;

  const tooth = (event) => {
    const reachPx = event.pointerType === "touch" ? 14 : 5;
    return kind === "direction" ? null : toothAt(panel.boxes().plot, event.offsetX, event.offsetY, reachPx);
  };
  const begin = (event) => {
    const [start, other] = fingers.values();
    const held = fingers.size === 1 && event ? tooth(event) : null;
    drag = start && { plot: panel.boxes().plot, start, other, held, moved: !event || Boolean(other) };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
    begin(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (fingers.has(event.pointerId)) {
      fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
      follow(drag, kind, ...fingers.values());
    } else {
      point(panel, event);
      canvas.style.cursor = tooth(event) ? "ew-resize" : "";
    }
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      if (!fingers.delete(event.pointerId)) return;
      if (type === "pointerup" && !drag.moved) {
        point(panel, event);
        change({ selected: view.hovered, hovered: null });
      }
      begin();
    });
  }
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") change({ cursor: null, hovered: null });
  });
  canvas.addEventListener("dblclick", () => resetZoom(kind));
  canvas.addEventListener("wheel", (event) => turnWheel(panel, event), { passive: false });
}

function point(panel, event) {
  const { plot } = panel.boxes();
  const { offsetX: x, offsetY: y, clientX, clientY } = event;
  if (x < plot.left || x > plot.right || y > plot.bottom) return change({ cursor: null, hovered: null });
  const share = Math.max(y - plot.top, 0.5) / plot.height;
  const cursor = { panel, kind: panel.kind, place: plot.atX(x), share, clientX, clientY };
  change({ cursor, hovered: trackAt(plot, panel.kind, x, y)?.track ?? null });
}

function follow(drag, kind, [x, y], second) {
  const { plot, start, other, held } = drag;
  const [across, down] = [x - start[0], y - start[1]];
  drag.moved ||= Math.hypot(across, down) > CLICK_PX;
  if (!drag.moved) return;
  view.cursor = null;
  if (held) return moveComb(held.comb, plot.atX(x) / held.number);

  const stretch = second ? Math.max(Math.abs(start[0] - other[0]), 20) / Math.max(Math.abs(x - second[0]), 20) : 1;
  const low = plot.atX(start[0]) - plot.reach(x - plot.left) * stretch;
  setRange(kind, low, low + plot.reach(plot.width) * stretch);
  drag.scrolls ||= !second && Math.abs(down) > Math.max(SCROLL_PX, Math.abs(across) / 2);
  if (drag.scrolls) scrollTo(plot.atY(plot.top - down));
}

function turnWheel(panel, event) {
  event.preventDefault();
  const { plot } = panel.boxes();
  const pixels = event.deltaMode ? 30 : 1;
  const [across, down] = [event.deltaX * pixels, event.deltaY * pixels];
  if (event.shiftKey) {
    scrollTo(topS() - ((across + down) * spanS()) / plot.height / 2);
  } else if (Math.abs(across) > Math.abs(down)) {
    setRange(panel.kind, ...range(panel.kind).map((edge) => edge + plot.reach(across)));
  } else {
    // A pinch on a touchpad comes as small turns with Ctrl.
    zoom(panel.kind, Math.exp(clamp(down / (event.ctrlKey ? 100 : 400), -1, 1)), plot.atX(event.offsetX));
  }
  point(panel, event);
}

export function attachTimeWheel(row) {
  let turned = -Infinity;
  const turn = (event) => {
    event.preventDefault();
    if (event.timeStamp - turned < TIME_WHEEL_MS) return;
    turned = event.timeStamp;
    const { plot } = row.first().boxes();
    const y = event.clientY - row.first().canvas.getBoundingClientRect().top;
    zoomTime(Math.sign(event.deltaY), clamp((y - plot.top) / plot.height, 0, 1));
  };
  row.axis.addEventListener("wheel", turn, { passive: false });
}
