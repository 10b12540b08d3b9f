"""A real run on a feed that is not what its flags say."""

import json
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest

from hydrotone.tools.bench.parts.system import feeding, free_address, running
from tests.live import START_S, eventually, free_endpoint, listening, tone


@contextmanager
def run_on(audio, true_rate, folder, *options):
    endpoint, metrics = free_endpoint(), free_address()
    places = ["--publish", endpoint, "--metrics", metrics, "--out", folder, "--no-display", "--no-rtfm", "--no-demon"]
    with (
        feeding(audio, true_rate) as feed,
        listening(endpoint) as listener,
        running("run", feed, "--band", "0:300", *places, *options),
    ):
        yield listener, f"http://{metrics}/health"


@pytest.mark.parametrize(
    ("audio", "true_rate", "cure", "most_s"),
    [
        (tone(20, rate=48000), 48000, "--rate 48000", 11),
        (tone(20, 2, rate=44100), 44100, "--input-channels 2", 20),
        ((tone(20, 2, rate=44100) * 2**15).astype("<i2"), 44100, "--dtype int16", 0),
    ],
    ids=["rate", "stereo", "stereo int16"],
)
def test_it_stops_and_names_the_flag(tmp_path, audio, true_rate, cure, most_s):
    with run_on(audio, true_rate, tmp_path, "--rate", 44100) as (listener, health):
        listener.next(
            "status", lambda status: status["state"] == "stalled" and cure in str(status["warnings"]), START_S
        )
        with pytest.raises(urllib.error.HTTPError, match="503") as refusal:
            urllib.request.urlopen(health)
        assert cure in str(json.load(refusal.value))
    assert max((each["end_s"] for each in listener.of("tonals")), default=0) <= most_s


def test_a_fast_feed_can_say_so(tmp_path):
    with run_on(tone(30), 16000, tmp_path, "--rate", 8000, "--speed", 2) as (listener, _):
        listener.hears_tone(START_S)
        eventually(lambda: listener.of("tonals")[-1]["end_s"] > 19, START_S)
    assert not any(status["warnings"] for status in listener.of("status"))
