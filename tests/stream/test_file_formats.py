import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.inputs.samples import decode
from tests.recordings import RATE, audio_of, chunk, int16_bytes, noise, opened, wav_bytes, write, write_sio

AUDIO = noise(4501, 3)
MONO = noise(3001)

FORMATS = [
    *[("WAV", subtype, "FILE") for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
    *[("WAV", subtype, "BIG") for subtype in ("PCM_16", "PCM_24", "FLOAT")],
    *[(kind, subtype, "FILE") for kind in ("WAVEX", "RF64", "W64", "AIFF") for subtype in ("PCM_24", "FLOAT")],
    *[(kind, "PCM_16", "FILE") for kind in ("FLAC", "AU", "CAF")],
    ("FLAC", "PCM_24", "FILE"),
]


def write_as(folder, kind, subtype="PCM_16", endian="FILE"):
    suffix = "wav" if kind == "WAVEX" else kind
    return write(folder / f"a.{suffix}", AUDIO, format=kind, subtype=subtype, endian=endian)


@pytest.mark.parametrize("layout", FORMATS, ids="-".join)
def test_every_format_gives_the_same_samples_from_any_point(tmp_path, layout):
    write_as(tmp_path, *layout)
    source = opened(tmp_path)
    assert (source.rate, source.channels, source.seconds, source.warnings) == (RATE, 3, 4.501, [])
    assert audio_of(source).dtype == np.float32
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    np.testing.assert_array_equal(audio_of(source.cut(1234, 4400)), AUDIO[1234:4400])


@pytest.mark.parametrize("subtype", ["PCM_U8", "ULAW", "ALAW"])
def test_eight_bit_encodings_agree_with_libsndfile(tmp_path, subtype):
    path = write_as(tmp_path, "WAV", subtype)
    np.testing.assert_array_equal(audio_of(opened(path)), soundfile.read(path)[0])


@pytest.mark.parametrize(("kind", "subtype"), [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS")])
def test_lossy_formats_read_in_blocks_as_they_do_whole(tmp_path, kind, subtype):
    path = write(tmp_path / f"a.{kind}", noise(40_000) / 2, 8000, subtype=subtype)
    np.testing.assert_allclose(audio_of(opened(path))[:, 0], soundfile.read(path)[0], atol=1e-6)


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("width", range(1, 9))
def test_integers_of_any_width_have_a_full_scale_of_one(width, order):
    top = 1 << 8 * width - 1
    values = [-top, -1, 0, 1, top // 3, top - 1]
    data = b"".join(value.to_bytes(width, order, signed=True) for value in values)
    samples = decode(data, f"{'<' if order == 'little' else '>'}i{width}")
    np.testing.assert_allclose(samples, [value / top for value in values], rtol=1e-7)


@pytest.mark.parametrize("size", [0, 1000, 10**9, 0xFFFFFFFF])
def test_a_wrong_data_size_loses_no_samples(tmp_path, size):
    (tmp_path / "a.wav").write_bytes(wav_bytes(int16_bytes(MONO), size=size))
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), MONO)
    assert "3001 are there" in source.warnings[0]


@pytest.mark.parametrize("after", [b"", chunk(b"LIST", b"INFO")])
def test_a_data_size_wrapped_past_4_gib(tmp_path, after):
    data = int16_bytes(MONO)
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(wav_bytes(b"", size=len(data)))
        file.seek(1 << 32, 1)  # a hole, which takes no disk
        file.write(data + after)
    source = opened(tmp_path)
    assert source.span == (0, (1 << 31) + len(MONO))
    np.testing.assert_array_equal(audio_of(source.cut(1 << 31, 1 << 40)), MONO)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "AU", "CAF"])
def test_a_file_whose_writer_was_killed(tmp_path, kind):
    with soundfile.SoundFile(tmp_path / "open", "w", RATE, 3, "PCM_16", format=kind) as file:
        file.write(AUDIO)
        (tmp_path / f"a.{kind}").write_bytes((tmp_path / "open").read_bytes())
    np.testing.assert_array_equal(audio_of(opened(tmp_path)), AUDIO)


@pytest.mark.parametrize("states_length", [True, False])
def test_a_flac_file_cut_short_gives_its_whole_frames(tmp_path, states_length):
    audio = noise(40960)
    data = bytearray(write(tmp_path / "a.flac", audio).read_bytes()[:-100])
    if not states_length:
        data[22:26] = bytes(4)
    (tmp_path / "a.flac").write_bytes(data)
    source = opened(tmp_path)
    read = audio_of(source)
    assert len(read) >= 36000
    np.testing.assert_array_equal(read, audio[: len(read)])
    assert source.report.incomplete


@pytest.mark.parametrize(
    "around",
    [
        {"before": chunk(b"LIST", b"INFOIART\3\0\0\0ab\0")},
        {"after": b"\0" + chunk(b"wamd", b"abc") + chunk(b"_PMX", bytes(50))},
        {"after": chunk(b"LIST", b"INFO")},
        {"after": b"\0TAG" + bytes(125)},
        {},
    ],
    ids=["list first", "unknown chunks last", "no pad byte", "id3 tag", "no pad byte at the end"],
)
def test_metadata_around_data_of_odd_size_is_not_audio(tmp_path, around):
    data = b"".join(int(value * 2**23).to_bytes(3, "little", signed=True) for value in MONO[:, 0])
    (tmp_path / "a.wav").write_bytes(wav_bytes(data, bits=24, **around))
    source = opened(tmp_path)
    np.testing.assert_array_equal(audio_of(source), MONO)
    assert not source.warnings


def test_the_format_may_follow_the_samples(tmp_path):
    data = wav_bytes(int16_bytes(MONO))
    (tmp_path / "a.wav").write_bytes(data[:12] + data[36:] + data[12:36])
    np.testing.assert_array_equal(audio_of(opened(tmp_path)), MONO)


@pytest.mark.parametrize("code", ["<i2", ">i2", "<f4", ">f4"])
def test_sio(tmp_path, code):
    source = opened(write_sio(tmp_path / "J131.sio", AUDIO, code), rate="3276.8")
    assert (source.rate, source.warnings) == (3276.8, [])
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    np.testing.assert_array_equal(audio_of(source.cut(77, 3000)), AUDIO[77:3000])


def test_an_sio_file_cut_short_gives_what_all_channels_have(tmp_path):
    path = write_sio(tmp_path / "a.sio", AUDIO, "<f4")
    path.write_bytes(path.read_bytes()[: 256 * (1 + 3 * 10 + 2)])
    source = opened(path, rate=RATE)
    np.testing.assert_array_equal(audio_of(source), AUDIO[:640])
    assert "640 are there" in source.warnings[0]


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (AUDIO, AUDIO),
        (np.asfortranarray(AUDIO), AUDIO),
        (AUDIO.T, AUDIO),
        (np.ascontiguousarray(AUDIO.T), AUDIO),
        ((AUDIO * 32768).astype(">i2"), AUDIO),
        (MONO[:, 0], MONO),
        (MONO.T, MONO),
    ],
)
def test_npy(tmp_path, saved, expected):
    np.save(tmp_path / "a.npy", saved)
    source = opened(tmp_path, rate=RATE)
    np.testing.assert_array_equal(audio_of(source), expected)
    assert any("channels by samples" in line for line in source.warnings) == (len(saved) == 3)


def test_raw_samples(tmp_path):
    (tmp_path / "a.raw").write_bytes(int16_bytes(AUDIO))
    source = opened(tmp_path, rate=RATE, dtype="int16", input_channels=3)
    np.testing.assert_array_equal(audio_of(source), AUDIO)
    assert "--input-channels" in opened(tmp_path, rate=RATE, dtype="int16", input_channels=2).warnings[0]


def test_rate_refines_a_header_but_does_not_overrule_it(tmp_path):
    path = write(tmp_path / "a.wav", MONO, rate=3277)
    assert opened(path, rate=3276.8).rate == 3276.8
    with pytest.raises(UserError, match="recorded at 3277 Hz, not 1000 Hz"):
        opened(path, rate=1000)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", wav_bytes(b""), "no samples"),
        ("a.wav", wav_bytes(b"")[:30], "cut short"),
        ("a.wav", wav_bytes(bytes(10), channels=0), "0 channels"),
        ("a.wav", wav_bytes(bytes(10), rate=0), "rate of 0"),
        ("a.wav", b"<html>not found</html>", "wrongly named"),
        ("a.flac", b"fLaC" + bytes(50), "cannot be decoded"),
        ("a.raw", bytes(100), "--dtype"),
        ("a.sud", bytes(100), "SoundTrap"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}: .*{cause}"):
        opened(tmp_path / name)


@pytest.mark.parametrize(
    ("saved", "rate", "cause"),
    [(MONO, None, "--rate"), (MONO + 0j, RATE, "complex"), (np.zeros((9, 9, 9)), RATE, "shape")],
)
def test_an_unusable_array_is_refused_with_its_cause(tmp_path, saved, rate, cause):
    np.save(tmp_path / "a.npy", saved)
    with pytest.raises(UserError, match=cause):
        opened(tmp_path, rate=rate)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "FLAC", "sio", "npy"])
def test_a_damaged_header_is_read_or_refused_and_never_crashes(tmp_path, kind):
    np.save(tmp_path / "a.npy", AUDIO)
    write_sio(tmp_path / "a.sio", AUDIO, "<i2")
    path = write_as(tmp_path, kind) if kind.isupper() else tmp_path / f"a.{kind}"
    whole = path.read_bytes()

    @settings(max_examples=40)
    @given(st.dictionaries(st.integers(4, 110), st.integers(0, 255), max_size=3), st.none() | st.integers(0, 300))
    def check(changes, length):
        path.write_bytes(bytes(changes.get(place, byte) for place, byte in enumerate(whole[:length])))
        try:
            source = opened(path, rate=RATE)
        except UserError:
            return
        assert all(block.samples.shape[1] == source.channels for block in source.blocks())

    check()
