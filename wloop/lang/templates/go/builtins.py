"""The functions that every Go template has."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any
from urllib.parse import quote_plus

from wloop.lang.templates.go.printf import printf
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import from_bytes, show, to_bytes, type_name

_HTML = str.maketrans(
    {"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&#34;", "'": "&#39;", "\0": "\ufffd"}
)


def _sequence(value: object, verb: str) -> bytes | list[object] | tuple[object, ...]:
    if not isinstance(value, str | list | tuple):
        raise Fault(f"can't {verb} {type_name(value)}")
    return to_bytes(value) if isinstance(value, str) else value


def _position(value: object, last: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise Fault(f"a position must be int, not {type_name(value)}")
    if not 0 <= value <= last:
        raise Fault(f"index out of range: {value}")
    return value


def _len(value: object) -> int:
    return len(value if isinstance(value, Mapping) else _sequence(value, "take the length of"))


def _index(value: object, *keys: object) -> object:
    if value is None:
        raise Fault("can't index nil")
    for key in keys:
        if not isinstance(value, Mapping):
            items = _sequence(value, "index")
            value = items[_position(key, len(items) - 1)]
        elif isinstance(key, str):
            value = value.get(key)
        else:
            raise Fault(f"a key must be string, not {type_name(key)}")
    return value


def _slice(value: object, *bounds: object) -> object:
    items = _sequence(value, "slice")
    if len(bounds) > (2 if isinstance(items, bytes) else 3):
        raise Fault(f"too many slice indexes: {len(bounds)}")
    positions = [_position(bound, len(items)) for bound in bounds] or [0]
    for low, high in pairwise(positions):
        if low > high:
            raise Fault(f"invalid slice index: {low} > {high}")
    part = items[positions[0] : positions[1] if len(positions) > 1 else None]
    return from_bytes(part) if isinstance(part, bytes) else part


def _same_type(left: object, right: object) -> None:
    if type_name(left) != type_name(right):
        raise Fault(f"incompatible types for comparison: {type_name(left)} and {type_name(right)}")


def _equal(left: object, right: object) -> bool:
    if left is None or right is None:
        return left is right
    _same_type(left, right)
    if not isinstance(left, str | int | float | complex | datetime | timedelta):
        raise Fault(f"can't compare {type_name(left)}")
    return left == right


def _eq(left: object, *others: object) -> bool:
    if not others:
        raise Fault("missing argument for comparison")
    return any(_equal(left, right) for right in others)


def _less(left: Any, right: Any) -> bool:
    _same_type(left, right)
    if isinstance(left, bool) or not isinstance(left, str | int | float | timedelta):
        raise Fault(f"can't order {type_name(left)}")
    return bool(left < right)


def _at_most(left: object, right: object) -> bool:
    return _less(left, right) or left == right


def _print(*values: object) -> str:
    pieces = [show(value) for value in values[:1]]
    for before, value in pairwise(values):
        gap = "" if isinstance(before, str) or isinstance(value, str) else " "
        pieces.append(gap + show(value))
    return "".join(pieces)


def _to_escape(values: tuple[object, ...]) -> str:
    return _print(*("<no value>" if value is None else value for value in values))


def _js_escape(found: re.Match[str]) -> str:
    character = found[0]
    if character in "\\'\"":
        return "\\" + character
    return character if character > "~" and character.isprintable() else f"\\u{ord(character):04X}"


def _js(*values: object) -> str:
    return re.sub(r"""[\\'"<>&=]|[^ -\x7f]""", _js_escape, _to_escape(values))


def _call(function: object, *_: object) -> object:
    raise Fault(f"{type_name(function)} is not a function")


BUILTINS: Mapping[str, Callable[..., object]] = {
    "not": lambda value: not value,
    "len": _len,
    "index": _index,
    "slice": _slice,
    "eq": _eq,
    "ne": lambda left, right: not _equal(left, right),
    "lt": _less,
    "le": _at_most,
    "gt": lambda left, right: not _at_most(left, right),
    "ge": lambda left, right: not _less(left, right),
    "print": _print,
    "println": lambda *values: " ".join(map(show, values)) + "\n",
    "printf": printf,
    "html": lambda *values: _to_escape(values).translate(_HTML),
    "js": _js,
    "urlquery": lambda *values: quote_plus(to_bytes(_to_escape(values))),
    "call": _call,
}
# The truth value at which each stops evaluating its arguments.
SHORT_CIRCUITS = {"and": False, "or": True}
# These never walk a list or a mapping, so its size costs them nothing.
SHALLOW = {"not", "len", "index", "eq", "ne", "contents"}
