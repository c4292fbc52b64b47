"""The values that string and integer literals spell."""

import re

from wloop.lang.predicates.errors import PredicateError, excerpt
from wloop.lang.predicates.syntax import Span

ESCAPE = re.compile(
    r"\\(?:(?P<octal>[0-3][0-7]{2})"
    r"|(?P<hex>[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(?P<letter>.))",
    re.DOTALL,
)
ESCAPED = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))


def read_string(source: str, span: Span) -> str:
    text = span.text(source)
    raw = text[0] in "rR"
    quotes = 3 if text.startswith(('"""', "'''"), raw) else 1
    body = text[raw + quotes : -quotes]
    return body if raw else ESCAPE.sub(lambda e: _unescape(e, span.start + quotes), body)


def _unescape(escape: re.Match[str], body_start: int) -> str:
    offset = body_start + escape.start() + 1
    if letter := escape["letter"]:
        if letter not in ESCAPED:
            advice = 'double the backslash, or write a raw string: r"…"'
            raise PredicateError(offset, f"unknown escape {excerpt(escape[0])}; {advice}")
        return ESCAPED[letter]
    code = int(escape["octal"], 8) if escape["octal"] else int(escape["hex"][1:], 16)
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise PredicateError(offset, f"{escape[0]} is not a character")
    return chr(code)


def read_int(source: str, span: Span) -> int:
    text = span.text(source)
    # Python refuses to convert thousands of digits, with an error of its own.
    if len(text) <= 100:
        value = int(text, 16 if "x" in text else 10)
        if -(2**63) <= value < 2**63:
            return value
    raise span.error(f"{excerpt(text)} does not fit in a 64-bit int")
