// Joins the parts: what to ask the server, what to do with its answer, and what to draw.

import { keepAddress, readAddress } from "./address.js";
import { showCard } from "./card.js";
import { showCombs } from "./combs.js";
import "./deployment.js";
import { find, notify } from "./dom.js";
import { showGap } from "./gaps.js";
import { showHealth, showState } from "./health.js";
import { showInput } from "./input.js";
import "./keys.js";
import { converse } from "./link.js";
import { showListening } from "./listen.js";
import { arrangePanels, drawPanels, fanPanel, panels, shownPanels } from "./panels.js";
import { probeRequest, showReadout } from "./readout.js";
import { saveCsv, savePicture, saveTable } from "./save.js";
import { showSources } from "./sources.js";
import { change, enterRun, feed, forgetRun, onDraw, requestDraw, view } from "./state.js";
import { showTables } from "./tables.js";
import { isOver, spanS } from "./time.js";
import { drawTimeline } from "./timeline.js";
import { showToolbar } from "./toolbar.js";
import { showTrackTable } from "./track-table.js";
import { showVessels } from "./vessels.js";
import { zoomedBand } from "./zoom.js";

const DETAILS_EVERY_MS = { moving: 250, still: 1000 };

let details = { asked: -Infinity, of: "" };
let detailsDrawn = null;
let wantsCsv = false;

/** At once if they are `of` something else than the last, and else now and then. */
function wantsDetails(of) {
  const everyMs = DETAILS_EVERY_MS[view.endS === null && !isOver() ? "moving" : "still"];
  if (of === details.of && performance.now() - details.asked < everyMs) return false;
  details = { asked: performance.now(), of };
  return true;
}

function ask() {
  const wanted = document.hidden ? [] : shownPanels();
  const requests = new Map(wanted.filter((panel) => panel.isTimed).map((panel) => [panel, panel.request()]));
  const subject = {
    stream: view.stream,
    run: view.run,
    stays: view.endS !== null || view.vessel !== null,
    end_s: view.endS,
    span_s: spanS(),
    band: zoomedBand(),
    track: view.selected,
    vessel: view.vessel,
    fan: wanted.includes(fanPanel) ? fanPanel.request() : null,
  };
  const question = {
    ...subject,
    grams: Object.fromEntries([...requests].map(([{ name }, { area, held_s }]) => [name, { ...area, held_s }])),
    probe: probeRequest(),
    details: wantsDetails(JSON.stringify([subject, wanted.map((panel) => panel.beam)])),
    vessels_tag: feed.vessels_tag,
    csv: wantsCsv,
  };
  return [question, (answer) => take(question, requests, answer)];
}

/** The server answers for another run than was asked for, or has a new name for this one. */
function follow(stream, run) {
  if (run === view.run) return change({ stream, chosenStream: stream });
  if (view.run === null) return change({ stream, run }); // none was asked for, so any place in the view is for this
  if (view.endS !== null) notify("The run that was in view is not here any more. This is the newest.");
  enterRun(stream, run);
}

function take(question, requests, answer) {
  const { stream, grams = {}, fan, csv, refusal, utc, probe = null, fault = null, ...facts } = answer;
  feed.link = "open";
  if (view.stream !== question.stream || view.run !== question.run) return; // the user has picked another meanwhile
  if (facts.run !== null && (facts.run !== view.run || stream !== view.stream)) follow(stream, facts.run);
  if (facts.run !== feed.run || facts.run !== question.run) {
    forgetRun();
    for (const panel of panels) panel.forget();
  }
  const isRevised = facts.edition !== feed.edition;
  Object.assign(feed, facts, { probe, fault });
  if (facts.tracks) feed.utcOffsetS = utc === null ? null : utc - facts.end_s;
  if (facts.streams) feed.detailsVersion += 1;
  if (facts.tracks && question.fan) fanPanel.take(fan);
  for (const [panel, request] of requests) {
    if (grams[panel.name] && panel.axis) panel.gram.take(request, grams[panel.name], facts.end_s, panel.axis.scale);
  }
  if (isRevised) for (const panel of panels) panel.gram.expire();
  if (question.csv) {
    wantsCsv = false;
    if (csv) saveCsv(csv);
    else notify(`Nothing was saved: ${refusal ?? "there are no results"}.`);
  }
  if (view.chosenStream !== stream && feed.streams.includes(view.chosenStream)) enterRun(view.chosenStream);
  showState();
  requestDraw();
}

function loseLink(why) {
  feed.link = why;
  if (wantsCsv) saveTable();
  wantsCsv = false;
  showState();
}

onDraw(() => {
  showToolbar();
  showCombs();
  showListening();
  showCard();
  const state = [feed.detailsVersion, view.vessel, view.source, innerWidth].join();
  if (state !== detailsDrawn) {
    showHealth();
    showVessels();
    showSources();
    showTables();
    showInput();
    detailsDrawn = state;
  }
  showTrackTable();
  arrangePanels();
  drawPanels();
  showGap();
  drawTimeline();
  showReadout();
  keepAddress();
});

addEventListener("resize", () => change());
find("#save-png").onclick = savePicture;
find("#save-tracks").onclick = () => {
  if (feed.link === "open") wantsCsv = true;
  else saveTable();
};

readAddress();
showState();
converse(ask, loseLink);
