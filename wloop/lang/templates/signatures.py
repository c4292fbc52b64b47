"""Holds a call to the annotations of the Python function behind it, in Go's terms."""

import inspect
from collections.abc import Callable, Sequence
from datetime import datetime
from types import CodeType
from typing import get_origin

from wloop.lang.templates.source import Fault, Place
from wloop.lang.templates.values import type_name

_WANTED: dict[object, str] = {
    str: "string",
    int: "int",
    list: "[]interface {}",
    datetime: "time.Time",
}
_Signature = tuple[list[str | None], list[str | None]]
# By code, not by function: the methods of a time are new closures for each time.
_SIGNATURES: dict[CodeType, _Signature] = {}


def apply(
    name: str,
    function: Callable[..., object],
    arguments: Sequence[object],
    places: Sequence[Place] = (),
) -> object:
    fixed, rest = _signature(function)
    if len(arguments) < len(fixed) or (len(arguments) > len(fixed) and not rest):
        want = f"at least {len(fixed)}" if rest else len(fixed)
        raise Fault(f"wrong number of arguments for {name}: want {want}, got {len(arguments)}")
    for index, (wanted, argument) in enumerate(zip(fixed, arguments, strict=False)):
        if wanted and wanted != (got := type_name(argument)):
            place = places[index] if index < len(places) else None
            raise Fault(f"argument {index + 1} of {name} must be {wanted}, not {got}", place)
    try:
        return function(*arguments)
    except (Fault, OverflowError, ValueError) as fault:
        # Python's own errors come from times at the edge of the calendar.
        raise Fault(f"{name}: {fault}") from None


def _signature(function: Callable[..., object]) -> _Signature:
    if function.__code__ not in _SIGNATURES:
        signature: _Signature = ([], [])
        fixed, rest = signature
        for parameter in inspect.signature(function).parameters.values():
            wanted = _WANTED.get(get_origin(parameter.annotation) or parameter.annotation)
            (rest if parameter.kind is parameter.VAR_POSITIONAL else fixed).append(wanted)
        _SIGNATURES[function.__code__] = signature
    return _SIGNATURES[function.__code__]
