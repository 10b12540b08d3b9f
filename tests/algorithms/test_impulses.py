import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrotone.algorithms.screening.impulses import ImpulseLimiter

RATE = 2000
TIME_S = np.arange(6 * RATE)[:, None] / RATE
NOISE = np.random.default_rng(0).standard_normal((len(TIME_S), 2))


def limited(audio, cuts=(), good=(True, True), first=0):
    limiter, blocks = ImpulseLimiter(RATE, 2, first), np.split(audio.astype(np.float32), cuts)
    return np.concatenate([limiter.push(block, np.array(good), block is blocks[-1]) for block in blocks])


def snapping(audio):
    audio = audio.copy()
    audio[RATE + 7 :: 2500] += 1000
    return audio


@pytest.mark.parametrize(
    "sound",
    [
        1000 * np.sin(2 * np.pi * 0.3 * TIME_S),
        1000 * np.sin(2 * np.pi * 20 * TIME_S) * np.sin(np.pi * np.clip(TIME_S - 3, 0, 1)) ** 2,
        1000 * np.sin(2 * np.pi * 440 * TIME_S) * np.clip(20 * (TIME_S - 3), 0, 1),
        sum(30 * np.cos(2 * np.pi * 5 * k * TIME_S) for k in range(1, 60)),
    ],
    ids=["swell", "whale", "tone that starts", "comb in phase"],
)
def test_sounds_that_are_no_impulses_pass(sound):
    audio = NOISE + sound
    assert np.std(limited(audio) - audio) < 0.002 * np.std(audio)


def test_snaps_go_and_a_loud_tone_under_them_stays():
    tone = 30 * np.sin(2 * np.pi * 100 * TIME_S)
    assert np.std(snapping(NOISE)) > 15
    assert np.std(limited(snapping(NOISE + tone)) - tone) < 2.5


def test_a_flagged_channel_s_snaps_leave_the_other_alone():
    audio = np.column_stack([NOISE[:, 0], snapping(NOISE)[:, 1]])
    np.testing.assert_array_equal(*(limited(each, good=(True, False))[:, 0] for each in (audio, NOISE)))


@given(st.lists(st.integers(0, len(TIME_S)), max_size=8).map(sorted), st.integers(0, 1000))
def test_any_split_gives_the_same_samples(cuts, first):
    np.testing.assert_array_equal(limited(snapping(NOISE), cuts, first=first), limited(snapping(NOISE), first=first))
