"""Wording for a name that is close to a known one."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(word: str, known: Iterable[str], *, quoted: bool = False) -> str:
    """`; did you mean X?`, or nothing when no known name is close."""
    names, word = list(known), word[:200]
    close = get_close_matches(word, names, 1) or get_close_matches(word.lower(), names, 1)
    mark = '"' if quoted else ""
    return f"; did you mean {mark}{close[0]}{mark}?" if close else ""
