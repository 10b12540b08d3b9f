// Plays audio that the server makes piece by piece.

import { order } from "./link.js";

const RATE = 48_000; // see sound/clips.py
const AHEAD_S = 1; // of playing, that is kept ready
const CUSHION_S = 0.4; // after a wait, so that the next piece has time to come
const WAIT_MS = 150;
const USUAL_LEVEL = 0.1; // rms, of a full scale of 1
const RISE_DB_A_SECOND = 1; // slow, so that a sound that fades is heard to fade

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Player {
  #context = new AudioContext({ sampleRate: RATE });
  #volume = new GainNode(this.#context);
  #pieces = []; // those that are scheduled, with their times by the context's clock
  #gain = null;
  isOver = false;

  constructor() {
    this.#volume.connect(this.#context.destination);
  }

  set volume(share) {
    this.#volume.gain.value = share;
  }

  /** The time in the run that is being heard, or null. */
  get timeS() {
    const now = this.#context.currentTime;
    const piece = this.#pieces.findLast(({ from }) => from <= now);
    if (!piece) return null;
    return piece.startS + (piece.endS - piece.startS) * Math.min((now - piece.from) / (piece.until - piece.from), 1);
  }

  /** As when the computer has no loudspeaker, or the browser does not allow sound. */
  get isMute() {
    return this.#pieces.length > 0 && this.#context.state === "suspended";
  }

  stop() {
    if (!this.isOver) this.#context.close();
    this.isOver = true;
  }

  /** `next(reachedS)` gives the order for each piece. It ends when one with an `end_s` has no more audio, and
   * returns whether there was any. */
  async play(startS, next) {
    let reachedS = startS;
    while (!this.isOver) {
      if (this.#readyS() > AHEAD_S) {
        await pause(WAIT_MS);
        continue;
      }
      const wanted = next(reachedS);
      const response = await order("sound", wanted);
      const samples = new Float32Array(await response.arrayBuffer());
      if (samples.length && !this.isOver)
        reachedS = this.#schedule(samples, ...response.headers.get("X-Span").split(" ").map(Number));
      else if (wanted.end_s !== null && this.#readyS() <= 0) return this.#pieces.length > 0;
      else await pause(WAIT_MS);
    }
    return true;
  }

  #readyS() {
    return (this.#pieces.at(-1)?.until ?? 0) - this.#context.currentTime;
  }

  /** The sea is anything from faint to full scale, so the gain follows it: down at once, and up slowly. */
  #level(samples) {
    const energy = samples.reduce((sum, sample) => sum + sample ** 2, 0);
    if (!energy) return;
    const wanted = USUAL_LEVEL / Math.sqrt(energy / samples.length);
    const before = Math.min(this.#gain ?? wanted, 4 * wanted);
    this.#gain = Math.min(wanted, before * 10 ** ((RISE_DB_A_SECOND * samples.length) / RATE / 20));
    samples.forEach((sample, index) => {
      samples[index] = Math.tanh(sample * (before + ((this.#gain - before) * index) / samples.length));
    });
  }

  #schedule(samples, startS, endS) {
    this.#level(samples);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
    buffer.copyToChannel(samples, 0);
    const node = new AudioBufferSourceNode(this.#context, { buffer });
    node.connect(this.#volume);
    const now = this.#context.currentTime;
    const from = this.#readyS() > 0.02 ? this.#pieces.at(-1).until : Math.round((now + CUSHION_S) * RATE) / RATE;
    node.start(from);
    this.#pieces = [...this.#pieces.slice(-8), { startS, endS, from, until: from + buffer.duration }];
    return endS;
  }
}
