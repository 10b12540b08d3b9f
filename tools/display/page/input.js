// The whole input: a coarse spectrum with the analysed band marked, and the level of each channel.

import { find, setText } from "./dom.js";
import { Box, ink, label, levelGrid, rule, stroke, surface, tag } from "./draw.js";
import { fixed, short } from "./format.js";
import { clamp, feed } from "./state.js";

const LEFT_PX = 36;

function frame(canvas, across, down, bottomPx) {
  const { context, width, height } = surface(canvas);
  const box = new Box(
    { left: LEFT_PX, top: 6, width: width - LEFT_PX - 12, height: height - 6 - bottomPx },
    across,
    down,
  );
  box.fill(context, ink.blank);
  for (const level of levelGrid(context, box)) label(context, short(level), box.left - 4, box.y(level), "right");
  return { context, box };
}

/** Frequency is logarithmic here, since the band is often a sliver of the input. */
function drawSpectrum({ level_db: levels, first_hz: first, step_hz: step }, band) {
  const points = levels.map((level, index) => [Math.log10(first + index * step), level]);
  const finite = points.filter((point) => point.every(Number.isFinite));
  if (finite.length < 2) return;
  const highest = Math.max(...finite.map(([, level]) => level));
  const lowest = clamp(Math.min(...finite.map(([, level]) => level)), highest - 80, highest - 10);
  const across = [finite[0][0], finite.at(-1)[0]];
  const down = [10 * Math.ceil(highest / 10 + 0.3), 10 * Math.floor(lowest / 10)];
  const { context, box } = frame(find("#input-spectrum"), across, down, 18);
  box.clip(context, () => {
    const [left, right] = band.map((hz) => box.x(clamp(Math.log10(hz), ...across)));
    new Box({ ...box, left, width: Math.max(right - left, 2) }).fill(context, `${ink.accent}24`);
    stroke(
      context,
      finite.map(([place, level]) => [box.x(place), box.y(level)]),
      ink.trace,
    );
    tag(context, "analysed band", Math.min(left + 4, box.right - 76), box.bottom - 8, "left", ink.accent);
  });
  for (let decade = Math.floor(across[0]); decade <= across[1]; decade++) {
    for (const hz of [10 ** decade, 3 * 10 ** decade]) {
      const x = box.x(Math.log10(hz));
      if (x < box.left || x > box.right - 6) continue;
      rule(context, x, box.bottom, 1, 3, ink.faint);
      label(context, hz < 1000 ? `${short(hz)} Hz` : `${hz / 1000} kHz`, x, box.bottom + 10);
    }
  }
}

function drawChannels(channels) {
  const { context, box } = frame(find("#channels"), [0, Math.max(channels.length, 4)], [0, -100], 16);
  const every = Math.ceil(box.reach(24));
  channels.forEach(({ channel, level_db: level, flag }, index) => {
    const [left, width] = [box.x(index), Math.max(0.8 * (box.x(1) - box.left), 1)];
    if (flag) new Box({ ...box, left, width }).fill(context, `${ink.bad}50`);
    const top = clamp(box.y(level ?? -100), box.top, box.bottom - 1);
    new Box({ left, top, width, height: box.bottom - top }).fill(context, flag ? ink.bad : `${ink.good}c0`);
    if (index % every === 0) label(context, String(channel), left + width / 2, box.bottom + 8);
  });
}

function describeChannels(channels) {
  const note = find("#channel-note");
  const flagged = channels.filter(({ flag }) => flag).map(({ channel, flag }) => `no. ${channel} ${flag}`);
  const loudest = Math.max(...channels.map(({ level_db: level }) => level));
  setText(note, flagged.join(", ") || `all good, loudest ${fixed(loudest, 0)} dB FS`);
  note.title = note.textContent;
  note.style.color = flagged.length ? ink.bad : "";
}

export function showInput() {
  const { input_spectrum: spectrum, band_hz: band, channels } = feed.health;
  find("#input").hidden = !channels?.length;
  if (!channels?.length) return;
  if (spectrum && band) drawSpectrum(spectrum, band);
  drawChannels(channels);
  describeChannels(channels);
}
