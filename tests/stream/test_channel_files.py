"""An array that is stored as one file a channel."""

import numpy as np
import pytest

from tests.recordings import (
    audio_of,
    dated,
    noise,
    opened,
    stretches_s,
    write,
)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("AMAR173.{channel}.20240601T12000{second}Z.wav", {}),
        ("20240601_12000{second}_ch{channel}.wav", {}),
        ("hydrophone {channel}/20240601_12000{second}.wav", {}),
        ("take{second}_Chan{channel}.wav", {}),
        ("h{channel}_20240601_12000{second}.wav", {"join": "channels"}),
        ("{channel}/20240601_12000{second}.wav", {"array": "array.csv"}),
    ],
)
def test_an_array_stored_as_one_file_a_channel(tmp_path, name, settings):
    audio = noise(6000, 11)
    for channel in range(11):
        for second in (0, 3):
            part = audio[1000 * second :, [channel]][: 3230 if channel == 0 else 3000]
            write(tmp_path / name.format(channel=channel + 1, second=second), part)
    source = opened(tmp_path, **settings)
    np.testing.assert_array_equal(audio_of(source), audio)
    assert stretches_s(source) == [(0, 6)]


def test_undated_files_are_channels_on_request(tmp_path):
    audio = noise(100, 2)
    write(tmp_path / "bow.wav", audio[:, :1])
    write(tmp_path / "stern.wav", audio[:, 1:])
    np.testing.assert_array_equal(audio_of(opened(tmp_path, join="channels")), audio)


def test_channels_keep_their_places_when_a_file_is_missing_or_short(tmp_path):
    audio = noise(10_000, 3)
    for channel, second, samples in [(0, 0, 5000), (1, 0, 5000), (2, 0, 5000), (1, 5, 2500), (2, 5, 5000)]:
        write(tmp_path / dated(second, prefix=f"ch{channel}_"), audio[1000 * second :, [channel]][:samples])
    audio[5000:, 0] = audio[7500:, 1] = 0
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), audio)
    np.testing.assert_array_equal(audio_of(source.cut(8000, 9000)), audio[8000:9000])
    assert len(source.warnings) == 2


def test_a_channel_whose_only_file_is_corrupt_keeps_its_place(tmp_path):
    audio = noise(100, 3) * [1, 0, 1]
    for channel in range(3):
        write(tmp_path / f"ch{channel}.wav", audio[:, [channel]])
    (tmp_path / "ch1.wav").write_bytes(b"junk")
    np.testing.assert_array_equal(audio_of(opened(tmp_path)), audio)


def test_a_video_of_a_hydrophone_is_no_channel(tmp_path):
    for name in ("ch1.wav", "ch2.wav"):
        write(tmp_path / name, noise(100))
    (tmp_path / "lowering hydrophone 2.mp4").write_bytes(b"x")
    assert opened(tmp_path).channels == 2
