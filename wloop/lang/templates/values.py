"""Python's values as Go sees them."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from wloop.lang.templates.fields import Fields
from wloop.lang.templates.times import show_duration, show_time

_TYPE_NAMES: dict[type, str] = {
    type(None): "<nil>",
    bool: "bool",
    int: "int",
    float: "float64",
    complex: "complex128",
    str: "string",
    list: "[]interface {}",
    tuple: "[]interface {}",
    Mapping: "map[string]interface {}",
    datetime: "time.Time",
    timedelta: "time.Duration",
}


def type_name(value: object) -> str:
    found = (name for kind, name in _TYPE_NAMES.items() if isinstance(value, kind))
    return _TYPE_NAMES.get(type(value)) or next(found, type(value).__name__)


def to_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


def from_bytes(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def own_text(value: object) -> str | None:
    """What the value's `String` method would give in Go, if it has one."""
    match value:
        case datetime():
            return show_time(value)
        case timedelta():
            return show_duration(value)
        case Fields() if value.text:
            return value.text
    return None


def show(value: object) -> str:
    """Go's `%v`."""
    match value:
        case str():
            return value
        case None:
            return "<nil>"
        case bool():
            return "true" if value else "false"
        case float():
            return show_float(value)
        case complex():
            imaginary = show_float(value.imag)
            return f"({show_float(value.real)}{'' if imaginary[0] in '+-' else '+'}{imaginary}i)"
        case list() | tuple():
            return f"[{' '.join(map(show, value))}]"
        case Mapping() if not own_text(value):
            return f"map[{' '.join(f'{key}:{show(value[key])}' for key in sorted(value))}]"
    return own_text(value) or str(value)


def show_float(number: float) -> str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    shortest = Decimal(repr(number)).normalize()
    if -4 <= shortest.adjusted() < 6:
        return f"{shortest:f}"
    mantissa, _, exponent = f"{shortest:e}".partition("e")
    return f"{mantissa}e{int(exponent):+03}"
