import io
import os
import threading

import numpy as np
import pytest
import soundfile

from hydrotone.stream.inputs.sources.pipe import PipeSource
from hydrotone.stream.settings import Settings
from tests.recordings import RATE, audio_of, chunk, int16_bytes, noise, wav_bytes

AUDIO = noise(3001)
DATA = int16_bytes(AUDIO)


def read(data):
    """The samples and the report."""
    reader, writer = os.pipe()

    def write():
        with open(writer, "wb", buffering=0) as pipe:  # noqa: PTH123 (a descriptor)
            for start in range(0, len(data), 333):
                pipe.write(data[start : start + 333])

    feeder = threading.Thread(target=write)
    feeder.start()
    source = PipeSource(Settings(), reader)
    samples = audio_of(source)
    with open(reader, "rb") as rest:  # noqa: PTH123 (a descriptor)
        rest.read()  # or the feeder may wait on a full pipe
    feeder.join()
    return samples, source.report


@pytest.mark.parametrize(("size", "words"), [(1000, "states 500 samples, but 3001"), (9000, "ended early")])
def test_a_wrong_length_loses_nothing_and_is_reported(size, words):
    samples, report = read(wav_bytes(DATA, size=size))
    np.testing.assert_array_equal(samples, AUDIO)
    assert words in report.warnings[0]


@pytest.mark.parametrize("after", [b"", chunk(b"wamd", b"abc") + chunk(b"_PMX", bytes(50)), b"TAG" + bytes(125)])
def test_metadata_is_not_audio(after):
    samples, report = read(wav_bytes(DATA, before=chunk(b"JUNK", bytes(70_001)), after=after))
    np.testing.assert_array_equal(samples, AUDIO)
    assert not report.warnings


def test_files_that_are_piped_one_after_another_are_joined_while_they_are_alike():
    first = wav_bytes(DATA, after=chunk(b"LIST", b"odd"))
    samples, report = read(first + wav_bytes(DATA) + wav_bytes(DATA, rate=2000))
    np.testing.assert_array_equal(samples, np.tile(AUDIO, (2, 1)))
    assert report.incomplete
    assert "another rate" in report.warnings[0]


@pytest.mark.parametrize(("subtype", "endian"), [("ULAW", "FILE"), ("ALAW", "FILE"), ("PCM_24", "BIG")])
def test_rarer_encodings_agree_with_libsndfile(subtype, endian):
    file = io.BytesIO()
    soundfile.write(file, AUDIO, RATE, subtype, endian, "WAV")
    np.testing.assert_array_equal(read(file.getvalue())[0][:, 0], soundfile.read(io.BytesIO(file.getvalue()))[0])
