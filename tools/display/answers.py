"""The answer to a page's question."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

import numpy as np

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.passages import Passage
from hydrotone.tools.display import pixels
from hydrotone.tools.display.questions import Question
from hydrotone.tools.display.tracks import sources_in_view, tracks_csv, tracks_in_view
from hydrotone.tools.results.base import MAX_VESSELS, Results, View

_LASTING_NOTES = ("reference", "axis", "mirror")  # true of a gap too
_LISTED = ("vessel", "start_s", "end_s", "start_utc", "state", "fundamental_hz", "lines", "bearing_deg", "match")
_GAPS_IN_VIEW = 40  # a shorter one has no room for its label
_EFFORT_BINS = 240
_NEAR_PEAK_S = 30.0


def answer(question: Question, streams: Mapping[str, Results]) -> dict[str, Any]:
    if not streams:
        return {"streams": [], "stream": None, "run": None}
    name = _chosen(question, streams)
    results = streams[name]
    if results.run != question.run:
        question = Question(span_s=question.span_s, details=True)
    first_s, last_s = results.extent_s
    end_s = last_s if question.end_s is None else question.end_s
    band = (question.band.low, question.band.high) if question.band else (-np.inf, np.inf)
    view = View(end_s - question.span_s, end_s, *band, question.track)
    reply: dict[str, Any] = {"stream": name, "run": results.run, "edition": results.edition}
    reply |= {"first_s": first_s, "last_s": last_s, "end_s": end_s}
    reply["grams"] = {
        gram: painted
        for gram, wanted in question.grams.items()
        if gram in results.grams and (painted := pixels.waterfall(results, gram, wanted, end_s))
    }
    if question.probe and question.probe.gram in results.grams:
        reply["probe"] = pixels.probe(results, question.probe)
    if question.csv:
        try:
            reply["csv"] = tracks_csv(results, view)
        except UserError as error:
            reply["refusal"] = str(error)
    if question.details:
        reply |= {"streams": list(streams), **_details(results, question, view), **_vessels(results, question, end_s)}
    return reply


def _chosen(question: Question, streams: Mapping[str, Results]) -> str:
    """A run's name may change when another run begins."""
    named = streams.get(question.stream or "")
    if (question.stays or not named) and not (named and named.run == question.run):
        for name, results in streams.items():
            if results.run == question.run:
                return name
    return question.stream if question.stream and named else next(iter(streams))


def _details(results: Results, question: Question, view: View) -> dict[str, Any]:
    in_gap = bool(results.gaps.between(view.end_s, view.end_s))
    edges_s = np.linspace(*results.extent_s, _EFFORT_BINS + 1)
    effort = np.diff(results.gaps.fold(edges_s)) / max(edges_s[1] - edges_s[0], 1e-9) if len(results.gaps) else ()
    fan = question.fan if question.fan and question.fan.gram in results.grams and not in_gap else None
    return {
        "utc": results.utc_at(view.end_s),
        "axes": {gram: _describe(results, gram, question, view.end_s, in_gap) for gram in results.grams},
        "health": results.health(),
        "gaps": results.gaps.between(view.start_s, view.end_s, question.span_s / _GAPS_IN_VIEW),
        "effort": np.round(effort, 5),
        "tables": {row.kind: {"end_s": row.end_s, "cells": row.cells} for row in results.records(view.end_s)},
        "sources": sources_in_view(results, view),
        "fan": fan and pixels.fan(results, fan, view.end_s),
        **tracks_in_view(results, view),
    }


def _describe(results: Results, gram: str, question: Question, time_s: float, in_gap: bool) -> dict[str, Any]:
    info = results.grams[gram]
    axis, panel = info.axis, info.panel
    notes = results.notes(gram, time_s, pixels.beam_of(info, question.grams[gram]) if gram in question.grams else 0)
    low, high = axis.span
    shape = {"low": low, "high": high, "step": axis.step, "scale": panel.scale, "fan": info.fan}
    declared = {"title": panel.title, "unit": panel.gram.unit, "has_floor": panel.has_floor, "in_gap": in_gap}
    return {key: value for key, value in notes.items() if not in_gap or key in _LASTING_NOTES} | shape | declared


def _vessels(results: Results, question: Question, time_s: float) -> dict[str, Any]:
    """The passages nearest in time, unless the page has them, and all that is known of the one on its card."""
    passages = results.vessels()
    passed = bisect_left(passages, time_s, key=lambda passage: passage.start_s)
    nearest = passages[: max(passed + MAX_VESSELS // 2, MAX_VESSELS)][-MAX_VESSELS:]
    tag = hash(tuple(nearest)) % 2**32
    reply: dict[str, Any] = {"vessel_count": len(passages), "vessels_tag": tag, "card": None}
    if tag != question.vessels_tag:
        reply["vessels"] = [{key: getattr(passage, key) for key in _LISTED} for passage in nearest]
    for passage in passages:
        if passage.vessel == question.vessel:
            reply["card"] = passage._asdict() | _lines_of(results, passage)
    return reply


def _lines_of(results: Results, passage: Passage) -> dict[str, Any]:
    """A passage's own levels are not calibrated, so they take the calibration of the lines that were there then."""
    lines_hz, lines_db = results.vessel_lines(passage)
    near = np.sort(
        results.lines(passage.peak_s - _NEAR_PEAK_S, passage.peak_s + _NEAR_PEAK_S, 5.0), order="frequency_hz"
    )
    offsets_db = near["level_db_re_1upa"] - near["level_db"]
    if len(near) and np.isfinite(offsets_db).all():
        calibrated_db = lines_db + np.interp(lines_hz, near["frequency_hz"], offsets_db)
        return {"lines_hz": lines_hz, "lines_db": calibrated_db, "lines_unit": "dB re 1 µPa"}
    return {"lines_hz": lines_hz, "lines_db": lines_db, "lines_unit": "dB FS"}
