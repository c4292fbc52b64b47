"""Times and durations, with Go's layouts and methods."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ELEMENT = re.compile(
    r"January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|15|__2|_2(?!006)|[1-5]|PM|pm"
    r"|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?![0-9])"
)
_ELEMENTS: dict[str, Callable[[datetime], object]] = {
    "January": lambda t: _MONTHS[t.month - 1],
    "Jan": lambda t: _MONTHS[t.month - 1][:3],
    "Monday": lambda t: _DAYS[t.weekday()],
    "Mon": lambda t: _DAYS[t.weekday()][:3],
    "MST": lambda t: _zone_name(t),
    "2006": lambda t: f"{t.year:04}",
    "06": lambda t: f"{t.year % 100:02}",
    "01": lambda t: f"{t.month:02}",
    "1": lambda t: t.month,
    "02": lambda t: f"{t.day:02}",
    "_2": lambda t: f"{t.day:2}",
    "2": lambda t: t.day,
    "002": lambda t: f"{t.timetuple().tm_yday:03}",
    "__2": lambda t: f"{t.timetuple().tm_yday:3}",
    "15": lambda t: f"{t.hour:02}",
    "03": lambda t: f"{t.hour % 12 or 12:02}",
    "3": lambda t: t.hour % 12 or 12,
    "04": lambda t: f"{t.minute:02}",
    "4": lambda t: t.minute,
    "05": lambda t: f"{t.second:02}",
    "5": lambda t: t.second,
    "PM": lambda t: "PM" if t.hour >= 12 else "AM",
    "pm": lambda t: "pm" if t.hour >= 12 else "am",
}


def format_time(time: datetime, layout: str) -> str:
    return _ELEMENT.sub(lambda found: _element(time, found[0]), layout)


def show_time(time: datetime) -> str:
    return format_time(time, "2006-01-02 15:04:05.999999999 -0700 MST")


def show_duration(duration: timedelta) -> str:
    sign = "-" if duration < timedelta(0) else ""
    microseconds = abs(duration) // timedelta(microseconds=1)
    if 0 < microseconds < 1000:
        return f"{sign}{microseconds}\N{MICRO SIGN}s"
    if 0 < microseconds < 1_000_000:
        return f"{sign}{microseconds / 1000:g}ms"
    minutes, rest = divmod(microseconds, 60_000_000)
    hours, minutes = divmod(minutes, 60)
    larger = f"{hours}h{minutes}m" if hours else f"{minutes}m" if minutes else ""
    seconds = f"{rest / 1_000_000:f}".rstrip("0").rstrip(".")
    return f"{sign}{larger}{seconds}s"


def methods(value: object) -> dict[str, Callable[..., object]]:
    if isinstance(value, timedelta):
        return {
            "String": lambda: show_duration(value),
            "Seconds": lambda: value.total_seconds(),
            "Minutes": lambda: value / timedelta(minutes=1),
            "Hours": lambda: value / timedelta(hours=1),
        }
    return _time_methods(aware(value)) if isinstance(value, datetime) else {}


def aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _time_methods(time: datetime) -> dict[str, Callable[..., object]]:
    def formatted(layout: str) -> str:
        return format_time(time, layout)

    def since(other: datetime) -> timedelta:
        return time - aware(other)

    def before(other: datetime) -> bool:
        return time < aware(other)

    def after(other: datetime) -> bool:
        return time > aware(other)

    return {
        "Format": formatted,
        "Sub": since,
        "Before": before,
        "After": after,
        "String": lambda: show_time(time),
        "IsZero": lambda: time == datetime.min.replace(tzinfo=UTC),
        "UTC": lambda: time.astimezone(UTC),
        "Local": lambda: time.astimezone(),
        "Unix": lambda: int(time.timestamp() // 1),
        "Year": lambda: time.year,
        "Day": lambda: time.day,
        "Hour": lambda: time.hour,
        "Minute": lambda: time.minute,
        "Second": lambda: time.second,
    }


def _element(time: datetime, element: str) -> str:
    if element in _ELEMENTS:
        return str(_ELEMENTS[element](time))
    if element[0] in "-Z":
        return _offset(time, element)
    fraction = element[0] + f"{time.microsecond:06}000"[: len(element) - 1]
    return fraction if element[1] == "0" else fraction.rstrip("0").rstrip(".,")


def _offset(time: datetime, element: str) -> str:
    offset = int((time.utcoffset() or timedelta(0)).total_seconds())
    if element[0] == "Z" and not offset:
        return "Z"
    parts = (abs(offset) // 3600, abs(offset) // 60 % 60, abs(offset) % 60)
    shown = [f"{part:02}" for part in parts[: len(element.replace(":", "")) // 2]]
    return ("-" if offset < 0 else "+") + (":" if ":" in element else "").join(shown)


def _zone_name(time: datetime) -> str:
    name = time.tzname() or "UTC"
    return name if name.isalpha() else _offset(time, "-0700")
