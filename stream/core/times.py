"""Times and time zones as users type and read them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


@cache
def parse_zone(text: str | None) -> tzinfo:
    """A zone from an offset (`-8`, `UTC+05:30`) or a name (`Europe/Oslo`). None is UTC, never the machine's zone."""
    if text is None or text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC|GMT)? ?([+-]?)([01]?\d)(?::?([0-5]\d))?", text.upper()):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    for name in available_timezones() - {"localtime"}:
        if name.lower() == text.lower().replace(" ", "_"):
            return ZoneInfo(name)
    raise ValueError("write an offset from UTC, such as -08:00, or a name, such as America/Vancouver")


def parse_date(text: str) -> datetime:
    """An ISO 8601 date and time. Other orders are refused, since 01/02 has two readings."""
    tidied = re.sub(r"\s*(UTC|Z)$", "Z", text.strip().upper()).replace("/", "-")
    try:
        moment = datetime.fromisoformat(re.sub(r"[T _]+(\d):", r"T0\1:", tidied))
    except ValueError:
        raise ValueError("write a date and time with the year first, such as 2024-06-01T05:30:00") from None
    if not 1900 <= moment.year <= 2200:
        raise ValueError("give a year from 1900 to 2200")
    return moment


def parse_moment(text: str) -> float | datetime:
    """Seconds into a stream (`90`, `1:30`, `0:01:30`), or a date and time."""
    if clock := re.fullmatch(r"(?:(?:(\d{1,6}):)?(\d{1,6}):(?=[0-5]\d(?!\d)))?(\d{1,12}(?:\.\d*)?|\.\d+) ?s?", text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2] or 0) + float(clock[3])
    try:
        return parse_date(text)
    except ValueError:
        raise ValueError("write seconds (90), H:MM:SS (0:01:30) or a date and time (2024-06-01T05:30:00)") from None


def unix_time(moment: datetime, zone: tzinfo) -> float:
    """`zone` applies only where the moment has none of its own."""
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def utc_moment(unix_s: float) -> datetime:
    """Also before 1970, where `datetime.fromtimestamp` fails on Windows."""
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=unix_s)


def utc_text(unix_s: float, milliseconds: bool = False) -> str:
    """ISO 8601, rounded to the second or the millisecond."""
    moment = utc_moment(round(unix_s, 3 if milliseconds else 0))
    return moment.isoformat(timespec="milliseconds" if milliseconds else "seconds").replace("+00:00", "Z")


def duration_text(seconds: float) -> str:
    return f"{seconds:.4g} s" if seconds < 600 else str(timedelta(seconds=round(seconds)))
