"""Made-up result messages, whose true values are known exactly, and a way to store them."""

import numpy as np

from hydrotone.stream.core.message import Message
from hydrotone.stream.net.bodies import typed
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.registry import find_kind
from hydrotone.stream.store.recorder import Recorder

MIDNIGHT = 1_717_286_400.0  # 2024-06-02T00:00:00Z
POINTS = 400
LINE_POINT = 123


def line(track, end_s, **changes):
    values = {"start_s": end_s - 0.5, "end_s": end_s, "frequency_hz": 100.0 * track + end_s / 100, "level_db": -40.0}
    return values | {"snr_db": 15.0, "track": track, "method": "sbl"} | changes


def unchecked(kind, start_s, end_s, run="a", epoch=None, **body):
    return Message(kind, run, start_s, end_s, None if epoch is None else epoch + end_s, 1e9 + end_s, body)


def message(kind, start_s, end_s, run="a", epoch=None, **body):
    made = typed(unchecked(kind, start_s, end_s, run, epoch, **body), find_kind(kind))
    for each in made.body.lines if kind == "tonals" else ():
        each.utc = None if epoch is None else epoch + each.end_s
    return made


def tonals(start_s, end_s, lines, run="a", epoch=None):
    return message("tonals", start_s, end_s, run, epoch, lines=lines, broadband_db=-60.0)


def windows(first_s, last_s, run="a", epoch=None, tracks=(1, 2)):
    """Twenty windows a second, each with a spectrum that has one line, one point wide, at -40 dB."""
    for tick in range(round(first_s * 20) + 10, round(last_s * 20) + 1):
        span = (tick / 20 - 0.5, tick / 20, run, epoch)
        level_db = np.random.default_rng(tick).normal(-90, 3, POINTS).astype(np.float32)
        level_db[LINE_POINT] = -40
        axis = {"first_hz": 10.0, "step_hz": 0.5, "reference": "full-scale sine"}
        yield message("sbl", *span, level_db=level_db, floor_db=np.full(POINTS, -90, np.float32), **axis)
        yield message("tonals", *span, lines=[line(track, tick / 20) for track in tracks], broadband_db=-60.0)


def gram(kind, start_s, end_s, run="a", epoch=None, **more):
    """A spectrum of any kind, with the line of `windows`."""
    level_db, floor_db = np.full((2, POINTS), -90, np.float32)
    level_db[LINE_POINT] = -40
    own = {"band_hz": [1000.0, 4000.0]} if kind.endswith("demon") else {"reference": "full-scale sine"}
    body = {"level_db": level_db, "floor_db": floor_db, "first_hz": 10.0, "step_hz": 0.5} | own | more
    return message(kind, start_s, end_s, run, epoch, **body)


def passage(event, vessel, start_s, end_s, run="a", epoch=None, **more):
    facts = {"fundamental_hz": 12.5, "lines": 3, "peak_s": (start_s + end_s) / 2, "peak_db": -40.0, "bearing_deg": None}
    facts |= {"lines_hz": [25.0, 50.0, 71.5], "lines_db": [-50.0, -45.0, -40.0]}
    return message("events", start_s, end_s, run, epoch, event=f"vessel_{event}", vessel=vessel, **facts | more)


def feed(recorder, messages):
    for count, each in enumerate(messages, 1):
        recorder.process(each)
        if count % 18 == 0:
            recorder.flush()
    recorder.flush()


def record(out, messages, **settings):
    recorder = Recorder(Settings(out=out, **settings))
    feed(recorder, messages)
    recorder.close()
    assert not recorder.warnings


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def ends_s(store, run="a", track=1, **span):
    return [row.end_s for row in store.detections(run, **span) if row.track == track]
