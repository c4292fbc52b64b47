"""A TOML file that can say where each of its keys is."""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import tomli
from pydantic import BaseModel, Discriminator, Field, ValidationError, WrapValidator

from wloop.lang.problems import Keys, LoadError, Problem, dotted, read_source
from wloop.lang.validation import faults

Model = TypeVar("Model", bound=BaseModel)
TEXT_OR_OTHER = Discriminator(lambda value: "[text]" if isinstance(value, str) else "[other]")
"""Picks a union's branch by its `Tag`, so that a wrong value gets one message and not two."""


class Table(BaseModel, frozen=True, extra="forbid", strict=True):
    """A table of a TOML file."""


def key(default: Any, description: str, **limits: Any) -> Any:
    """A key of a table. `...` as its default makes it required."""
    return Field(default, description=description, **limits)


def or_else(message: str) -> WrapValidator:
    """One message for a union. pydantic gives one for each branch, under its Python name."""

    def check(value: object, validate: Callable[[object], object]) -> object:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(message) from None

    return WrapValidator(check)


class TomlFile:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._text = text
        try:
            self.data: dict[str, Any] = tomli.loads(text)
        except tomli.TOMLDecodeError as error:
            message = error.msg + _likely_cause(error.doc[error.pos : error.pos + 1], error.msg)
            raise LoadError([Problem(name, error.lineno, error.colno, "", message)]) from None
        except (RecursionError, ValueError):
            message = "holds a value that is too long or nested too deeply"
            raise LoadError([Problem.of_file(name, message)]) from None

    @classmethod
    def read(cls, path: Path, shown_as: str) -> "TomlFile":
        return cls(shown_as, read_source(path, shown_as))

    def parse(self, model: type[Model], *under: str) -> Model:
        """The file, or one table of it, as a model."""
        data = self.data
        for name in under:
            data = data.get(name, {})
        try:
            return model.model_validate(data, extra="forbid")
        except ValidationError as error:
            found = faults(model, error)
            raise LoadError(self.problem([*under, *keys], text) for keys, text in found) from None

    def problem(self, keys: Keys, message: str) -> Problem:
        """A problem at a key's value or, if the file lacks the key, at the nearest table."""
        known = (tuple(keys[:length]) for length in range(len(keys), 0, -1))
        line, column = next((self._places[at] for at in known if at in self._places), (1, 1))
        return Problem(self.name, line, column, dotted(keys), message)

    @cached_property
    def _places(self) -> dict[tuple[str | int, ...], tuple[int, int]]:
        from wloop.lang.toml_places import places

        return places(self._text)


def _likely_cause(character: str, message: str) -> str:
    if character == "`":
        return "; take out the backticks, which are Markdown"
    if not character.isascii():
        name = unicodedata.name(character, "character like this").lower()
        return f"; TOML takes a {name} only inside straight quotes"
    return "; text goes in quotes" if message == "Invalid value" and character.strip() else ""
