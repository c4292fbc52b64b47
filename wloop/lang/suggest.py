"""Wording for a name that is close to a known one."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """`; did you mean X?`, or nothing when no known name is close."""
    close = get_close_matches(word[:200], list(known), n=1)
    return f"; did you mean {close[0]}?" if close else ""
