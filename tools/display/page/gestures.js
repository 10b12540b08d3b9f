// The mouse, pen and fingers on a waterfall.

import { moveComb } from "./combs.js";
import { toothAt } from "./overlays.js";
import { pickAtCursor, point } from "./readout.js";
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
    if (kind === "direction") return null;
    return toothAt(panel.boxes().plot, event.offsetX, event.offsetY, reachPx, Boolean(view.zooms[kind]));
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
      follow(drag, panel, ...fingers.values());
    } else {
      point(panel, event.offsetX, event.offsetY);
      canvas.style.cursor = tooth(event) ? "ew-resize" : "";
    }
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      if (!fingers.delete(event.pointerId)) return;
      if (type === "pointerup" && !drag.moved) {
        point(panel, event.offsetX, event.offsetY, event.pointerType === "touch");
        pickAtCursor();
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

function follow(drag, { kind, isTimed }, [x, y], second) {
  const { plot, start, other } = drag;
  const [across, down] = [x - start[0], y - start[1]];
  if (!drag.moved) {
    if (Math.hypot(across, down) <= CLICK_PX) return;
    if (Math.abs(down) > Math.abs(across)) drag.held = null; // it is a scroll that began on a tooth
    drag.moved = true;
  }
  view.cursor = null;
  if (drag.held) return moveComb(drag.held.index, plot.atX(x) / drag.held.number);

  const stretch = second ? Math.max(Math.abs(start[0] - other[0]), 20) / Math.max(Math.abs(x - second[0]), 20) : 1;
  const low = plot.atX(start[0]) - plot.reach(x - plot.left) * stretch;
  setRange(kind, low, low + plot.reach(plot.width) * stretch);
  drag.scrolls ||= isTimed && !second && Math.abs(down) > Math.max(SCROLL_PX, Math.abs(across) / 2);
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
  point(panel, event.offsetX, event.offsetY);
}

export function attachTimeWheel(row) {
  let turned = -Infinity;
  const turn = (event) => {
    event.preventDefault();
    if (!row.first() || event.timeStamp - turned < TIME_WHEEL_MS) return;
    turned = event.timeStamp;
    const { plot } = row.first().boxes();
    const y = event.clientY - row.first().canvas.getBoundingClientRect().top;
    zoomTime(Math.sign(event.deltaY), clamp((y - plot.top) / plot.height, 0, 1));
  };
  row.axis.addEventListener("wheel", turn, { passive: false });
}
