"""Splits a text into tokens, with trim markers applied and comments dropped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wloop.lang.templates.source import Fault, Place
from wloop.lang.templates.values import to_bytes

SPACE = " \t\r\n"
KEYWORDS = {
    "block",
    "break",
    "continue",
    "define",
    "else",
    "end",
    "if",
    "range",
    "template",
    "with",
}

_OPEN = re.compile(r"\{\{(-[ \t\r\n])?")
_CLOSE = re.compile(r"[ \t\r\n]-\}\}[ \t\r\n]*|\}\}")
_NUMBER = (
    r"(?:0[xX][0-9a-fA-F_]*(?:\.[0-9a-fA-F_]*)?(?:[pP][+-]?[0-9_]*)?"
    r"|0[oO][0-7_]*|0[bB][01_]*|[0-9_]*(?:\.[0-9_]*)?(?:[eE][+-]?[0-9_]*)?)i?"
)
_TOKEN = re.compile(
    rf"""(?P<close>[ \t\r\n]+-\}}\}}[ \t\r\n]*|\}}\}})
    |(?P<space>[ \t\r\n]+)
    |(?P<string>"(?:[^"\\\n]|\\.)*+"|`[^`]*`)
    |(?P<character>'(?:[^'\\\n]|\\.)*+')
    |(?P<number>(?=[-+0-9]|\.[0-9])[-+]?(?>{_NUMBER})(?:[-+](?>{_NUMBER}))?\w*)
    |(?P<variable>\$\w*)
    |(?P<field>\.\w+)
    |(?P<dot>\.)
    |(?P<word>\w+)
    |(?P<mark>:=|[=|(),])""",
    re.VERBOSE,
)
_AFTER_NAME = re.compile(r"[ \t\r\n.,|:()]|\}\}|\Z")
_UNFINISHED = {
    "": "unclosed action; add }}",
    '"': "unterminated quoted string",
    "`": "unterminated raw quoted string",
    "'": "unterminated character constant",
}


class Token(NamedTuple):
    kind: str
    """A group of `_TOKEN`, `text`, `open` or `eof`; for a keyword or a mark, its own text."""
    text: str
    place: Place


class Lexer:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._line, self._column = 1, 0

    def tokens(self) -> Iterator[Token]:
        while opening := _OPEN.search(self._text, self._at):
            before = self._text[self._at : opening.start()]
            if kept := before.rstrip(SPACE) if opening[1] else before:
                yield Token("text", kept, self._place())
            self._advance(opening.end())
            if self._text.startswith("/*", self._at):
                self._skip_comment()
            else:
                yield from self._action()
        if rest := self._text[self._at :]:
            yield Token("text", rest, self._place())
        self._advance(len(self._text))
        yield Token("eof", "", self._place())

    def _skip_comment(self) -> None:
        if (end := self._text.find("*/", self._at + 2)) < 0:
            raise Fault("unclosed comment", self._place())
        if not (closing := _CLOSE.match(self._text, end + 2)):
            raise Fault("comment ends before closing delimiter", self._place())
        self._advance(closing.end())

    def _action(self) -> Iterator[Token]:
        start, kind = self._place(), "open"
        yield Token(kind, "{{", start)
        while kind != "close":
            place = self._place()
            if not (found := _TOKEN.match(self._text, self._at)):
                character = self._text[self._at : self._at + 1]
                message = _UNFINISHED.get(character, f"unexpected {character!r} in an action")
                raise Fault(message, place if character else start)
            kind, text = str(found.lastgroup), found[0]
            self._advance(found.end())
            is_name = kind in ("variable", "field", "dot", "word")
            if is_name and not _AFTER_NAME.match(self._text, self._at):
                raise Fault(f"bad character {self._text[self._at]!r} after {text}", place)
            yield Token(text if kind == "mark" or text in KEYWORDS else kind, text, place)

    def _place(self) -> Place:
        # Go's column is the count of bytes before the token on its line.
        return Place(self._line, max(self._column, 1))

    def _advance(self, to: int) -> None:
        passed = self._text[self._at : to]
        if "\n" in passed:
            self._line, self._column = self._line + passed.count("\n"), 0
        self._column += len(to_bytes(passed.rpartition("\n")[2]))
        self._at = to
