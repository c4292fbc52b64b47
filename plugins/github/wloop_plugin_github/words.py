"""Lengths of time, counts, names and long texts, as they go into a sentence or a prompt."""

from collections.abc import Iterable
from datetime import timedelta


def span(time: timedelta) -> str:
    """Roughly, in words."""
    minutes = int(time.total_seconds() // 60)
    for name, size in ("day", 1440), ("hour", 60), ("minute", 1):
        if minutes >= size:
            return counted(minutes // size, name)
    return "under a minute"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def named(names: Iterable[str]) -> str:
    """A few names for one line, whatever they hold."""
    each = [" ".join(name.split())[:40] for name in dict.fromkeys(names)]
    if len(each) > 3:
        each[2:] = [f"{len(each) - 2} more"]
    return " and ".join(filter(None, [", ".join(each[:-1]), *each[-1:]]))


def cut(text: str, most: int) -> str:
    more = len(text) - most
    return f"{text[:most]} [and {more:,} more characters]" if more > 0 else text
