"""What holds for all stages together: the documented messages, time, gaps, channel health and block sizes."""

import re
from collections import defaultdict
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hydrotone.algorithms.simulate.plane_waves import FarSource, line_array, listen
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import keys_of
from hydrotone.stream.inputs.sources.base import Block
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.flow import Flow
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.stages.registry import BUILT_IN_KINDS
from tests.seas import RATE, add_line, level_db, noise

PUBLIC = {name for name, kind in BUILT_IN_KINDS.items() if kind.public}
OF_BEAMS = {"beams", "sources", "source_demon"}


def run(blocks, rate=RATE, **given):
    source = SimpleNamespace(rate=rate, channels=blocks[0].samples.shape[1], blocks=lambda: blocks)
    kinds = defaultdict(list)
    for message in process(source, Settings(**{"band": (0, 250), "rtfm": False} | given), "run"):
        kinds[message.kind].append(message)
    return kinds


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    path = tmp_path_factory.mktemp("array") / "array.csv"
    path.write_text("x,y,z\n0,0,0\n2,0,0\n0,2,0\n")
    return path


@pytest.fixture(scope="module")
def every_lane(array):
    """Runs audio that wakes every stage, split at the given samples."""
    audio = np.random.default_rng(0).normal(0, 0.01, (8 * 16000, 3))
    audio += 0.01 * np.sin(2 * np.pi * 150 / 16000 * np.arange(len(audio)))[:, None]

    def split_at(cuts):
        parts = zip(np.split(audio.astype(np.float32), cuts), [0, *cuts], strict=True)
        return run([Block(part, index) for part, index in parts], 16000, rtfm=True, array=array)

    return split_at, split_at([])


def documented_keys(heading):
    sections = re.split(r"^#+ ", (Path(__file__).parents[2] / "docs/messages.md").read_text("utf-8"), flags=re.M)
    (section,) = (text for text in sections if heading in text.partition("\n")[0])
    return {key for cell in re.findall(r"^\| (`.*?) \|", section, re.M) for key in re.findall(r"`(\w+)`", cell)}


@pytest.mark.parametrize("kind", sorted(PUBLIC - {"status", "events", "passages"} - OF_BEAMS))
def test_messages_have_the_documented_keys(every_lane, kind):
    assert every_lane[1][kind]
    assert set(keys_of(BUILT_IN_KINDS[kind].body)) == documented_keys(f"`{kind}`")


def test_the_kinds_of_beams_have_the_documented_keys(tmp_path):
    np.savetxt(tmp_path / "line.csv", line_array(8), delimiter=",", header="x,y,z", comments="")
    audio = listen(line_array(8), [FarSource(20, noise_db=10)], RATE, 18)
    kinds = run([Block(audio, 0)], array=tmp_path / "line.csv", band=(0, 450))
    for kind in OF_BEAMS:
        assert set(vars(kinds[kind][-1].body)) - documented_keys("`demon`") <= documented_keys(f"`{kind}`")
    (source,) = kinds["sources"][-1].body.sources
    assert set(vars(source)) == documented_keys("A source")


def test_lines_and_events_are_as_documented(every_lane):
    (line,) = every_lane[1]["tonals"][-1].body.lines
    assert set(vars(line)) == documented_keys("A line")
    events = [message.body.event for message in every_lane[1]["events"]]
    assert [event for event in events if "vessel" not in event] == ["track_start", "track_end", "end"]
    assert set(events) <= documented_keys("`events`")


@settings(max_examples=4)
@given(cuts=st.lists(st.integers(0, 8 * 16000), min_size=1, max_size=30).map(sorted))
def test_any_split_into_blocks_gives_the_same_messages(every_lane, cuts):
    split_at, whole = every_lane
    split = split_at(cuts)
    for kind in PUBLIC | {"wave", "envelope", "beam", "health"}:
        np.testing.assert_equal(list(map(asdict, split[kind])), list(map(asdict, whole[kind])))
    np.testing.assert_equal(*(np.hstack([tap.body.samples for tap in each["band"]]) for each in (split, whole)))


def joined(taps):
    """One tap that holds them all."""
    samples = np.concatenate([tap.body.samples for tap in taps], axis=int(taps[0].kind == "band"))
    return replace(taps[0], end_s=taps[-1].end_s, body=replace(taps[0].body, samples=samples))


def test_a_tap_may_hold_many_strides_and_one_kind_may_run_ahead(every_lane, array):
    whole, made = every_lane[1], defaultdict(list)
    taps = [
        joined(list(part))
        for kind in ("envelope", "wave", "band")
        for _, part in groupby(whole[kind], key=lambda tap: tap.start_s // 3)
    ]
    for message in Flow(Graph(Settings(band=(0, 250), array=array)).steps).through([*taps, *whole["end"]]):
        made[message.kind].append(message)
    for kind in PUBLIC - {"levels"}:
        np.testing.assert_equal(*([asdict(message.body) for message in each[kind]] for each in (made, whole)))
        assert [message.end_s for message in made[kind]] == pytest.approx([message.end_s for message in whole[kind]])


def test_no_tap_is_made_that_nothing_takes():
    blocks = [Block(np.zeros((16000, 1), np.float32), 0)]
    assert not {"wave", "envelope"} & set(run(blocks, 16000, demon=False))
    assert {"wave", "envelope"} <= set(run(blocks, 16000, record_audio=True))


@pytest.mark.parametrize("rate", [400, 3276.8, 44100])
def test_the_first_and_the_last_window_are_analysed(rate):
    kinds = run([Block(np.zeros((round(2.5 * rate), 1), np.float32), 0, utc=1e9)], rate, band=None)
    for kind in ("sbl", "fft", "tonals"):
        np.testing.assert_allclose([message.end_s for message in kinds[kind]], np.arange(10, 51) * 0.05)
        assert kinds[kind][0].start_s == 0
        assert kinds[kind][-1].utc == pytest.approx(1e9 + 2.5, abs=1e-6)


def test_spectra_show_a_line_at_its_level_and_the_noise_at_the_floor():
    kinds = run([Block(add_line(noise(12, 4), 100, 30), 0)])
    for kind, bandwidth_hz in [("sbl", 2), ("fft", 3), ("lofar", 1.5 / 8)]:
        body = kinds[kind][-1].body
        assert body.first_hz + body.step_hz * body.level_db.argmax() == 100
        assert body.first_hz + body.step_hz * (len(body.level_db) - 1) == 250
        assert body.level_db.max() == pytest.approx(level_db(30), abs=0.4)
        assert np.median(body.floor_db) == pytest.approx(level_db(10 * np.log10(bandwidth_hz)), abs=0.5)
    assert kinds["tonals"][-1].body.broadband_db == pytest.approx(level_db(10 * np.log10(250)), abs=0.5)


def test_no_window_spans_a_gap_but_the_track_does():
    audio = add_line(noise(14), 100, 25)
    kinds = run([Block(audio[:6000], 0), Block(audio[8020:], 8020)])
    assert [(m.start_s, m.end_s) for m in kinds["events"] if m.body.event == "gap"] == [(6.0, 8.05)]
    assert all(message.end_s <= 6 or message.start_s >= 8.05 for message in kinds["tonals"])
    assert [line.track for line in kinds["tonals"][-1].body.lines] == [1]


def test_a_restarted_stage_does_not_reuse_track_numbers():
    taps = run([Block(add_line(noise(8), 100, 25), 0)])["band"]
    flow = Flow(Graph(Settings()).nodes["tonals"])
    later = [tap for tap in taps if tap.start_s >= 4]
    flow.resume({}, later[0].start_s)
    last = [message for message in flow.through(later) if message.kind == "tonals"][-1]
    assert last.body.lines[0].track > 80


def test_bad_channels_are_flagged_and_spoil_nothing():
    audio = add_line(noise(10, 8), 100, 18)
    audio[:, 1] = 0.01
    audio[:, 2] += 100 * noise(10, seed=1)[:, 0]
    audio[:, 3] = np.clip(1000 * audio[:, 3], -1, 1)
    audio[::7, 4] = np.nan
    kinds = run([Block(audio, 0)])
    flags = [channel.flag for channel in kinds["health"][-1].body.channels]
    assert flags == [None, "dead", "noisy", "clipped", "invalid", None, None, None]
    (line,) = kinds["tonals"][-1].body.lines
    assert line.level_db == pytest.approx(level_db(18), abs=1)
    assert kinds["tonals"][0].body.broadband_db == pytest.approx(level_db(10 * np.log10(250)), abs=1.5)


def test_two_hydrophones_on_an_eight_channel_card_are_not_called_noisy():
    audio = 1e-2 * noise(8, 8, seed=1)
    audio[:, :2] += add_line(noise(8, 2, lambda hz: 1e3 / (1 + hz / 10) ** 2), 100, 35)
    kinds = run([Block(audio, 0)])
    assert [channel.flag for channel in kinds["health"][-1].body.channels] == [None] * 2 + ["dead"] * 6
    assert kinds["tonals"][-1].body.lines[0].level_db == pytest.approx(level_db(35), abs=1)


@pytest.mark.parametrize(
    ("rate", "given", "cause"),
    [
        (1000, {"band": (0, 600)}, "Nyquist.*500 Hz"),
        (1000, {"band": (100, 100.5)}, "too narrow"),
        (1000, {"channels": "1-3"}, "channel 3.*has 2"),
        (10, {}, "--rate"),
        (1e6, {"band": (0, 5e5)}, "GB"),
    ],
)
def test_settings_that_do_not_suit_the_input_are_refused(rate, given, cause):
    with pytest.raises(UserError, match=cause):
        run([Block(np.zeros((10, 2)), 0)], rate, **given)


def test_lofar_starts_afresh_after_a_dropout():
    audio = noise(30)
    audio[12_000:15_000] = 0
    ends = [message.end_s for message in run([Block(audio, 0)])["lofar"]]
    assert ends == [*range(2, 13), *range(17, 31)]
