"""The start that each file's name gives. What one name leaves open, the names of the whole set may settle."""

import re
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.times import unix_time
from hydrotone.stream.inputs.recordings import names
from hydrotone.stream.inputs.recordings.audio_file import AudioFile
from hydrotone.stream.inputs.recordings.names import Stamp, find_stamps
from hydrotone.stream.inputs.recordings.recorders.audiomoth import hexadecimal_starts
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.recordings.zones import named_zone
from hydrotone.stream.settings.name_pattern import compile_pattern
from hydrotone.stream.settings.recordings import InputSettings

Found = list[list[Stamp]]  # for each file, the times in its name

_NOT_USED = "the time in the name {} is not used, as it {}: give {}"
_UP_TO = re.compile(r"[-_ .~]*(?:to|until|e|end|stop)?[-_ .~]*", re.IGNORECASE)  # between a start and an end
_LONGEST_FILE_S = 86_400  # that a start and an end are believed of, where the audio does not fill it
_OFFSET = re.compile(r"\+(?:0?\d|1[0-4])|-(?:0[3-9]|1[01]|(?:0\d|1[0-2])[03]0)")  # -01 and -02 are counters sooner
_LONG_YEAR = re.compile(r"(?:19|20)\d\d([-_.]?)\d\d\1\d\d(?!\d)")
# WISPRs and the Seagliders that carry them, HARPs, and the twelve digits of a SoundTrap's file that was renamed.
_YEAR_FIRST_RECORDER = re.compile(r"wispr|(?<![a-z])(?:sg\d{3}|harp(?![a-z]))|\.x\.\w+$|(?<!\d)\d{12}(?!\d)", re.I)


class Named(NamedTuple):
    stamp: Stamp | None
    series: str  # the name without its times: what one recorder's files share
    doubtful: bool  # whether its form is one that other numbers could mimic


def read_names(files: list[AudioFile], settings: InputSettings, report: InputReport) -> list[Named]:
    stems = [names.with_plain_signs(file.path.stem) for file in files]
    doubtful = False
    if settings.name_pattern:
        found = _by_pattern(files, settings.name_pattern)
    elif starts := hexadecimal_starts(stems):
        found = [[Stamp(start, stem)] for start, stem in zip(starts, stems, strict=True)]
    else:
        found = [find_stamps(stem) for stem in stems]
        if doubtful := not any(found):
            found = _by_doubtful_forms(files, stems, settings, report)
        else:
            found = [stamps or find_stamps(stem, names.SHORT_YEAR) for stamps, stem in zip(found, stems, strict=True)]
        found = [
            [names.with_distant_zone(each, stem) for each in stamps] for stamps, stem in zip(found, stems, strict=True)
        ]
        found = _settle_offsets(_settle_half_days(found), stems, settings, report)
        if not settings.timezone:
            found = _unless_zone_is_unclear(found, files, report)
    return [
        Named(_choose_start(file, stamps, settings), _series(stem, stamps), doubtful)
        for file, stem, stamps in zip(files, stems, found, strict=True)
    ]


def _series(stem: str, stamps: list[Stamp]) -> str:
    for stamp in stamps:
        stem = stem.replace(stamp.text, "")
    return stem


def _by_pattern(files: list[AudioFile], text: str) -> Found:
    pattern = compile_pattern(text)
    # A pattern with a slash takes in the folders too.
    paths = [file.path.as_posix() if "/" in text else file.path.name for file in files]
    found = [find_stamps(path, pattern) for path in paths]
    if not any(found):
        raise UserError(f"--name-pattern {text} finds no date in {paths[0]}: correct the pattern")
    return found


def _by_doubtful_forms(files: list[AudioFile], stems: list[str], settings: InputSettings, report: InputReport) -> Found:
    """The forms that a serial number or another order could mimic are tried last, and held to more."""
    day_first, month_first = (
        [find_stamps(stem, *forms) for stem in stems] for forms in (names.DAY_FIRST, names.MONTH_FIRST)
    )
    if all(day_first) or all(month_first):
        if all(day_first) and all(month_first) and _moments(day_first) != _moments(month_first):
            return _undated(stems, report, "does not show whether the day or the month comes first")
        return day_first if all(day_first) else month_first
    found = [find_stamps(stem, names.SHORT_YEAR) for stem in stems]
    if not any(found):
        found = [find_stamps(stem, names.TO_THE_MINUTE) for stem in stems]
        if not all(found) or _has_year_last(found) or not _are_minutes(found, files):
            return [[] for _ in stems]
    if _has_year_last(found):
        return _undated(stems, report, "seems to have the year last")
    if not settings.start and (days := _two_days(found, files)):  # --start needs only the times of day
        cure = "--name-pattern, with %y%m%d for the first or %d%m%y for the second"
        return _undated(stems, report, f"may be of {days[0]} or of {days[1]}", cure)
    return found


def _moments(found: Found) -> list[datetime]:
    return [stamps[0].moment.replace(tzinfo=None) for stamps in found if stamps]


def _undated(stems: list[str], report: InputReport, cause: str, cure: str = "--name-pattern") -> Found:
    report.warn(_NOT_USED.format(stems[0], cause, cure))
    return [[] for _ in stems]


def _short_dates(found: Found) -> set[date]:
    """Those whose year has two digits, as read with the year first."""
    firsts = (stamps[0] for stamps in found if stamps)
    return {stamp.moment.date() for stamp in firsts if not _LONG_YEAR.match(stamp.text)}


def _has_year_last(found: Found) -> bool:
    """Read with the year first, a set with a short year last has one day of the month and many years or months."""
    dates = _short_dates(found)
    if len(dates) < 2:
        return False
    days = {each.day for each in dates}
    spans_new_year = max(days) - min(days) == 1 and max(dates).year - min(dates).year > 10
    return len(days) == 1 or spans_new_year


def _two_days(found: Found, files: list[AudioFile]) -> tuple[date, date] | None:
    """The readings with the year first and last, if a set has one short date and nothing shows which is meant."""
    dates = _short_dates(found)
    if len(dates) != 1 or any(_YEAR_FIRST_RECORDER.search(file.path.name) for file in files):
        return None
    [first] = dates
    try:
        last = date(2000 + first.day, first.month, first.year % 100)
    except ValueError:
        return None
    clocks = filter(None, (file.header.clock for file in files))
    is_confirmed = any(abs((clock.moment.date() - first).days) <= 1 for clock in clocks)
    is_future = last > datetime.now(UTC).date() + timedelta(days=1)
    return None if first == last or is_confirmed or is_future else (first, last)


def _are_minutes(found: Found, files: list[AudioFile]) -> bool:
    """False where four digits after a date are a counter, or too coarse to place the files."""
    timed = sorted(zip(_moments(found), (file.seconds for file in files), strict=True))
    steps = (((later - moment).total_seconds(), seconds) for (moment, seconds), (later, _) in pairwise(timed))
    is_counter = timed[0][0].hour == 0 and 0 < timed[0][0].minute < 10 and len(timed) == 1
    return not is_counter and all(
        step_s == 0 or abs(step_s - seconds) <= 2 or step_s >= seconds + 60 for step_s, seconds in steps
    )


def _settle_half_days(found: Found) -> Found:
    """AM and PM count unless an hour shows that they are something else, such as an AudioMoth's initials."""
    marked = [stamp for stamps in found for stamp in stamps if stamp.half]
    if not marked or not all(1 <= stamp.moment.hour <= 12 for stamp in marked):
        return found

    def settled(stamp: Stamp) -> Stamp:
        hours = 12 * ((stamp.half == "P") - (stamp.moment.hour == 12)) if stamp.half else 0
        return stamp._replace(moment=stamp.moment + timedelta(hours=hours))

    return [list(map(settled, stamps)) for stamps in found]


def _unless_zone_is_unclear(found: Found, files: list[AudioFile], report: InputReport) -> Found:
    """A header that states a zone leaves no doubt. Letters that may name a site bring only a warning."""
    word = None
    for stamps, file in zip(found, files, strict=True):
        if file.header.clock and file.header.clock.moment.tzinfo:
            continue
        if cause := next((stamp.unclear for stamp in stamps if stamp.unclear), None):
            report.warn(_NOT_USED.format(file.path.stem, cause, "--timezone"))
            return [[] for _ in files]
        if stamps and not any(stamp.moment.tzinfo for stamp in stamps):
            word = word or names.possible_zone(file.path.stem)
    if word:
        report.warn(f"{word} in the names is not taken for their zone: give --timezone, as UTC if they are in UTC")
    return found


def _settle_offsets(found: Found, stems: list[str], settings: InputSettings, report: InputReport) -> Found:
    """A number with a sign is an offset if all such numbers could be, and no more than an hour apart."""
    doubts = {stamp.doubt for stamps in found for stamp in stamps if stamp.doubt}
    is_short = any(len(doubt) < 5 for doubt in doubts)
    if not doubts or (is_short and settings.timezone):  # only a number of four digits outranks that
        return found
    if is_short and not all(stamps[-1].doubt for stamps in found if stamps):  # a zone would be in every name
        return found
    if len(doubts) == 1 and re.fullmatch("-[3-9]", number := min(doubts)):
        return _undated(stems, report, f"may be in the zone {number}, or that is a number", "--timezone")
    if not all(map(_OFFSET.fullmatch, doubts)):
        return found
    hours = sorted(int(doubt[:3]) for doubt in doubts)
    if hours[-1] - hours[0] > (0 if is_short else 1):  # daylight saving may begin
        return found

    def settled(stamp: Stamp) -> Stamp:
        return Stamp(stamp.moment.replace(tzinfo=named_zone(stamp.doubt)), stamp.text + stamp.doubt)

    return [[settled(stamp) if stamp.doubt else stamp for stamp in stamps] for stamps in found]


def _choose_start(file: AudioFile, stamps: list[Stamp], settings: InputSettings) -> Stamp | None:
    """Two times are a start and an end if the audio fills the time between them, or they are written as a range."""
    if len(stamps) < 2:
        return stamps[0] if stamps else None
    zone = next(filter(None, (stamp.moment.tzinfo for stamp in stamps)), None)
    stamps = [stamp._replace(moment=stamp.moment.replace(tzinfo=stamp.moment.tzinfo or zone)) for stamp in stamps]
    times = [unix_time(stamp.moment, UTC) for stamp in stamps]
    apart_s = max(times) - min(times)
    between = names.with_plain_signs(file.path.name).partition(stamps[0].text)[2].partition(stamps[1].text)[0]
    is_range = len(stamps) == 2 and times[0] < times[1] and _UP_TO.fullmatch(between)
    is_marked = is_range and (between.strip("-_ .~") or apart_s <= _LONGEST_FILE_S)
    if apart_s == 0 or abs(apart_s - file.seconds) <= 2 + file.seconds / 100 or is_marked:
        return stamps[times.index(min(times))]
    if settings.start or (file.header.clock and file.header.clock.firm):
        return None
    raise UserError(
        f"the name {file.path.name} is ambiguous, as it holds {len(stamps)} times: "
        "say which is the start with --name-pattern, or give --start"
    )
