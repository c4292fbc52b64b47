"""Durations and timestamps, held as whole nanoseconds: CEL's are finer than Python's."""

import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from wloop.lang.predicates.errors import Undefined

SECOND = 10**9
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FIRST = -62_135_596_800 * SECOND
LAST = 253_402_300_800 * SECOND - 1

UNITS = {"ns": 1, "us": 10**3, "\N{MICRO SIGN}s": 10**3, "\N{GREEK SMALL LETTER MU}s": 10**3}
UNITS |= {"ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND, "d": 86400 * SECOND}
TERM = rf"([0-9]{{1,30}}(?:\.[0-9]{{0,30}})?|\.[0-9]{{1,30}})({'|'.join(UNITS)})"
RFC_3339 = r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:[0-5]\d)"


def duration(nanoseconds: int) -> int:
    if -(2**63) <= nanoseconds < 2**63:
        return nanoseconds
    raise Undefined("a duration is at most 292 years")


def timestamp(nanoseconds: int) -> int:
    if FIRST <= nanoseconds <= LAST:
        return nanoseconds
    raise Undefined("a timestamp lies in the years 1 to 9999")


def from_timedelta(delta: timedelta) -> int:
    return (delta.days * 86400 + delta.seconds) * SECOND + delta.microseconds * 1000


def from_datetime(moment: datetime) -> int:
    # Spelt out, since a second call would double the cost of reading a timestamp.
    delta = moment - EPOCH
    return (delta.days * 86400 + delta.seconds) * SECOND + delta.microseconds * 1000


def read_duration(text: object) -> int:
    if not isinstance(text, str) or not re.fullmatch(f"[+-]?(?:0|(?:{TERM})+)", text):
        raise Undefined('write it like "90s", "1h30m" or "3d"')
    total = sum(int(Fraction(count) * UNITS[unit]) for count, unit in re.findall(TERM, text))
    return duration(-total if text.startswith("-") else total)


def read_timestamp(written: object) -> int:
    """From RFC 3339 text, or seconds since the Unix epoch."""
    if type(written) is int:
        return timestamp(written * SECOND)
    parts = re.fullmatch(RFC_3339, str(written), re.ASCII)
    if not parts:
        raise Undefined('write it like "2026-10-21T09:00:00-03:00" or "2026-10-21T12:00:00Z"')
    try:
        moment = datetime.fromisoformat(parts[1] + parts[3])
    except ValueError:
        raise Undefined("there is no such date or time") from None
    return timestamp(from_datetime(moment) + int((parts[2] or "").ljust(9, "0")))
