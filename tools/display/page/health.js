// The state of the feed, its figures and its warnings.

import { find, keepChildren, make, setText } from "./dom.js";
import { duration, fixed } from "./format.js";
import { feed, view } from "./state.js";
import { spanS } from "./time.js";

const SLOW_S = 0.5;
const SAMPLED_S = 1200; // see results/tiles.py
const MISSED = "The run was over before this display started. If it was stored, “hydrotone view” shows it.";

/** The word in the header, its tone, and the banner's explanation if the feed needs one. */
function condition() {
  const { state, silent_s: silentS } = feed.health;
  if (feed.link === "lost")
    return ["No connection", "bad", "The display's server does not answer. Trying again by itself."];
  if (feed.link === "refused") return ["Token refused", "bad", "The display's token has changed. Reload to enter it."];
  if (feed.link === "connecting") return ["Connecting", "warn", "Reaching the display's server."];
  if (feed.fault) return ["Cannot read", "bad", feed.fault];
  if (feed.run === null && !feed.is_live) return ["Waiting for results", "warn", "The folder holds none yet."];
  if (feed.run === null) return ["Waiting for a stream", "warn", "Nothing has been published yet."];
  if (state === "silent") return ["Feed lost", "bad", `Nothing has come from the pipeline for ${duration(silentS)}.`];
  if (state === "stalled") return ["No audio", "bad", "The pipeline is up, but no audio is being analysed."];
  if (state === "stored") return feed.health.growing ? ["Stored, growing", "good"] : ["Stored", ""];
  const isEmpty = !Object.keys(feed.axes).length;
  if (state === "ended") return ["Ended", "warn", isEmpty ? MISSED : null];
  if (isEmpty) return ["Starting", "warn", "Waiting for the first results."];
  return view.endS === null ? ["Live", "good"] : [`Paused, ${duration(feed.last_s - view.endS)} back`, "warn"];
}

/** Each as [name, text, whether it is worrying, explanation]. */
function figures() {
  const { latency_s: latency, gaps, gap_s: gapS, shed, rejected, channels, state } = feed.health;
  const gapFigure = ["Gaps", gaps ? `${gaps} (${duration(gapS)})` : "0", gaps, "Stretches that were not analysed"];
  if (state === "stored") {
    const sampled = [
      "Waterfalls",
      "sampled",
      true,
      "At this scale they can miss brief sounds. The lists are complete.",
    ];
    const lengthS = feed.last_s - feed.first_s;
    return [
      ...(Math.min(spanS(), lengthS) > SAMPLED_S ? [sampled] : []),
      ["Length", duration(lengthS), false, ""],
      gapFigure,
    ];
  }
  if (!channels?.length) return [];
  const good = channels.filter(({ flag }) => !flag).length;
  const drops = Object.entries({ ...shed, malformed: rejected }).filter(([, count]) => count);
  const dropped = drops.reduce((sum, [, count]) => sum + count, 0);
  return [
    ["Channels", `${good}/${channels.length}`, good < channels.length, "Good channels"],
    ["Latency", latency === null ? "–" : `${fixed(1000 * latency, 0)} ms`, latency > SLOW_S, "From capture to result"],
    [
      "Drops",
      String(dropped),
      dropped,
      drops.map((drop) => drop.join(": ")).join("\n") || "Results skipped under load",
    ],
    gapFigure,
  ];
}

function warnings() {
  const nodes = Object.entries(feed.health.nodes ?? {});
  const down =
    feed.health.state === "running" ? nodes.filter(([, { state }]) => !["running", "ended"].includes(state)) : [];
  return [...new Set(feed.health.warnings ?? []), ...down.map(([name, { state }]) => `The ${name} node is ${state}.`)];
}

export function showState() {
  const [word, tone, explanation] = condition();
  const [state, banner] = [find("#state"), find("#banner")];
  setText(state, word);
  state.className = tone;
  banner.hidden = !explanation;
  setText(banner.firstChild, word);
  setText(banner.lastChild, explanation ?? "");
  document.body.classList.toggle("dead", tone === "bad");
  const title = [tone === "bad" && `⚠ ${word}`, view.stream, "Hydrotone"].filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
}

export function showHealth() {
  const lines = [
    feed.streams.length === 1 && view.stream !== "hydrotone" && view.stream,
    ...(feed.health.source ?? []),
  ].filter(Boolean);
  setText(find("#source"), lines.join(" · "));
  find("#source").title = lines.join("\n");

  const cells = figures().flatMap(([name, text, worrying, title]) => [
    { tag: "dt", name, text: name, title, className: "" },
    { tag: "dd", name, text, title, className: worrying ? "warn" : "" },
  ]);
  const fillCell = (cell, { text, title, className }) => setText(Object.assign(cell, { title, className }), text);
  keepChildren(
    find("#figures"),
    cells,
    ({ tag, name }) => tag + name,
    ({ tag }) => make(tag),
    fillCell,
  );
  keepChildren(find("#warnings"), warnings(), String, () => make("li"), setText);
}
