import time

import pytest

from hydrotone.stream.core.errors import UserError
from tests.recordings import noise, opened, start_of, stretches_s, write

AUDIO = noise(3000)
LOG = '<ST><PROC_EVENT ID="3"><WavFileHandler SamplingStartTimeUTC="{}" /></PROC_EVENT></ST>'


@pytest.fixture(autouse=True)
def machine_far_from_utc():
    read_zone = getattr(time, "tzset", lambda: None)  # Windows keeps its own
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "NZST-12")
        read_zone()
        yield
    read_zone()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("67416073.210610033655.wav", "2021-06-10T03:36:55"),
        ("20190101.210610033655.wav", "2021-06-10T03:36:55"),
        ("20251219_000000.WAV", "2025-12-19T00:00:00"),
        ("5EC5A158.WAV", "2020-05-20T21:30:00"),
        ("RBW_6661_20240601_053114.wav", "2024-06-01T05:31:14"),
        ("ICLISTENHF1353_20230731T235507.000Z.flac", "2023-07-31T23:55:07"),
        ("MARS_20220901_235016.wav", "2022-09-01T23:50:16"),
        ("AMAR173.4.20190920T163858Z.wav", "2019-09-20T16:38:58"),
        ("PAM_20240601_053114_250.wav", "2024-06-01T05:31:14.250000"),
        ("20240601T053114_04e9e50b1c2d_2.1dB_3.9V_ver2.00.wav", "2024-06-01T05:31:14"),
        ("NRS11_20191231_235960.flac", "2020-01-01T00:00:00"),
        ("channelA_2021-10-11_13-11-09.wav", "2021-10-11T13:11:09"),
        ("SN20190101_2021-06-10_03-36-55.wav", "2021-06-10T03:36:55"),
        ("20190101_20210610_033655.wav", "2021-06-10T03:36:55"),
        ("site_20201220115634Z_36dBgain.wav", "2020-12-20T11:56:34"),
        ("2024-06-01 05h31m14s.wav", "2024-06-01T05:31:14"),
        ("20240601T053114+0530.wav", "2024-06-01T00:01:14"),
        ("20240601T053114-0800.wav", "2024-06-01T13:31:14"),
        ("20240601_053114_UTC-7.wav", "2024-06-01T12:31:14"),
        ("20240601_053114-0001.wav", "2024-06-01T05:31:14"),
        ("a_20240601T053114Z_20240601T053117Z.wav", "2024-06-01T05:31:14"),
        ("Site_20220331T094900-0300_Rec.wav", "2022-03-31T12:49:00"),
        ("20220331_094900-0330 [+44.7-062.8].wav", "2022-03-31T13:19:00"),
        ("20220331T094900.250-04:00_a.wav", "2022-03-31T13:49:00.250000"),
        ("20220331_094900-07_a.wav", "2022-03-31T16:49:00"),
        ("20220331_094900+02.wav", "2022-03-31T07:49:00"),
        ("20220331_094900_+0100.wav", "2022-03-31T08:49:00"),
        ("20220331_094900_-0300.wav", "2022-03-31T12:49:00"),
        ("20220331_094900(+0545).wav", "2022-03-31T04:04:00"),
        ("20220331_094900 (UTC-3).wav", "2022-03-31T12:49:00"),
        ("[2022-03-31 09-49-00]-0300.wav", "2022-03-31T12:49:00"),
        ("20220331_094900[GMT+05_30].wav", "2022-03-31T04:19:00"),
        ("20220331_094900_pier_UTC+2.wav", "2022-03-31T07:49:00"),
        ("2022_03_31_09_49_00_PDT.wav", "2022-03-31T16:49:00"),
        ("PAM_20220331_094900_250+0100.wav", "2022-03-31T08:49:00.250000"),
        ("20220331_094900_-12.3000+78.9.wav", "2022-03-31T09:49:00"),
        ("20220331_094900_west.wav", "2022-03-31T09:49:00"),
        ("20220331_094900-2.wav", "2022-03-31T09:49:00"),
        ("Voice 2022-03-31 at 09.49.00 PM.wav", "2022-03-31T21:49:00"),
        ("2022-03-31 12.49.00 AM.wav", "2022-03-31T00:49:00"),
        ("20220331_240000.wav", "2022-04-01T00:00:00"),
        ("20220331_094900.6245789C.WAV", "2022-03-31T09:49:00"),
        ("WISPR_230504_191000.wav", "2023-05-04T19:10:00"),
        ("sg639_230504-191000.125.wav", "2023-05-04T19:10:00.125000"),
        ("SOCAL44N_110920_180000.d100.x.wav", "2011-09-20T18:00:00"),
        ("pier_20220331_0949.wav", "2022-03-31T09:49:00"),
        ("31-03-2022_09-49-00.wav", "2022-03-31T09:49:00"),
        ("S20220331T094900+1000_E20220331T095900+1000.wav", "2022-03-30T23:49:00"),
        ("20220331T094900-20220331T104900-0300.wav", "2022-03-31T12:49:00"),
        ("WISPR_220331_094900_to_220402_000000.wav", "2022-03-31T09:49:00"),
        ("20220331_094900_UTC+5.5.wav", "2022-03-31T04:19:00"),
        ("20220331_094900_GMT_-8h.wav", "2022-03-31T17:49:00"),
        ("20220331T094900\N{MINUS SIGN}0300.wav", "2022-03-31T12:49:00"),
        ("20220331_094900_+10.wav", "2022-03-30T23:49:00"),
        ("20220331_094900_-08.wav", "2022-03-31T17:49:00"),
        ("20220331_094900 (-8).wav", "2022-03-31T17:49:00"),
        ("2022-03-31T09.49.00-03.30.wav", "2022-03-31T13:19:00"),
        ("2022-03-31T09-49-00-250Z.wav", "2022-03-31T09:49:00.250000"),
        ("2022-03-31 9.49.00\N{NARROW NO-BREAK SPACE}PM.wav", "2022-03-31T21:49:00"),
        ("2022-03-31 09.49.00 p.m..wav", "2022-03-31T21:49:00"),
        ("20220331_094900_UTCm8.wav", "2022-03-31T17:49:00"),
        ("pier_utcp0530_20220331_094900.wav", "2022-03-31T04:19:00"),
        ("20220331_094900_GMT_minus_8.wav", "2022-03-31T17:49:00"),
        ("20220331_094900_UTCplus2_ch1.wav", "2022-03-31T07:49:00"),
        ("20220331_094900_UTC0.wav", "2022-03-31T09:49:00"),
        ("20220331_094900_UTC_M1.wav", "2022-03-31T09:49:00"),
        ("UTC20220331T094900.wav", "2022-03-31T09:49:00"),
        ("EST_20220331T094900Z.wav", "2022-03-31T09:49:00"),
        ("EST_20220331T094900-0300.wav", "2022-03-31T12:49:00"),
        ("20220331T094900Z_GMT8.wav", "2022-03-31T09:49:00"),
        ("test_20220331_094900_forest.wav", "2022-03-31T09:49:00"),
        ("pier.210610033655.wav", "2021-06-10T03:36:55"),
        ("pier_240624_050000.wav", "2024-06-24T05:00:00"),
        ("pier_990624_050000.wav", "1999-06-24T05:00:00"),
        ("04-03-2022_09-49-00.wav", None),
        ("20220331_094900-8_a.wav", None),
        ("220728_0001.wav", None),
        ("F000001.wav", None),
        ("67416073.wav", None),
        ("20241301_053114.wav", None),
    ],
)
def test_start_times_in_names(tmp_path, name, start):
    assert start_of(opened(write(tmp_path / name, AUDIO))) == start


@pytest.mark.parametrize("text", ["+12dB", "-10dB", "-10m", "-1000Hz", "-05s", ".96kHz", "_Z3", "_-11_+78", "_+4.5"])
def test_a_gain_a_depth_or_a_site_is_no_zone(tmp_path, text):
    assert start_of(opened(write(tmp_path / f"20240601_053000{text}.wav", AUDIO))) == "2024-06-01T05:30:00"


@pytest.mark.parametrize("zone", ["Z", "_Z", "-Z", "(Z)", "-utc", "_UTC", " (UTC)", "_GMT", "+0000", "_site_utc"])
def test_a_name_in_utc_outranks_the_timezone(tmp_path, zone):
    path = write(tmp_path / f"20240601_053000{zone}.wav", AUDIO)
    assert start_of(opened(path, timezone="-8")) == "2024-06-01T05:30:00"


@pytest.mark.parametrize(
    ("names", "start"),
    [
        (["20240601_050000-0299", "20240601_060000-0300"], "2024-06-01T05:00:00"),
        (["20240601_050000-03", "20240601_060000-04"], "2024-06-01T05:00:00"),
        (["20240309_050000-0800", "20240311_050000-0700"], "2024-03-09T13:00:00"),
        (["20240601_120000_AM", "20240601_130000_AM"], "2024-06-01T12:00:00"),
        (["06012024_050000", "06132024_050000"], "2024-06-01T05:00:00"),
        (["010624_050000", "020624_050000"], None),
        (["20240601_0011", "20240601_0012"], None),
        (["20240601_050000-10", "20240601_060000"], "2024-06-01T05:00:00"),
        (["060124_050000", "060224_050000"], None),
        (["20240601_0530", "20240701_0530"], "2024-06-01T05:30:00"),
        (["311224_230000", "010125_000000"], None),
        (["240601_230000", "240602_000000"], "2024-06-01T23:00:00"),
    ],
)
def test_the_whole_set_settles_what_a_name_leaves_open(tmp_path, names, start):
    for name in names:
        write(tmp_path / f"{name}.wav", AUDIO)
    assert start_of(opened(tmp_path)) == start


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("20240601_050000_CST", "is in CST, which stands for several zones"),
        ("20240601_050000_PST8PDT", "is in PST8PDT, which is no clear offset"),
        ("20240601_050000_UTC8", "is in UTC8, which is no clear offset"),
        ("20240601_050000_UTC_m8", "is in UTC_m8, which is no clear offset"),
        ("20240601_050000_UTCp5p5", "is in UTC+5p5, which is no clear offset"),
    ],
)
def test_an_unclear_zone_needs_the_offset(tmp_path, name, cause):
    write(tmp_path / f"{name}.wav", AUDIO)
    source = opened(tmp_path)
    assert start_of(source) is None
    assert f"{cause}: give --timezone" in source.warnings[0]
    assert start_of(opened(tmp_path, timezone="+8")) == "2024-05-31T21:00:00"


@pytest.mark.parametrize(("name", "word"), [("MST_{}", "MST"), ("est-{}", "est"), ("{}_pier_PDT", "PDT")])
def test_letters_that_may_name_a_site_or_a_zone_leave_the_files_dated_with_a_warning(tmp_path, name, word):
    for moment in ("20240601_050000", "20240601_060000"):
        write(tmp_path / f"{name.format(moment)}.wav", AUDIO)
    source = opened(tmp_path)
    assert (start_of(source), stretches_s(source)) == ("2024-06-01T05:00:00", [(0, 3), (3600, 3603)])
    [warning] = source.warnings
    assert f"{word} in the names is not taken for their zone: give --timezone" in warning
    source = opened(tmp_path, timezone="+8")
    assert (start_of(source), source.warnings) == ("2024-05-31T21:00:00", [])


@pytest.mark.parametrize("times", [("_050000", "_060000"), ("_0500", "_0600")])
@pytest.mark.parametrize("day", ["150624", "200624"])
def test_one_day_whose_short_year_may_be_first_or_last_needs_a_pattern(tmp_path, day, times):
    for time_of_day in times:
        write(tmp_path / f"pier_{day}{time_of_day}.wav", AUDIO)
    source = opened(tmp_path)
    assert start_of(source) is None
    assert f"of 20{day[:2]}-06-24 or of 2024-06-{day[:2]}: give --name-pattern" in source.warnings[0]
    assert start_of(opened(tmp_path, name_pattern="%d%m%y_%H%M*")) == f"2024-06-{day[:2]}T05:00:00"
    assert stretches_s(opened(tmp_path, start="2024-06-15T05:00")) == [(0, 3), (3600, 3603)]


@pytest.mark.parametrize(("stated", "warnings"), [("24/06/2015", 0), ("15/06/2024", 1)])
def test_a_header_settles_where_the_short_year_is(tmp_path, stated, warnings):
    comment = f"Recorded at 05:00:00 {stated} (UTC) by AudioMoth"
    source = opened(write(tmp_path / "150624_050000.wav", AUDIO, comment=comment))
    assert (start_of(source)[:4], len(source.warnings)) == (stated[-4:], warnings)


@pytest.mark.parametrize(
    "names",
    [("rec_240624_050000", "test"), ("240624_050000_1", "240624_050000_2"), ("20240601_0530_a", "20240601_0530_b")],
)
def test_short_forms_that_do_not_fit_together_stop_nothing(tmp_path, names):
    for name in names:
        write(tmp_path / f"{name}.wav", AUDIO)
    source = opened(tmp_path)
    assert (start_of(source), stretches_s(source)) == (None, [(0, 6)])
    assert "start times are not used" in source.warnings[0]


def test_names_at_half_past_midnight_and_half_past_noon_are_twelve_hours_apart(tmp_path):
    for name in ("20240601_123000.wav", "20240601_003000.wav"):
        write(tmp_path / name, AUDIO)
    assert stretches_s(opened(tmp_path)) == [(0, 3), (43200, 43203)]


def test_two_unrelated_times_in_a_name_need_a_pattern(tmp_path):
    write(tmp_path / "dep20240101_000000_rec20240601_053114.wav", AUDIO)
    with pytest.raises(UserError, match=r"ambiguous.*--name-pattern"):
        opened(tmp_path)
    assert start_of(opened(tmp_path, name_pattern="rec%Y%m%d_%H%M%S")) == "2024-06-01T05:31:14"


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("buoy(2)_010624-0531.wav", "%d%m%y-%H%M"),
        ("1996.01Jun24.x.0531.wav", "%d%b%y*%H%M.wav"),
        ("J2024153_0531.wav", "J%Y%j_%H%M"),
        ("1717219860.wav", "%s"),
        ("2024/06-01/0531.wav", "%Y/%m-%d/%H%M"),
    ],
)
def test_a_users_own_pattern(tmp_path, name, pattern):
    write(tmp_path / name, AUDIO)
    assert start_of(opened(tmp_path, name_pattern=pattern)) == "2024-06-01T05:31:00"


@pytest.mark.parametrize(
    ("timezone", "hour"), [("-8", "20:00"), ("UTC+05:30", "06:30"), (2, "10:00"), ("america/vancouver", "19:00")]
)
def test_timezone_applies_only_to_names_without_a_zone(tmp_path, timezone, hour):
    local, marked = (write(tmp_path / name, AUDIO) for name in ("20240601_120000.wav", "20240601T120000Z.wav"))
    assert start_of(opened(local, timezone=timezone)) == f"2024-06-01T{hour}:00"
    assert start_of(opened(marked, timezone=timezone)) == "2024-06-01T12:00:00"
    assert any("UTC is assumed" in line for line in opened(local).describe())


def test_a_local_time_that_happens_twice_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"ambiguous.*offset"):
        opened(write(tmp_path / "20241103_013000.wav", AUDIO), timezone="America/Vancouver")


def test_a_soundtrap_log_wins_and_lends_its_zone_to_a_file_without_one(tmp_path):
    for stamp in ("210610033655", "210610033755"):
        write(tmp_path / f"67416073.{stamp}.wav", AUDIO)
    (tmp_path / "67416073.210610033755.log.xml").write_text(LOG.format("2021-06-09T15:37:55"))
    source = opened(tmp_path)
    assert start_of(source) == "2021-06-09T15:36:55"
    assert stretches_s(source) == [(0, 3), (60, 63)]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("20251219_000000.WAV", "03:30:00"),
        ("20251219_000100.WAV", "03:31:00"),
        ("renamed.wav", "03:30:00"),
        ("EST_20251219_000100.WAV", "03:31:00"),
    ],
)
def test_an_audiomoth_comment_gives_the_zone(tmp_path, name, start):
    comment = "Recorded at 00:00:00 19/12/2025 (UTC-3:30) by AudioMoth 0123456789ABCDEF at medium gain."
    assert start_of(opened(write(tmp_path / name, AUDIO, comment=comment))) == f"2025-12-19T{start}"


@pytest.mark.parametrize(
    ("names", "second_s"), [(("a.wav", "b.wav"), 3), (("19700101_000000.wav", "19700101_000100.wav"), 60)]
)
def test_start_sets_the_first_sample_and_keeps_gaps(tmp_path, names, second_s):
    for name in names:
        write(tmp_path / name, AUDIO)
    source = opened(tmp_path, start="2024-06-01 5:30", timezone="+1")
    assert start_of(source) == "2024-06-01T04:30:00"
    blocks = list(source.blocks())
    assert blocks[2].utc - blocks[0].utc == pytest.approx(second_s)


@pytest.mark.parametrize(
    ("setting", "cure"),
    [
        ({"start": "01/06/2024 05:30"}, "year first"),
        ({"timezone": "Mars/Olympus"}, "offset from UTC"),
        ({"from": "1:75"}, "H:MM:SS"),
        ({"to": "-5"}, "seconds"),
        ({"name_pattern": "%H%M%S"}, "a year"),
        ({"name_pattern": "%Y%m%d%q"}, "%S"),
        ({"name_pattern": "%Y%m%d"}, "finds no date in a.wav"),
    ],
)
def test_times_that_cannot_be_understood(tmp_path, setting, cure):
    with pytest.raises(UserError, match=cure):
        opened(write(tmp_path / "a.wav", AUDIO), **setting)
