// The bar for listening: what to hear, and how.

import { find, keepChildren, make, notify, setText, setValue } from "./dom.js";
import { dateAndClock, degrees, short } from "./format.js";
import { order } from "./link.js";
import { Player } from "./player.js";
import { download } from "./save.js";
import { angleOf, beamDeg, isVertical, steer } from "./sources.js";
import { change, feed, view } from "./state.js";
import { isOver, spanS, topS } from "./time.js";
import { zoomedBand } from "./zoom.js";

const SPEEDS = [1, 2, 4, 8, 16, 32, 64];
const LIVE_BEHIND_S = 1.5; // where live listening starts
const MOST_BEHIND_S = 10; // further behind, as with a fast replay, it skips ahead
const FOLLOW_MS = 100;

const [bar, toggle, play, saveClip] = ["#listening", "#listen", "#play", "#save-clip"].map(find);
const [input, angle, onlyBand, speed, volume] = ["#heard", "#heard-angle", "#only-band", "#speed", "#volume"].map(find);
const status = bar.querySelector("output");
let player = null;
let playingRun = null;
let offered = null; // the run whose channels are listed
let remark = "";

const viewS = () => [Math.max(topS() - spanS(), feed.first_s), topS()];
const isLive = () => view.endS === null && !isOver() && speed.value === "1";

const pickedSource = () => feed.sources.find((each) => each.source === view.source);

/** A beam stays on the picked source as that moves. */
function angleAt(timeS) {
  const source = pickedSource();
  const point = source?.path.find(([itsS]) => itsS >= timeS);
  return source ? (point?.[1] ?? angleOf(source)) : beamDeg();
}

function wanted(startS, endS) {
  const direction = isVertical() ? "elevation_deg" : "bearing_deg";
  const beam = { [direction]: angleAt(startS), path: pickedSource()?.path.filter(([, angle]) => angle !== null) };
  const heard = input.value === "beam" ? beam : { channel: Number(input.value) || null };
  const band = onlyBand.checked ? zoomedBand() : null;
  return { start_s: startS, end_s: endS, band, speed: Number(speed.value), ...heard };
}

function say(text) {
  remark = text;
  change();
}

async function start() {
  const own = new Player();
  [player, playingRun, remark] = [own, feed.run, ""];
  own.volume = volume.valueAsNumber;
  const [firstS, lastS] = viewS();
  const live = (reachedS) => {
    const startS = feed.last_s - reachedS > MOST_BEHIND_S ? feed.last_s - LIVE_BEHIND_S : reachedS;
    return wanted(startS, isOver() ? feed.last_s : null);
  };
  const following = setInterval(() => change({ playingS: own.timeS }), FOLLOW_MS);
  try {
    const fromS = view.cursor?.panel.isTimed ? topS() - view.cursor.share * spanS() : null;
    const playing =
      isLive() && fromS === null
        ? own.play(feed.last_s - LIVE_BEHIND_S, live)
        : own.play(fromS ?? firstS, (reachedS) => wanted(reachedS, lastS));
    if (!(await playing)) remark = "There is no audio for this view.";
  } catch (error) {
    remark = `Cannot play: ${error.message}.`;
  }
  clearInterval(following);
  own.stop();
  if (player === own) player = null;
  change({ playingS: null });
}

function stop() {
  player?.stop();
  player = null;
  change();
}

export function togglePlaying() {
  bar.hidden = false;
  if (player) stop();
  else start();
}

async function listInputs() {
  offered = feed.run;
  try {
    const { channels, beams } = await (await order("sounds", { start_s: viewS()[0] })).json();
    const choices = [...channels.map((number) => [number, `Channel ${number}`]), ...(beams ? [["beam", "Beam"]] : [])];
    const create = ([value]) => make("option", { value });
    keepChildren(
      input,
      choices,
      ([value]) => value,
      create,
      (option, [, text]) => setText(option, text),
    );
    say("");
  } catch (error) {
    say(`Cannot play: ${error.message}.`);
  }
}

saveClip.onclick = async () => {
  const clip = wanted(...viewS());
  const heard = input.value === "beam" ? `beam${degrees(angleAt(clip.start_s))}` : `ch${input.value}`;
  const band = clip.band ? `_${short(Math.floor(clip.band.low))}-${short(Math.ceil(clip.band.high))}Hz` : "";
  say("Making the clip…");
  try {
    download(await (await order("clip", clip)).blob(), `_${heard}${band}_x${clip.speed}.wav`, clip.start_s);
  } catch (error) {
    notify(`Nothing was saved: ${error.message}.`);
  }
  say("");
};
toggle.onclick = () => {
  bar.hidden = !bar.hidden;
  offered = null;
  stop();
};
play.onclick = togglePlaying;
speed.append(...SPEEDS.map((times) => new Option(`${times}×`, times)));
speed.onchange = () => {
  if (player) for (const act of [stop, start]) act();
  change();
};
input.onchange = () => change();
angle.onchange = () => (Number.isNaN(angle.valueAsNumber) ? change() : steer(angle.valueAsNumber));
volume.oninput = () => {
  if (player) player.volume = volume.valueAsNumber;
};

export function showListening() {
  toggle.ariaPressed = !bar.hidden;
  if (player && playingRun !== feed.run) stop();
  if (bar.hidden) return;
  if (feed.run !== null && offered !== feed.run) listInputs();
  setText(play, player ? "Stop" : isLive() ? "Play live" : "Play view");
  angle.parentElement.hidden = input.value !== "beam";
  if (document.activeElement !== angle) setValue(angle, Math.round(angleAt(view.playingS ?? topS())));
  const waiting = player?.isMute ? "The browser gives no sound." : "Waiting for audio…";
  const heard = view.playingS === null ? waiting : dateAndClock(view.playingS);
  setText(status, player ? heard : remark);
}
