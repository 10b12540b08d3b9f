"""Files that were joined with `cat` are never taken for the first of them alone."""

import numpy as np
import pytest

from hydrotone.stream.core.errors import UserError
from tests.recordings import audio_of, encode, noise, opened, write, write_sio

RATE = 8000
WRITERS = {
    "m4a": lambda path, audio: encode(path, audio, "aac"),
    "npy": np.save,
    "sio": lambda path, audio: write_sio(path, audio, "<f4"),
    "ogg": lambda path, audio: write(path, audio, RATE, subtype="VORBIS"),
    "adpcm.wav": lambda path, audio: write(path, audio, RATE, subtype="IMA_ADPCM"),
}


def joined(folder, suffix, *parts):
    path, data = folder / f"a.{suffix}", b""
    for part in parts:
        WRITERS.get(suffix, lambda *given: write(*given, RATE))(path, part)
        data += path.read_bytes()
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("lengths", [(40_000, 40_000), (40_000, 20_001), (20_001, 40_000)])
@pytest.mark.parametrize("suffix", ["flac", "w64", "aiff", "au", "caf", "m4a", "npy", "sio", "adpcm.wav"])
def test_it_is_refused_with_its_cause(tmp_path, suffix, lengths):
    with pytest.raises(UserError, match="several files joined"):
        opened(joined(tmp_path, suffix, *map(noise, lengths)), rate=RATE)


@pytest.mark.parametrize("suffix", ["wav", "rf64", "ogg"])
def test_the_first_is_read_and_the_rest_reported(tmp_path, suffix):
    source = opened(joined(tmp_path, suffix, noise(20_000) / 2, noise(30_000) / 2))
    assert (len(audio_of(source)), source.report.incomplete) == (20_000, True)
    assert "only the first" in source.warnings[0]


def test_flac_files_whose_size_does_not_betray_them_are_found_as_they_are_read(tmp_path):
    calm = noise(48_000) / 2048
    calm[:5000] *= 2048
    source = opened(joined(tmp_path, "flac", calm, calm))
    assert (len(audio_of(source)), source.report.incomplete) == (len(calm), True)
    assert "several files joined" in source.warnings[0]


def test_flac_files_of_different_rates(tmp_path):
    parts = [encode(tmp_path / "a.flac", noise(40_000), "flac", rate).read_bytes() for rate in (8000, 48_000)]
    (tmp_path / "a.flac").write_bytes(b"".join(parts))
    with pytest.raises(UserError, match="several files joined"):
        opened(tmp_path)
