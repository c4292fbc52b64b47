"""Parses the Markdown that agents write, with Slack's mentions and bare addresses in it."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from wloop.api import Refused

MAX_NESTING = 40
MENTION = re.compile(r"<@([UW][A-Z0-9]{1,20})>")
SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE | re.ASCII)
REST = re.compile(r"://[^\s<>`|\[\]\"]+")


def parse(text: str) -> list[Token]:
    tokens = _parser().parse(text)
    # The parser leaves out what lies deeper, without a word.
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise Refused("invalid", "text: its lists and quotes are nested too deeply")
    return tokens


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING})
    # With these, a text would post characters that its approver never saw, or lose whole lines.
    parser.disable(["entity", "reference"]).enable("strikethrough")
    parser.inline.ruler.before("autolink", "mention", _mention)
    parser.inline.ruler.before("autolink", "address", _address)
    return parser


def _mention(state: StateInline, silent: bool) -> bool:
    if not (found := MENTION.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("mention", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _address(state: StateInline, silent: bool) -> bool:
    """Takes a bare address whole, so that the `__init__.py` in one does not turn bold."""
    if silent or not state.src.startswith("://", state.pos):
        return False
    scheme = SCHEME.search(state.pending[-6:])
    if not (scheme and (found := REST.match(state.src, state.pos, state.posMax))):
        return False
    rest, unopened = found[0], found[0].count(")") - found[0].count("(")
    while rest[-1] in ".,:;!?'*_~" or (rest[-1] == ")" and unopened > 0):
        unopened -= rest[-1] == ")"
        rest = rest[:-1]
    state.pending = state.pending[: -len(scheme[0])]
    state.push("address", "", 0).content = scheme[0] + rest
    state.pos += len(rest)
    return True
