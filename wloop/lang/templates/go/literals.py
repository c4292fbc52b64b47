"""The values of Go's string, character and number literals."""

import cmath
import re

from wloop.lang.templates.go.lexer import Token
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import from_bytes, to_bytes

ESCAPES = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
_PIECE = re.compile(r"[^\\]|\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{3}|.)")
_HEX_FLOAT = re.compile(r"[-+]?0x(_?[0-9a-f])*(\.([0-9a-f](_?[0-9a-f])*)?)?p[-+]?[0-9](_?[0-9])*")


def literal(token: Token) -> object:
    try:
        if token.kind == "number":
            return _number(token.text)
        return _string(token.text) if token.kind == "string" else _character(token.text)
    except (ValueError, OverflowError):
        raise Fault(f"malformed {token.kind} constant: {token.text}", token.place) from None


def _string(text: str) -> str:
    if text[0] == "`":
        return text[1:-1].replace("\r", "")
    pieces = (_unescape(piece, '"') for piece in _PIECE.findall(text[1:-1]))
    return from_bytes(b"".join(p if isinstance(p, bytes) else to_bytes(p) for p in pieces))


def _character(text: str) -> int:
    (piece,) = _PIECE.findall(text[1:-1])
    return ord(_unescape(piece, "'"))


def _unescape(piece: str, quote: str) -> str | bytes:
    if len(piece) == 1 or piece[1] == quote:
        return piece[-1]
    if piece[1] in ESCAPES:
        return ESCAPES[piece[1]]
    if len(piece) == 2:
        raise ValueError(piece)
    if piece[1] in "uU":
        # Encoding refuses a surrogate, as Go does.
        return chr(int(piece[2:], 16)).encode().decode()
    return bytes([int(piece[2:], 16) if piece[1] == "x" else int(piece[1:], 8)])


def _number(text: str) -> int | float | complex:
    if not text.isascii():
        raise ValueError(text)
    digits = text.lower().lstrip("+-")
    number: float | complex
    if text.endswith("i"):
        number = complex(text[:-1] + "j") if text[-2] not in "+-" else complex("nan")
    elif _HEX_FLOAT.fullmatch(text.lower()):
        number = float.fromhex(text.replace("_", ""))
    elif not digits.startswith("0x") and ("." in digits or "e" in digits):
        number = float(text)
    else:
        whole = int(text, 8 if re.match("0[0-9_]", digits) else 0)
        if not -(2**63) <= whole < 2**63:
            raise OverflowError(text)
        return whole
    if not cmath.isfinite(number):
        raise OverflowError(text)
    return number
