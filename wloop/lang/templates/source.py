"""A template's text, and what either dialect makes of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, Protocol

from wloop.lang.problems import LoadError, Problem
from wloop.lang.text import visible

MAX_MESSAGE = 300


class Place(NamedTuple):
    line: int
    column: int = 1


class Fault(Exception):
    """A mistake in a template. Callers further out supply the place, if it lacks one, and file."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.place = place


@dataclass(frozen=True)
class Source:
    file: str
    text: str
    dialect: Literal["go", "jinja"]
    language: str = "en"

    @property
    def stem(self) -> str:
        return PurePosixPath(self.file).name.partition(".")[0]

    def blame(self, fault: Fault) -> LoadError:
        line, column = fault.place or Place(1)
        message = visible(str(fault)[:MAX_MESSAGE]).replace("\n", "\\n")
        return LoadError([Problem(self.file, line, column, "", message)])


class Use(NamedTuple):
    name: str
    place: Place


class Body(Protocol):
    """What can be rendered: a whole text, or one `define`."""

    @property
    def calls(self) -> Sequence[Use]:
        """The partials that it names, in any branch."""

    def fields(self) -> set[str]: ...

    def generate(self, dot: object, variables: Mapping[str, object]) -> Iterator[str]:
        """`variables` are those of the Jinja template that includes it, if one does."""


@dataclass(frozen=True)
class Program:
    main: Body
    defines: Mapping[str, Body]
    only_defines: bool
    functions: Sequence[Use]
    """Those that it uses and its dialect does not provide, so that its kind has to."""
    builtins: Sequence[str]
