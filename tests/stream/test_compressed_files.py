"""Formats whose stated length cannot be trusted, and those that FFmpeg and libmseed decode."""

import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from hydrotone.stream.core.errors import UserError
from tests.recordings import (
    NOON,
    RATE,
    audio_of,
    dated,
    encode,
    noise,
    opened,
    start_of,
    stretches_s,
    write,
    write_miniseed,
)

AUDIO = noise(40_001, 2)
SWEEP = 0.3 * np.sin(np.arange(80_000) ** 1.2 / 20)[:, None]  # no shift of it looks like it


def state_length(path, samples):
    data = path.read_bytes()
    path.write_bytes(data[:22] + samples.to_bytes(4) + data[26:])


@pytest.mark.parametrize("stated", [0, 10_000, 80_002])
def test_a_flac_file_is_as_long_as_its_frames(tmp_path, stated):
    state_length(write(tmp_path / "a.flac", AUDIO, subtype="PCM_24"), stated)
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    np.testing.assert_array_equal(audio_of(source.cut(23_456, 40_000)), AUDIO[23_456:40_000])
    assert (bool(source.warnings), source.report.incomplete) == (bool(stated), False)


def test_flac_files_that_overstate_their_length_do_not_overlap(tmp_path):
    for start_s in (0, 10, 20):
        state_length(write(tmp_path / dated(start_s, suffix=".flac"), AUDIO[:10_000]), 30_000)
    assert stretches_s(opened(tmp_path)) == [(0, 30)]


def test_flac_segments_whose_frames_are_numbered_through_the_run(tmp_path):
    encode(tmp_path / "part%d.flac", AUDIO, "flac", container="segment", segment_time="2")
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    np.testing.assert_array_equal(audio_of(source.cut(20_000, 36_000)), AUDIO[20_000:36_000])


@pytest.mark.parametrize("kind", ["AIFF", "AU"])
def test_a_stale_length_in_other_uncompressed_formats(tmp_path, kind):
    with soundfile.SoundFile(tmp_path / f"a.{kind}", "w", RATE, 2) as file:
        file.write(AUDIO[:1000])
    with (tmp_path / f"a.{kind}").open("ab") as file:
        file.write((AUDIO[1000:] * 32768).astype(">i2").tobytes())
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    assert "states 1000 samples" in source.warnings[0]


@pytest.mark.parametrize(("name", "codec"), [("a.wv", "wavpack"), ("a.m4a", "alac")])
def test_lossless_formats_are_exact_from_any_point(tmp_path, name, codec):
    source = opened(encode(tmp_path / name, AUDIO, codec).parent)
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    np.testing.assert_array_equal(audio_of(source.cut(12_345, 33_000)), AUDIO[12_345:33_000])


@pytest.mark.parametrize(("name", "delay"), [("a.m4a", 0), ("a.aac", 1024), ("a.ts", 1024)])
def test_aac_keeps_its_timing_from_any_point(tmp_path, name, delay):
    source = opened(encode(tmp_path / name, SWEEP, "aac").parent)
    assert not source.warnings
    assert np.std(audio_of(source)[delay : delay + len(SWEEP)] - SWEEP) < 0.01
    assert np.std(audio_of(source.cut(50_000 + delay, 60_000 + delay)) - SWEEP[50_000:60_000]) < 0.01


@pytest.mark.parametrize("copies", [1, 2], ids=["no Xing header", "two files in one"])
def test_an_mp3_file_is_read_to_its_end(tmp_path, copies):
    audio = np.concatenate([noise(16_000) / 2, SWEEP / 100])  # the first frames are the largest
    data = write(tmp_path / "a.mp3", audio, 16_000, subtype="MPEG_LAYER_III", bitrate_mode="VARIABLE").read_bytes()
    (tmp_path / "a.mp3").write_bytes(data.replace(b"Xing", bytes(4)) if copies == 1 else 2 * data)
    source = opened(tmp_path)
    whole = audio_of(source)
    assert len(whole) / 16_000 == source.seconds == pytest.approx(6 * copies, abs=0.3)
    np.testing.assert_allclose(audio_of(source.cut(70_000, 80_000)), whole[70_000:80_000], atol=1e-5)


def test_an_mp3_file_that_states_its_length_is_the_same_from_any_point(tmp_path):
    source = opened(encode(tmp_path / "a.mp3", SWEEP / 100, "mp3", 16_000))
    whole = audio_of(source)
    for first in range(10_000, 80_000, 17_000):
        np.testing.assert_allclose(audio_of(source.cut(first, first + 999)), whole[first : first + 999], atol=1e-6)


@pytest.mark.parametrize("stated", [0, len(AUDIO)])
def test_a_hole_in_a_flac_file_moves_nothing_after_it(tmp_path, stated):
    state_length(path := write(tmp_path / "a.flac", AUDIO), stated)
    data = path.read_bytes()
    path.write_bytes(data[:50_000] + bytes(30_000) + data[80_000:])
    source = opened(path)
    audio = audio_of(source)
    np.testing.assert_array_equal(audio[np.r_[:4000, 25_000 : len(AUDIO)]], AUDIO[np.r_[:4000, 25_000 : len(AUDIO)]])
    np.testing.assert_array_equal(audio_of(source.cut(14_000, 16_000)), np.zeros((2000, 2)))
    assert source.report.incomplete


@pytest.mark.parametrize("folder", ["live", str(round(NOON.timestamp()))])
def test_a_missing_mpeg_ts_segment_is_a_gap(tmp_path, folder):
    encode(tmp_path / folder / "live%03d.ts", SWEEP, "aac", container="segment", segment_time="2")
    [(_, whole_s)] = stretches_s(opened(tmp_path))
    missing_s = opened(tmp_path / folder / "live001.ts").seconds
    (tmp_path / folder / "live001.ts").unlink()
    source = opened(tmp_path)
    (_, ended_s), (began_s, end_s) = stretches_s(source)
    assert (began_s - ended_s, end_s) == pytest.approx((missing_s, whole_s), abs=1e-3)
    assert start_of(source) == (None if folder == "live" else "2024-06-01T12:00:00")


def test_packets_lost_inside_a_transport_stream_are_a_gap(tmp_path):
    encode(tmp_path / "parts/%d.ts", SWEEP, "aac", container="segment", segment_time="2")
    (tmp_path / "a.ts").write_bytes(b"".join((tmp_path / f"parts/{number}.ts").read_bytes() for number in (0, 2)))
    np.testing.assert_allclose(stretches_s(opened(tmp_path / "a.ts")), [(0, 2), (4, 6)], atol=0.3)


def test_wavpack_that_breaks_off_is_not_cut_in_silence(tmp_path):
    path = encode(tmp_path / "a.wv", np.tile(AUDIO, (4, 1)), "wavpack")
    blocks = path.read_bytes().split(b"wvpk")
    path.write_bytes(b"wvpk".join(blocks[:2]) + bytes(4) + b"wvpk".join(blocks[2:]))
    assert opened(path).report.incomplete


def test_a_damaged_frame_costs_only_itself(tmp_path):
    path = encode(tmp_path / "a.wv", np.tile(AUDIO, (4, 1)), "wavpack")
    with av.open(str(path)) as media:
        middle = [packet.pos for packet in media.demux()][1] + 200
    data = path.read_bytes()
    path.write_bytes(data[:middle] + bytes(50) + data[middle + 50 :])
    source = opened(path)
    np.testing.assert_array_equal(audio_of(source)[-1000:], AUDIO[-1000:])
    assert source.report.incomplete


@pytest.mark.parametrize("name", ["a.m4a", "a.ts", "a.wv", "a.flac", "a.mp3", "a.mseed"])
def test_damage_anywhere_is_read_or_refused_and_never_crashes(tmp_path, name):
    codec = {"a.wv": "wavpack", "a.flac": "flac", "a.mp3": "mp3"}.get(name, "aac")
    path = tmp_path / name
    whole = (
        write_miniseed(path, ("HDH", 0, (AUDIO[:2000, 0] * 2**23).astype(np.int32)))
        if "seed" in name
        else encode(path, SWEEP[:9000], codec)
    ).read_bytes()
    places = st.integers(0, 100) | st.integers(0, len(whole) - 1)

    @settings(max_examples=30)
    @given(st.dictionaries(places, st.integers(0, 255), max_size=4), st.none() | places)
    def check(changes, length):
        path.write_bytes(bytes(changes.get(place, byte) for place, byte in enumerate(whole[:length])))
        try:
            source = opened(path)
        except UserError:
            return
        samples = sum(len(block.samples) for block in source.blocks())
        assert samples == round(source.seconds * source.rate) or source.report.incomplete

    check()


def test_the_decoders_are_imported_only_for_files_that_need_them(tmp_path):
    write(tmp_path / "a.wav", AUDIO)
    write(tmp_path / "b.flac", AUDIO)
    code = (
        "import sys; from hydrotone.stream.inputs.sources.files import FileSource, Settings;"
        "list(FileSource(Settings(source=sys.argv[1])).blocks()); print({'av', 'pymseed'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "set()\n"


def test_a_tag_that_is_not_utf_8_stops_nothing(tmp_path):
    path = encode(tmp_path / "a.m4a", AUDIO, "alac")
    data = path.read_bytes()
    assert b"Lavf" in data  # in the tag that names the encoder
    path.write_bytes(data.replace(b"Lavf", "Bodø".encode("latin-1")))
    np.testing.assert_array_equal(audio_of(opened(path)), AUDIO)
