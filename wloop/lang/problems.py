"""A mistake in a file that a person wrote, and where it is."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from wloop.api import Refused

MAX_FILE_BYTES = 1024 * 1024

Keys = Sequence[str | int]
KeyFault = tuple[Keys, str]
"""Which key is wrong, and how. `TomlFile.problem` finds its line."""

_UNSAVED: ContextVar[tuple[str, str] | None] = ContextVar("unsaved", default=None)


@dataclass(frozen=True, order=True)
class Problem:
    file: str
    line: int
    column: int
    field: str
    message: str

    @classmethod
    def of_file(cls, file: str, message: str) -> "Problem":
        """One that is at no particular place in the file."""
        return cls(file, 1, 1, "", message)

    def __str__(self) -> str:
        field = f"{self.field}: " if self.field else ""
        return f"{self.file}:{self.line}:{self.column}: {field}{self.message}"


class LoadError(Refused):
    """Every problem that was found, one on each line."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("problems", "\n".join(map(str, self.problems)))


def dotted(keys: Keys) -> str:
    """`headline.new[0].line` for `("headline", "new", 0, "line")`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


@contextmanager
def supposing(path: Path, text: str) -> Iterator[None]:
    """Meanwhile this thread finds `text` in the file, by whatever name or link it comes to it."""
    token = _UNSAVED.set((os.path.realpath(path), text))
    try:
        yield
    finally:
        _UNSAVED.reset(token)


def read_source(path: Path, shown_as: str) -> str:
    """The text of a file that a person wrote."""
    if (unsaved := _UNSAVED.get()) and os.path.realpath(path) == unsaved[0]:
        return unsaved[1]
    try:
        # A path that is still being typed may lead to something that never ends.
        if unsaved and (path.is_fifo() or path.is_char_device()):
            raise LoadError([Problem.of_file(shown_as, "is not a regular file")])
        if path.stat().st_size <= MAX_FILE_BYTES:
            return path.read_text(encoding="utf-8-sig")
        message = f"is larger than {MAX_FILE_BYTES // 1024} KiB"
    except UnicodeDecodeError:
        message = "is not UTF-8 text; save it as UTF-8"
    except OSError as error:
        message = f"cannot be read: {error.strerror}"
    raise LoadError([Problem.of_file(shown_as, message)])
