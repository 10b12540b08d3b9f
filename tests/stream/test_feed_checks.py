"""Feeds that are not what the flags say, and healthy ones that only look odd."""

import numpy as np
import pytest

from hydrotone.stream.inputs.samples import RAW_TYPES
from hydrotone.stream.inputs.sources.framing import Framing
from hydrotone.stream.inputs.sources.mismatch import PROBE_BYTES, wrong_pace, wrong_type
from hydrotone.stream.inputs.sources.pace import PaceWatch
from hydrotone.stream.inputs.sources.pcm import PcmDecoder

FRAME_S = 0.05
SENT_S = FRAME_S * np.arange(1, 600)


def random():
    return np.random.default_rng(0)


def refused_s(arrivals_s, rate=44100):
    """The times at which the feed stands refused."""
    watch, times = PaceWatch(rate), []
    for at in np.maximum.accumulate(arrivals_s):
        watch.add(FRAME_S * rate, 5000 + at)
        times += [at] * bool(watch.wrong_pace)
    return times


HEALTHY = {
    "jitter": SENT_S + random().exponential(0.2, len(SENT_S)),
    "swelling delay": SENT_S + 0.15 * np.sin(SENT_S / 3),
    "bursts": 2.5 * np.ceil(SENT_S / 2.5),
    "backlog at once": np.maximum(SENT_S - 15, 0),
    "backlog over 5 s": np.maximum(SENT_S - 10, SENT_S / 3),
    "stall, and a slow catching up": np.where(SENT_S < 5, SENT_S, np.maximum(SENT_S, 12 + (SENT_S - 5) / 1.5)),
    "outage": SENT_S + 3 * (SENT_S > 3),
    "outages": SENT_S + 0.4 * (SENT_S // 2),
    "sleeping script": SENT_S * 1.03,
    "sleeping script on a busy machine": np.cumsum(FRAME_S + random().exponential(0.05 * FRAME_S, len(SENT_S))),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_feed_is_never_refused(name):
    assert not refused_s(HEALTHY[name])


@pytest.mark.parametrize(
    ("true", "given"), [(48000, 44100), (44100, 48000), (2, 1), (1, 2), (48000, 4800), (8192, 8000)]
)
def test_a_wrong_pace_is_refused_within_8_s_and_stays_so(true, given):
    arrivals_s = np.arange(0, 20, FRAME_S * given / true)
    arrivals_s += random().exponential(0.01, len(arrivals_s)) + np.where(abs(arrivals_s - 12) < 1, 13 - arrivals_s, 0)
    times = refused_s(arrivals_s, given if given > 2 else 16000)
    assert times[0] < 8
    assert len(times) == np.sum(np.maximum.accumulate(arrivals_s) >= times[0])


def test_a_feed_that_rushes_unevenly_is_refused():
    assert refused_s(np.cumsum(np.repeat(random().uniform(0.001, 0.02, 20), 80)))[0] < 8


def test_a_change_of_rate_is_noticed_and_so_is_its_cure():
    times = refused_s(np.cumsum(np.repeat([1, 44.1 / 48, 1], 400)) * FRAME_S)
    assert 20 < times[0] < 30
    assert 38 < times[-1] < 45


@pytest.mark.parametrize(
    ("pace", "dtype", "cures"),
    [
        (1.087, "float32", ["--rate 48000"]),
        (2.003, "float32", ["--input-channels 2", "--dtype float64", "--rate 88200", "complex"]),
        (1.5, "int16", ["--dtype int24"]),
        (0.96 * 48 / 44.1, "float32", ["--rate 46100", "--rate 48000"]),
        (0.96 * 2, "float32", ["--input-channels 2", "--rate 88200", "complex"]),
    ],
)
def test_the_likely_flags_are_named(pace, dtype, cures):
    said = wrong_pace(pace, PcmDecoder(44100, 1, RAW_TYPES[dtype]))
    assert all(cure in said for cure in cures)
    assert ("--input-channels" in said) == (pace > 1.9)


@pytest.mark.parametrize("size", [0.0005, 0.005, 0.05, 0.3])
def test_integers_and_floats_are_told_apart(size):
    sound = np.clip(random().normal(0, size, PROBE_BYTES), -1, 0.999)
    probes = {"<i2": (sound * 2**15).astype("<i2"), "<i4": (sound * 2**31).astype("<i4"), "<f4": sound.astype("<f4")}
    for sent, samples in probes.items():
        for given in probes:
            fault = wrong_type(samples.tobytes()[:PROBE_BYTES], given)
            assert bool(fault) == (sent[1] != given[1])


@pytest.mark.parametrize("given", ["<f4", "<i2"])
@pytest.mark.parametrize("made_as", [np.float64, np.float32])
def test_numpys_default_type_is_named(given, made_as):
    doubles = random().normal(0, 0.1, PROBE_BYTES // 8).astype(made_as).astype("<f8").tobytes()
    assert "--dtype float64" in wrong_type(doubles, given)
    assert not wrong_type(doubles, "<f8")


def test_silence_a_broken_channel_and_unscaled_floats_are_no_wrong_type():
    sound = random().normal(0, 1, (PROBE_BYTES // 8, 2))
    for samples in (0 * sound, sound * [1, np.nan], sound * [0.1, 1e-40], 30000 * sound):
        assert not wrong_type(samples.astype("<f4").tobytes(), "<f4")


def rejoin(audio, frame_bytes, missed_bytes):
    framing, data = Framing(audio.shape[1], audio.dtype.str), audio.tobytes()
    middle = len(data) // 2
    for part in (data[:middle], data[middle + missed_bytes :]):
        framing.restart()
        taken = b"".join(framing.take(part[at : at + frame_bytes]) for at in range(0, len(part), frame_bytes))
    return framing, taken


@pytest.mark.parametrize("dtype", ["<f4", "<i2"])
@pytest.mark.parametrize(("frame_bytes", "missed_bytes"), [(1004, 0), (1004, 4), (1004, 8), (1001, 1), (1001, 7)])
def test_channels_keep_their_order_over_a_reconnection(dtype, frame_bytes, missed_bytes):
    tones = np.sin(np.arange(12000)[:, None] * [0.1, 0.2, 0.3])
    audio = (random().normal(0, 100, tones.shape) + 1000 * tones).astype(dtype)
    framing, taken = rejoin(audio, frame_bytes, missed_bytes)
    assert not framing.is_guessed
    assert len(taken) > 0.49 * audio.nbytes
    assert audio.tobytes().endswith(taken)


def test_like_channels_are_not_told_apart_and_whole_frames_need_no_telling():
    audio = random().normal(0, 1, (12000, 3)).astype("<f4")
    assert rejoin(audio, 1004, 4)[0].is_guessed
    framing, taken = rejoin(audio, 1200, 1200)
    assert not framing.is_guessed
    assert taken == audio[6100:].tobytes()
