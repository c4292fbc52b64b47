"""Asks a model for a JSON object, and finds that among the words of its reply."""

import json
import re

from pydantic import BaseModel

from wloop.turns.tools.assignment import Json

MAX_BROKEN = 200
"""A reply with more would-be objects that do not parse has no answer. Each costs a pass over it."""
_START = re.compile(r'\{\s*["}]')


def answer_format(shape: type[BaseModel]) -> str:
    schema = json.dumps(shape.model_json_schema())
    return f"Answer with one JSON object that fits this schema, and nothing after it.\n\n{schema}"


def last_object(text: str) -> Json | None:
    """Models put words and code fences around the JSON that they are asked for."""
    decoder, last, at, broken = json.JSONDecoder(), None, 0, 0
    while start := _START.search(text, at):
        try:
            last, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at, broken = start.start() + 1, broken + 1
            if broken > MAX_BROKEN:
                return None
    return last


def sole_object(text: str, *keys: str) -> Json | None:
    """The last one, unless these keys also stand outside it, so that it may be a quotation."""
    found = last_object(text)
    own, named = json.dumps(found), [re.compile(rf'"{key}"\s*:') for key in keys]
    rival = all(len(key.findall(text)) > len(key.findall(own)) for key in named)
    return None if rival else found
