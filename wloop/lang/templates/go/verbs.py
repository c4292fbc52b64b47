"""What each of `printf`'s verbs makes of each type."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from wloop.lang.templates.go.literals import ESCAPES
from wloop.lang.templates.limits import fits
from wloop.lang.templates.values import own_text, show, show_float, to_bytes, type_name

_ESCAPED = {character: "\\" + letter for letter, character in ESCAPES.items()}
_BASES = {"v": "d", "d": "d", "b": "b", "o": "o", "O": "o", "x": "x", "X": "X"}
_PREFIXES = {"b": "0b", "o": "0", "x": "0x", "X": "0X"}


class Spec(NamedTuple):
    verb: str
    flags: str
    width: int
    precision: int | None
    as_source: bool

    def pad(self, text: str) -> str:
        if "-" in self.flags:
            return text.ljust(self.width)
        return text.rjust(self.width, "0" if "0" in self.flags else " ")

    def pad_with_spaces(self, text: str) -> str:
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def sign(self, negative: bool) -> str:
        if negative:
            return "-"
        return "+" if "+" in self.flags else " " * (" " in self.flags)

    def zeros(self, sign: str) -> int:
        """How many digits fill the width."""
        return self.width - len(sign) if "0" in self.flags and "-" not in self.flags else 0


def formatted(value: object, spec: Spec) -> str:
    if spec.verb == "T":
        return _string(type_name(value), spec._replace(verb="s")) or ""
    if (text := _known(value, spec)) is not None:
        return text
    if value is None:
        return f"%!{spec.verb}(<nil>)"
    return f"%!{spec.verb}({type_name(value)}={formatted(value, spec._replace(verb='v'))})"


def _known(value: object, spec: Spec) -> str | None:
    if spec.verb in "vsqxX":
        value = own_text(value) or value
    match value:
        case None | bool():
            return spec.pad(show(value)) if spec.verb in ("v" if value is None else "vt") else None
        case int():
            return _integer(value, spec)
        case timedelta():
            return _integer(value // timedelta(microseconds=1) * 1000, spec)
        case float():
            return _float(value, spec)
        case complex() if spec.verb in "veEfFgG":
            signed = spec._replace(verb=spec.verb.replace("v", "g"), flags=spec.flags + "+")
            return f"({_float(value.real, spec)}{_float(value.imag, signed)}i)"
        case list() | tuple():
            return _collection(value, (_element(item, spec) for item in value), spec)
        case Mapping():
            pairs = (f"{_element(k, spec)}:{_element(value[k], spec)}" for k in sorted(value))
            return _collection(value, pairs, spec)
    return _string(show(value), spec)


def _element(value: object, spec: Spec) -> str:
    if value is None:
        return "interface {}(nil)" if spec.as_source else "<nil>"
    return formatted(value, spec)


def _collection(value: object, elements: Iterable[str], spec: Spec) -> str:
    kept, size = [], 0
    for element in elements:
        fits(size := size + len(element))
        kept.append(element)
    if spec.as_source:
        return f"{type_name(value)}{{{', '.join(kept)}}}"
    return f"{'map' if isinstance(value, Mapping) else ''}[{' '.join(kept)}]"


def _string(text: str, spec: Spec) -> str | None:
    if spec.verb in "xX":
        prefix, gap = "0x" * ("#" in spec.flags), " " * (" " in spec.flags)
        data = to_bytes(text)[: spec.precision]
        digits = data.hex(" ").replace(" ", " " + prefix) if gap else data.hex()
        digits = prefix + digits if data else ""
        return spec.pad(digits.upper() if spec.verb == "X" else digits)
    text = text[: spec.precision]
    if spec.verb == "q" or spec.as_source:
        raw = spec.verb == "q" and "#" in spec.flags
        if raw and not re.search("[\0-\b\n-\x1f`\x7f\ufeff\ud800-\udfff]", text):
            return spec.pad(f"`{text}`")
        return spec.pad(_quoted(text, '"', spec))
    return spec.pad(text) if spec.verb in "vs" else None


def _quoted(text: str, quote: str, spec: Spec) -> str:
    only_ascii = "+" in spec.flags and spec.verb == "q"

    def escape(found: re.Match[str]) -> str:
        character, code = found[0], ord(found[0])
        if character == quote or character in _ESCAPED:
            return _ESCAPED.get(character, "\\" + quote)
        if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
            return f"\\x{code & 0xFF:02x}"
        if character.isprintable() and not only_ascii:
            return character
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    return quote + re.sub(rf"[^ -~]|[\\{quote}]", escape, text) + quote


def _integer(number: int, spec: Spec) -> str | None:
    if spec.verb in "cqU":
        return _rune(number, spec)
    if spec.verb not in _BASES:
        return None
    if spec.precision == 0 == number:
        return " " * spec.width
    sign = spec.sign(number < 0)
    digits = format(abs(number), _BASES[spec.verb])
    digits = digits.zfill(spec.zeros(sign) if spec.precision is None else spec.precision)
    prefix = _PREFIXES.get(spec.verb.replace("O", "o"), "") if "#" in spec.flags else ""
    if prefix == digits[0]:
        prefix = ""
    return spec.pad_with_spaces(sign + "0o" * (spec.verb == "O") + prefix + digits)


def _rune(number: int, spec: Spec) -> str:
    valid = 0 <= number <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF
    character = chr(number) if valid else "\ufffd"
    if spec.verb != "U":
        return spec.pad(character if spec.verb == "c" else _quoted(character, "'", spec))
    shown = f" '{character}'" if "#" in spec.flags and valid and character.isprintable() else ""
    return spec.pad_with_spaces(f"U+{number % 2**64:0{max(spec.precision or 0, 4)}X}{shown}")


def _hexadecimal(number: float, precision: int | None) -> str:
    if precision is not None and precision < 13:
        fraction, power = math.frexp(number)
        bits = 4 * precision + 1
        number = math.ldexp(round(math.ldexp(fraction, bits)), power - bits)
    mantissa, _, exponent = number.hex().partition("p")
    digits = mantissa.rstrip("0").ljust(len("0x1.") + (precision or 0), "0")
    return f"{digits.rstrip('.')}p{int(exponent):+03}"


def _float(number: float, spec: Spec) -> str | None:
    if spec.verb not in "veEfFgGbxX":
        return None
    if not math.isfinite(number):
        return spec.pad_with_spaces(show_float(number))
    if spec.verb == "b":
        exponent = max(math.frexp(number)[1] - 53, -1074) if number else -1074
        digits = f"{int(math.ldexp(abs(number), -exponent))}p{exponent:+}"
    elif spec.verb in "xX":
        digits = _hexadecimal(abs(number), spec.precision)
        digits = digits.upper() if spec.verb == "X" else digits
    elif spec.precision is None and spec.verb in "vgG" and "#" not in spec.flags:
        digits = show_float(abs(number))
        digits = digits.upper() if spec.verb == "G" else digits
    else:
        point = "#" * ("#" in spec.flags)
        precision = 6 if spec.precision is None else spec.precision
        digits = format(abs(number), f"{point}.{precision}{spec.verb.replace('v', 'g')}")
    sign = spec.sign(math.copysign(1, number) < 0)
    return spec.pad_with_spaces(sign + digits.zfill(spec.zeros(sign)))
