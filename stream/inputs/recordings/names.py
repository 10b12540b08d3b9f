"""Dates and times in one file's name."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from hydrotone.stream.inputs.recordings.zones import ABBREVIATIONS, AMBIGUOUS, named_zone
from hydrotone.stream.settings.name_pattern import MONTHS

# WEST and WET are more often a site than a zone.
_ZONE_WORDS = "|".join(sorted({*ABBREVIATIONS, *AMBIGUOUS} - {"WEST", "WET"}))
_NO_UNIT = r"(?!k|hz|db|ch|bit|[cm]?m(?![a-z])|m?s(?![a-z]))"  # as in -10dB or .96kHz
_NO_POSITION = r"(?!\d|\.\d|[_\ ]?[+-]\d)"  # what follows shows a latitude
_UTC = r"(?:UTC|GMT)(?:[_\ ]?[+-][01]?\d(?:[:_.]?(?:[03]0|45)|\.7?5)?(?!\d|\.\d+[+-])h?)?(?![a-z])"
_OFFSET = rf"[+-](?:0\d|1[0-4])[:_-]?(?:[03]0|45)(?!\d|\.\d|[+-]\d\d\d){_NO_UNIT}"
# After a bare minus, a number may be an offset or a counter. Only the other names can tell.
_ZONE = rf"""(?P<z>Z(?![a-z])|[-_.\ ()\[\]]{{0,3}}(?:{_UTC}|(?:Z|{_ZONE_WORDS})(?![a-z\d]))
    |[_\ ()\[\]]{{1,3}}{_OFFSET}|(?!-\d{{4}}){_OFFSET}|[+-][01]\d\.[03]0{_NO_POSITION}{_NO_UNIT}
    |\+(?:[01]?\d|[01]\d:?[0-5]\d)(?![\d.]){_NO_UNIT}|[_\ ]?[(\[][+-][01]?\d(?=[)\]]))
    |(?P<number>-\d{{1,4}}(?![\d.:])|[_\ ][+-]\d\d?{_NO_POSITION}){_NO_UNIT}"""
_HALF_DAY = r"(?:[-_\s]?(?P<half>[AP])(?:M|\.M\.?)(?![a-z\d]))?"
# Digits on either side, or separators that change within the date or the time, betray a serial number.
_DATE = r"(?P<dash>[-_.]?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_HOUR = r"(?P<H>\d\d|(?<!\d)\d(?=(?:[-.:]\d\d){2}.?[AP]\.?M))"
# Eight hexadecimal digits after the time are no fraction, but an AudioMoth's old name.
_FRACTION = r"""(?:[.,]|[-_](?=(?:\d{3}){1,2}Z(?![a-z]))|_(?=\d{3}(?:$|[+-]\d{4}|.?UTC))
    |(?=\d{3}(?:Z|$|[+-]\d{4})))(?!(?=\d*[a-f])[\da-f]{8}(?![a-z\d]))(?P<f>\d{1,9})(?!k|hz|db|ch|bit)"""
_TIME = rf"""{_HOUR}(?:(?P<colon>[-_.:]?)(?P<M>\d\d)(?P=colon)|h(?P<M2>\d\d)m)(?P<S>\d\d)(?:s(?![a-z]))?
    (?:{_FRACTION})?(?!\d){_HALF_DAY}(?:{_ZONE})?"""
_MINUTE = rf"(?P<H>\d\d)[-.:h]?(?P<M>\d\d)(?![-_.:]?\d){_HALF_DAY}(?:{_ZONE})?"
_BETWEEN = r"(?:[-_.T\ $]{1,3}|\ at\ )"


def _form(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE)


YEAR_FIRST = _form(rf"(?<!\d)(?P<Y>(?:19|20)\d\d){_DATE}{_BETWEEN}?{_TIME}")
SOUNDTRAP = _form(rf"(?:(?<=\d{{4}}[._])|(?<=\d{{3}}\.))(?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d)(?=\d{{6}}(?!\d)){_TIME}")
# Twelve digits that begin with 19 or 20 may as well be a whole year and no seconds.
SHORT_YEAR = _form(rf"(?<!\d)(?!(?:19|20)\d{{10}})(?P<y>\d\d){_DATE}(?:{_BETWEEN}|(?=\d{{6}}(?!\d))){_TIME}")
TO_THE_MINUTE = _form(rf"(?<!\d)(?:(?P<Y>(?:19|20)\d\d)|(?P<y>\d\d)){_DATE}{_BETWEEN}{_MINUTE}")
DAY_FIRST, MONTH_FIRST = (
    (
        _form(rf"(?<!\d)(?P<{a}>\d\d)(?P<dash>[-_.]?)(?P<{b}>\d\d)(?P=dash)(?P<Y>(?:19|20)\d\d){_BETWEEN}{_TIME}"),
        _form(rf"(?<!\d)(?P<H>\d\d)(?P<M>\d\d)[-_](?P<{a}>\d\d)(?P<{b}>\d\d)(?P<Y>(?:19|20)\d\d)(?!\d)"),
    )
    for a, b in ("dm", "md")
)
_DISTANT_UTC = _form(rf"(?<![a-z]){_UTC}")
# An offset with no sure sign or size, as in UTC8 or PST8PDT.
_UNCLEAR_UTC = _form(
    r"(?<![a-z])(?:UTC|GMT)(?:(?:0?[1-9]|1[0-4])(?:[03]0|45)?(?!\d)|(?-i:[-_ ][mp])\d\d?(?!\d)|[+-]\d\d?p\d+)"
    r"|[ECMP]ST\d[ECMP]DT"
)
_DISTANT_ABBREVIATION = _form(rf"(?<![a-z])(?:{_ZONE_WORDS})(?![a-z\d])")
_SPELT_SIGN = _form(r"(?<=UTC|GMT)(?:[-_ ]?(?:minus|(?P<plus>plus))[-_ ]?|m|(?P<p>p))(?=\d)")


class Stamp(NamedTuple):
    moment: datetime  # without a zone unless the name has one for certain
    text: str  # the part of the name that gave it
    doubt: str = ""  # a number with a sign that follows the time, and may be its zone
    unclear: str = ""  # why the zone is unknown, where the name seems to state one
    half: str = ""  # A or P, where AM or PM follows


def find_stamps(name: str, *forms: re.Pattern[str]) -> list[Stamp]:
    """Each valid date and time in a name, in the first of the forms that finds any."""
    for form in forms or (YEAR_FIRST, SOUNDTRAP):
        if stamps := [stamp for match in form.finditer(name) if (stamp := _stamp(match))]:
            return stamps
    return []


def has_time(name: str) -> bool:
    return bool(find_stamps(name, YEAR_FIRST, SOUNDTRAP, SHORT_YEAR))


def with_plain_signs(name: str) -> str:
    """`UTCm8`, `UTC_minus_8` and a typographer's minus all become `UTC-8`."""
    return _SPELT_SIGN.sub(lambda sign: "+" if sign.lastgroup else "-", name.replace("\N{MINUS SIGN}", "-"))


def with_distant_zone(stamp: Stamp, name: str) -> Stamp:
    """A zone that says UTC or GMT counts wherever it stands, as in `20240601_053000_site (UTC+2)`."""
    zone = stamp.moment.tzinfo
    if (not zone or stamp.text.upper().endswith(("UTC", "GMT"))) and (found := _UNCLEAR_UTC.search(name)):
        unclear = f"is in {found[0]}, which is no clear offset"
        return stamp._replace(moment=stamp.moment.replace(tzinfo=None), unclear=unclear)
    if not zone and (found := _DISTANT_UTC.search(name)):
        zone = named_zone(_tidy_zone(found[0]))
        return stamp._replace(moment=stamp.moment.replace(tzinfo=zone), doubt="", unclear="")
    return stamp


def possible_zone(name: str) -> str | None:
    """A zone's abbreviation anywhere in a name. Apart from the time, it may as well name a site."""
    found = _DISTANT_ABBREVIATION.search(name)
    return found[0] if found else None


def _stamp(match: re.Match[str]) -> Stamp | None:
    text = {code: value for code, value in match.groupdict().items() if value}
    if not (moment := _moment(text)):
        return None
    number, unclear = text.get("number", ""), ""
    if "z" in text:
        word = _tidy_zone(text["z"])
        moment = moment.replace(tzinfo=named_zone(word))
        unclear = "" if moment.tzinfo else f"is in {word}, which stands for several zones"
    return Stamp(moment, match[0].removesuffix(number), number.lstrip("_ "), unclear, text.get("half", "").upper())


def _tidy_zone(text: str) -> str:
    """Without what leads up to it, and with a colon between hours and minutes."""
    text = re.sub(r"^[-_. ()\[\]]*(?=[+A-Z]|-\d)|(?<=[A-Z])_|(?<=\d)H", "", text.upper())
    text = re.sub(r"\.7?5$", lambda hours: f":{60 * float(hours[0]):.0f}", text)
    return re.sub(r"(?<=\d)[-_.]", ":", text)


def _moment(text: Mapping[str, str]) -> datetime | None:
    fraction = float("0." + text.get("f", "0"))
    if "s" in text:
        return datetime.fromtimestamp(int(text["s"]) + fraction, UTC)
    short_year = int(text.get("y", "0"))
    year = int(text.get("Y", short_year + (1900 if short_year >= 70 else 2000)))
    month = MONTHS.index(text["b"].lower()) + 1 if "b" in text else int(text.get("m", 1))
    day_of_year, hour, second = int(text.get("j", 1)), int(text.get("H", 0)), int(text.get("S", 0))
    minute = int(text.get("M", text.get("M2", "0")))
    # Some recorders write 60 seconds, and 24:00:00.
    is_time = second <= 60 and minute < 60 and (hour < 24 or (hour, minute, second) == (24, 0, 0))
    if not is_time or not 1 <= day_of_year <= 366 or not 1900 <= year < 2100:
        return None
    try:
        day = datetime(year, month, int(text.get("d", 1)))  # noqa: DTZ001 (the zone comes later)
    except ValueError:
        return None
    return day + timedelta(day_of_year - 1, 3600 * hour + 60 * minute + second + fraction)


def natural_order(text: str) -> list[str | int]:
    """A sort key that puts rec2 before rec10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]+)", text.lower()))]
