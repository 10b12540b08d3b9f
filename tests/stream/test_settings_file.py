import pytest

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.loading import load_settings
from tests.systems import posix_only


@pytest.fixture
def load(tmp_path):
    def load_saved(content, **flags):
        path = tmp_path / "buoy.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(flags, path)

    return load_saved


@pytest.mark.parametrize(
    "content",
    [
        'band = "40:420"\nsound_speed = 1484\nrtfm = false\nfrom = "00:01:30"',
        '\ufeffBAND = [40, 420]\r\n\r\nSound-Speed = "1484"\r\nno-rtfm = true\r\nFrom = 00:01:30\r\n',
        '[Input]\n--from = "00:01:30"\n[analysis]\nband = "40-420"\nRTFM = "no"\n[analysis.array]\nsoundSpeed = 1484.0',
    ],
)
def test_settings_as_people_save_them(load, content):
    assert load(content) == Settings(band=(40, 420), sound_speed=1484, rtfm=False, from_="00:01:30")


def test_flags_win(load):
    settings = load("window = 2\nstride = 0.5", window="1")
    assert (settings.window, settings.stride) == (1, 0.5)


def test_relative_paths_start_beside_the_file(load, tmp_path):
    settings = load("source = 'data\\june'\narray = 'array.csv'\nout = '/srv/out'", calibration="cal.csv")
    assert settings.source == (str(tmp_path / "data/june"),)
    assert [str(path) for path in (settings.array, settings.out, settings.calibration)] == [
        str(tmp_path / "array.csv"),
        str(tmp_path / "/srv/out"),
        "cal.csv",
    ]


@pytest.mark.parametrize("source", ["device:USB Audio", "tcp://127.0.0.1:5000", "-", "demo"])
def test_other_sources_are_not_paths(load, source):
    assert load(f'source = ["{source}"]').source == (source,)


def test_a_setting_that_is_a_map_stays_one(load):
    assert load('[links]\nbus = "tcp://127.0.0.1:5571"').links == {"bus": "tcp://127.0.0.1:5571"}


def test_settings_survive_being_stored(load):
    settings = load("start = 2024-06-01T05:30:00Z\nfrom = 90\ntimezone = -8\nend-to-end-db = 176")
    assert load_settings(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("windw = 1", "'windw': did you mean 'window'"),
        ("window = 1\n[analysis]\nWindow = 2", "twice"),
        ("window = 0", "window = 0: .*0.02"),
        ("stride = 0.1\nwindow = 0,5", "line 2.*point for decimals"),
        ("band = 0:500", "line 1.*quotes"),
        ("name = “buoy”", "straight quotes"),
        ('array = "C:\\data\\array.csv"', "single quotes"),
        ('array = "new\\trial.csv"', "single quotes"),
        pytest.param("array = 'C:\\data\\array.csv'", "Windows path", marks=posix_only),
        ("out = ''", "empty"),
        ("window = 1".encode("utf-16"), "UTF-8"),
        pytest.param("band = " + "[" * 5000, "nested", id="deep"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_file_and_the_cause(load, content, cause):
    with pytest.raises(UserError, match=rf"buoy\.toml.*{cause}") as raised:
        load(content)
    assert "\n" not in str(raised.value)
