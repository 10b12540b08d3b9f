// What the user has chosen to see, and what the server last said.

const PLACE_IN_RUN = {
  endS: null, // the time at the top; null follows the newest result
  heldRowS: null, // stands in for `rowS` until the view goes live again
  selected: null, // a track's number
  hovered: null,
  vessel: null, // the one whose card is open
  source: null, // the one whose DEMON is shown
};

export const view = {
  stream: null,
  run: null,
  chosenStream: null, // to come back to after an outage
  ...PLACE_IN_RUN,
  rowS: null, // seconds a row of the tallest waterfall; null chooses by itself
  heightPx: 300, // of that waterfall
  zooms: {}, // [low, high] for each kind of axis that is zoomed
  switched: {}, // by name, whether a panel is on, if the user has said
  alone: null, // the name of the panel that is enlarged
  beamDeg: null,
  combs: [], // their spacings in Hz
  contrast: 0,
  showTracks: true,
  cursor: null,
  playingS: null,
  version: 0,
};

const NO_RUN = {
  run: null,
  edition: null,
  first_s: 0,
  last_s: 0,
  utcOffsetS: null,
  axes: {},
  health: {},
  gaps: [],
  effort: [],
  vessels: [],
  vessels_tag: null,
  vessel_count: 0,
  card: null,
  marks: {},
  tables: {},
  tracks: [],
  sources: [],
  tracks_left_out: 0,
  probe: null,
};

export const feed = { link: "connecting", streams: [], detailsVersion: 0, ...NO_RUN };

export const forgetRun = () => Object.assign(feed, NO_RUN);

/** Go to another run. With no `run`, it is the stream's newest. */
export const enterRun = (stream, run = null) => change({ stream, run, ...PLACE_IN_RUN });

let draw = () => {};
let drawPending = false;

export function onDraw(callback) {
  draw = callback;
}

export function requestDraw() {
  if (drawPending) return;
  drawPending = true;
  requestAnimationFrame(() => {
    drawPending = false;
    draw();
  });
}

export function change(fields = {}) {
  Object.assign(view, fields);
  view.version += 1;
  requestDraw();
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
