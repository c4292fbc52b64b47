"""Amounts, as every surface writes them."""

from collections.abc import Sequence

from wloop.lang.text import one_line


def money(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.005 else f"${usd:.2f}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(one_line, names[:most])) + more


def span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest), "hms", strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"
