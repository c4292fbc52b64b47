"""Checks what people, agents and outside systems hand to a watch."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from wloop.api import Refused, durations
from wloop.lang.text import storable

MAX_TEXT = 4_000
MAX_CONDITIONS = 4_000
MAX_DATA = 64_000
MAX_DEPTH = 16


def text_of(text: str, what: str, *, required: bool = False) -> str:
    if len(text) > MAX_TEXT:
        raise Refused("too_long", f"{what} may be at most {MAX_TEXT:,} characters")
    if required and not text.strip():
        raise Refused("empty", f"{what} is required")
    return storable(text).strip()


def read_object(text: str | bytes, what: str) -> dict[str, Any]:
    if len(text) > MAX_DATA:
        raise Refused("too_long", f"{what} may be at most {MAX_DATA:,} bytes")
    try:
        found = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except RecursionError:
        raise _too_deep(what) from None
    except ValueError as error:
        raise Refused("bad_json", f"{what} is not JSON: {error}") from None
    return object_of(found, what)


def object_of(data: object, what: str, limit: int = MAX_DATA) -> dict[str, Any]:
    if not isinstance(data, Mapping):
        raise Refused("bad_json", f'{what} must be a JSON object, such as {{"key": "value"}}')
    if is_too_deep(data):
        raise _too_deep(what)
    try:
        text = json.dumps(dict(data), allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except ValueError:
        raise Refused("bad_json", f"{what} holds a number that is not finite") from None
    if len(encoded := text.encode(errors="replace")) > limit:
        raise Refused("too_long", f"{what} may be at most {limit:,} bytes")
    return dict(json.loads(encoded))


def is_too_deep(data: object) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for each in level
            if isinstance(each, Mapping | list)
            for inner in (each.values() if isinstance(each, Mapping) else each)
        ]
    return any(isinstance(each, Mapping | list) for each in level)


def expiry(text: str, now: datetime) -> datetime | None:
    """A time with no offset is local."""
    if not (text := text.strip()):
        return None
    at = None
    with suppress(ValueError):
        at = now + durations.parse(text)
    with suppress(ValueError, OverflowError):
        at = at or datetime.fromisoformat(text.upper()).astimezone(UTC)
    if at is None:
        forms = "a length of time such as 90m or 7d, nor a time such as 2030-01-31T09:00+01:00"
        raise Refused("bad_expiry", f"the expiry {text[:80]!r} is neither {forms}")
    if at <= now:
        raise Refused("bad_expiry", f"the expiry {text[:80]!r} is not in the future")
    return min(at, now + durations.FOR_EVER)


def _too_deep(what: str) -> Refused:
    return Refused("too_deep", f"{what} may be nested at most {MAX_DEPTH} deep")
