"""Estimates for the operations whose result or work can dwarf their arguments.

Each takes the arguments of the operation that it is named for, and runs before it.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from wloop.lang.templates.limits import fits, fits_integer
from wloop.lang.templates.run import CURRENT

_PERCENT = re.compile(r"%(?:\([^)]{0,100}\))?[-+# 0]*(\*|[0-9]*)(?:\.(\*|[0-9]*))?")


def check_operator(operator: str, left: object, right: object) -> None:
    weigh = CURRENT.get().budget.weigh
    if operator == "**" and isinstance(left, int) and isinstance(right, int):
        fits_integer((abs(left).bit_length() - 1) * right if left else 0)
    elif operator == "%" and isinstance(left, str):
        fits(_format(left, *(right if isinstance(right, tuple) else [right])))
    elif operator == "*":
        for items, count in ((left, right), (right, left)):
            if isinstance(items, str | list | tuple) and isinstance(count, int):
                fits(max(len(items), weigh(items)) * count)


def _format(value: object, *args: object, **kwargs: object) -> int:
    layout, weigh = str(value), CURRENT.get().budget.weigh
    if re.search(r"%\((?![^()]{0,100}\))", layout):
        raise ValueError("a key in a format must be a short name")
    largest = max((abs(each) for each in args if isinstance(each, int)), default=0)
    directives = _PERCENT.findall(layout)
    widths = (largest if n == "*" else int(n or 0) for pair in directives for n in pair)
    return sum(widths) + layout.count("%(") * weigh([args, kwargs])


def _width(value: object, width: int = 80, *_: object) -> int:
    return width


def _indent(s: object, width: int | str = 4, *_: object, **__: object) -> int:
    return (len(str(s).splitlines()) + 1) * (len(width) if isinstance(width, str) else width)


def _replace(s: object, old: object, new: object, *_: object, **__: object) -> int:
    return str(s).count(str(old)) * len(str(new))


def _join(value: Any, d: object = "", *_: object, **__: object) -> int:
    return len(value) * len(str(d))


def _wordwrap(
    s: str, width: int = 79, break_long_words: bool = True, wrapstring: str = "", *_: Any, **__: Any
) -> float:
    # Breaking a word copies the rest of it once for each line.
    copying = sum(len(word) ** 2 for word in re.split("( +)", s)) / max(width, 1) / 100
    return max(copying, (len(s) * 2 / max(width, 1) + s.count("\n")) * len(wrapstring or "\n"))


def _tojson(value: object, indent: int | str | None = None) -> int:
    width = len(indent) if isinstance(indent, str) else indent or 0
    text = repr(value)
    return width * (1 + text.count(",") + text.count("[") + text.count("{")) * _depth(value)


def _depth(value: object) -> int:
    items = list(value.values()) if isinstance(value, Mapping) else value
    return 1 + max(map(_depth, items), default=0) if isinstance(items, list | tuple) else 1


def _sum(iterable: Any, attribute: object = None, start: object = 0) -> int:
    # Adding lists copies the total so far for each one.
    return len(iterable) * len(repr([iterable, start])) if isinstance(start, list | tuple) else 0


def _search(value: object, chars: str | None = None, *_: object) -> float:
    # Stripping and searching backwards compare each character with all of `chars`.
    return len(str(value)) * len(chars or "") / 1000


FILTER_GROWTH: Mapping[str, Callable[..., float]] = {
    "batch": lambda value, linecount, fill_with=None: linecount * len(repr(fill_with)),
    "center": _width,
    "format": _format,
    "indent": _indent,
    "join": _join,
    "replace": _replace,
    "round": lambda value, precision=0, method="": precision**2,
    "slice": lambda value, slices, fill_with=None: slices * len(repr(fill_with)),
    "sum": _sum,
    "tojson": _tojson,
    "trim": _search,
    "wordwrap": _wordwrap,
}
METHOD_GROWTH: Mapping[str, Callable[..., float]] = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill"), _width),
    **dict.fromkeys(("strip", "lstrip", "rstrip", "rsplit", "rpartition"), _search),
    "join": lambda separator, items: _join(items, separator),
    "replace": _replace,
}
