"""Lengths of time as TOML files spell them: `"90s"`, `"1h30m"`, `"2d"`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
TERM = r"([0-9]{1,6}(?:\.[0-9]+)?) *([smhd]) *"
PATTERN = rf"^ *(?:{TERM}){{1,4}}$"
FOR_EVER = timedelta(days=36_500)
"""Anything longer means the same, and could not be added to a date."""


def parse(text: object) -> timedelta:
    if not isinstance(text, str) or not re.fullmatch(PATTERN, text.strip()):
        raise ValueError('must be a length of time in quotes, such as "90s", "30m" or "2h"')
    seconds = sum(float(n) * SECONDS[unit] for n, unit in re.findall(TERM, text))
    return min(timedelta(seconds=seconds), FOR_EVER)


def spelled(length: timedelta) -> str:
    """In whole seconds, as `parse` takes it."""
    rest, text = round(length.total_seconds()), ""
    for unit, size in reversed(SECONDS.items()):
        number, rest = divmod(rest, size)
        text += f"{number}{unit}" if number else ""
    return text or "0s"


def above_zero(at_most: timedelta = FOR_EVER) -> AfterValidator:
    """For a `Duration`, whose bounds pydantic would word as Python."""

    def check(length: timedelta) -> timedelta:
        if not length:
            raise ValueError("must be longer than zero")
        if length > at_most:
            raise ValueError(f"must be at most {spelled(at_most)}")
        return length

    return AfterValidator(check)


# JSON Schema's own format for a duration is ISO 8601.
Duration = Annotated[
    timedelta, BeforeValidator(parse), WithJsonSchema({"type": "string", "pattern": PATTERN})
]
"""For a key of a settings model or of a step's arguments."""
