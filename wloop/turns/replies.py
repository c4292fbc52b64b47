"""Asks a model for a JSON object, and finds that among the words of its reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import BaseModel

from wloop.turns.tools.assignment import Json

MAX_TRIES = 200
"""How many opening braces of a text are tried as the start of an object."""


def answer_format(shape: type[BaseModel]) -> str:
    schema = json.dumps(shape.model_json_schema())
    return f"Answer with one JSON object that fits this schema, and nothing after it.\n\n{schema}"


def last_object(text: str) -> Json | None:
    """Models put words and code fences around the JSON that they are asked for."""
    return next(reversed(list(_objects(text))), None)


def sole_object(text: str, *keys: str) -> Json | None:
    """The last one, unless these keys also stand outside it, so that it may be a quotation."""
    found = last_object(text)
    own, named = json.dumps(found), [re.compile(rf'"{key}"\s*:') for key in keys]
    rival = all(len(key.findall(text)) > len(key.findall(own)) for key in named)
    return None if rival else found


def _objects(text: str) -> Iterator[Json]:
    at = 0
    for _ in range(MAX_TRIES):
        if (start := text.find("{", at)) < 0:
            return
        at = start + 1
        with suppress(ValueError, RecursionError):
            value, at = json.JSONDecoder().raw_decode(text, start)
            yield value
