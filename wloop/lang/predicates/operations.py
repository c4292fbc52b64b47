"""Every operator and function that evaluates all its arguments: its types and what it does."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wloop.lang.predicates.errors import Undefined
from wloop.lang.predicates.limits import MAX_JOINED
from wloop.lang.predicates.times import duration, timestamp
from wloop.lang.predicates.types import (
    BOOL,
    DURATION,
    INT,
    SCALARS,
    STRING,
    TIMESTAMP,
    Type,
    list_of,
)


class Overload(NamedTuple):
    takes: tuple[Type, ...]
    gives: Type
    function: Callable[..., Any]


def _int64(value: int) -> int:
    if -(2**63) <= value < 2**63:
        return value
    raise Undefined("integer overflow")


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise Undefined("division by zero")
    # Python rounds down; CEL rounds towards zero.
    quotient = abs(left) // abs(right)
    return _int64(quotient if (left < 0) == (right < 0) else -quotient)


def _remainder(left: int, right: int) -> int:
    return left - right * _divide(left, right)


def _join(left: Any, right: Any) -> Any:
    # Nested comprehensions could otherwise double a value at every level.
    if len(left) + len(right) > MAX_JOINED:
        raise Undefined(f"the result of + is longer than {MAX_JOINED}")
    return left + right


def _index(items: Sequence[object], index: int) -> object:
    if 0 <= index < len(items):
        return items[index]
    raise Undefined(f"index {index} is outside a list of {len(items)}")


def make_list(*items: object) -> tuple[object, ...]:
    return items


def is_in(item: object, items: Sequence[object]) -> bool:
    return item in items


LISTS = tuple(list_of(item) for item in SCALARS)
SIZES = [Overload((sized,), INT, len) for sized in (STRING, *LISTS)]
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

OVERLOADS: dict[str, list[Overload]] = {
    "!": [Overload((BOOL,), BOOL, operator.not_)],
    "==": [Overload((each, each), BOOL, operator.eq) for each in SCALARS + LISTS],
    "!=": [Overload((each, each), BOOL, operator.ne) for each in SCALARS + LISTS],
    **{
        symbol: [Overload((each, each), BOOL, compare) for each in SCALARS]
        for symbol, compare in ORDERINGS.items()
    },
    "in": [Overload((item, list_of(item)), BOOL, is_in) for item in SCALARS],
    "[]": [Overload((list_of(item), INT), item, _index) for item in SCALARS],
    "+": [
        Overload((INT, INT), INT, lambda a, b: _int64(a + b)),
        Overload((DURATION, DURATION), DURATION, lambda a, b: duration(a + b)),
        Overload((TIMESTAMP, DURATION), TIMESTAMP, lambda a, b: timestamp(a + b)),
        Overload((DURATION, TIMESTAMP), TIMESTAMP, lambda a, b: timestamp(a + b)),
        *(Overload((each, each), each, _join) for each in (STRING, *LISTS)),
    ],
    "-": [
        Overload((INT,), INT, lambda a: _int64(-a)),
        Overload((INT, INT), INT, lambda a, b: _int64(a - b)),
        Overload((DURATION, DURATION), DURATION, lambda a, b: duration(a - b)),
        Overload((TIMESTAMP, DURATION), TIMESTAMP, lambda a, b: timestamp(a - b)),
        Overload((TIMESTAMP, TIMESTAMP), DURATION, lambda a, b: duration(a - b)),
    ],
    "*": [Overload((INT, INT), INT, lambda a, b: _int64(a * b))],
    "/": [Overload((INT, INT), INT, _divide)],
    "%": [Overload((INT, INT), INT, _remainder)],
    "size": SIZES,
    ".size": SIZES,
    ".contains": [Overload((STRING, STRING), BOOL, operator.contains)],
    ".startsWith": [Overload((STRING, STRING), BOOL, str.startswith)],
    ".endsWith": [Overload((STRING, STRING), BOOL, str.endswith)],
}
