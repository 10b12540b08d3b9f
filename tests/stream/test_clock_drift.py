"""A recorder's clock drifts against its samples. Every table, and the display, must tell the same time."""

from itertools import chain

import numpy as np
import pytest

from hydrotone.stream import analyze
from hydrotone.stream.store.reader import Store
from tests.analysed import write
from tests.display import ask_desk, desk_of
from tests.seas import RATE, add_line, noise
from tests.stored import MIDNIGHT, record, windows


def test_events_and_the_display_agree_with_the_detections(tmp_path):
    audio = noise(60)
    for order in (2, 3, 4, 5):
        add_line(audio, 21.3 * order, 25, envelope=lambda t: np.clip(t - 12, 0, 1) * np.clip(45 - t, 0, 1))
    for number, part in enumerate(np.split(audio, 6)):
        write(tmp_path / "in" / f"20240602T0000{9 * number:02d}Z.wav", part, RATE)
    with pytest.warns(UserWarning, match="more audio than their names allow"):
        results = analyze(
            tmp_path / "in", band=(20, 130), stride=0.1, rtfm=False, all_detections=True, out=tmp_path / "out"
        )
    utcs = dict(zip(results.detections.end_s, results.detections.utc, strict=True))
    assert utcs[44] - utcs[15] == pytest.approx(26, abs=1)

    store, shown = Store(tmp_path / "out"), desk_of(tmp_path / "out")
    run = store.runs()[0].run
    for (ship,) in results.events, store.episodes(run):
        assert (ship.start_utc, ship.end_utc) == pytest.approx((utcs[ship.start_s], utcs[ship.end_s]), abs=1e-3, rel=0)
    ends = [event for event in store.events(run) if event.event == "track_end"]
    assert [event.utc for event in ends] == [utcs[event.end_s] for event in ends] != []
    for time_s in (15, 25, 44):
        reply = ask_desk(shown, end_s=time_s, details=True)
        assert reply["utc"] == pytest.approx(utcs[time_s], abs=1e-3, rel=0)


def test_the_stored_display_has_utc_though_a_pipe_had_none_at_first(tmp_path):
    record(tmp_path, chain(windows(0, 3), windows(2.55, 8, epoch=MIDNIGHT)))
    assert ask_desk(desk_of(tmp_path), details=True)["utc"] == pytest.approx(MIDNIGHT + 8)
