"""One block's file: its front matter, its text, and the files that it includes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.toml import Table, TomlFile
from wloop.profile.judgment.globs import checked_glob

MAX_BLOCK_BYTES = 16 * 1024
MAX_INCLUDES = 8
FENCE = "+++"


class FrontMatter(Table, frozen=True):
    title: str = Field("", description="The block's heading, instead of the one in labels.toml.")
    override: bool = Field(
        False, description="Drops the earlier blocks of its own directory and those above it."
    )
    include: list[str] = Field(
        [],
        max_length=MAX_INCLUDES,
        description="The .md or .txt files that follow its text, relative to the block.",
    )
    paths: list[Annotated[str, AfterValidator(checked_glob)]] = Field(
        [], description="Globs; the block applies only if a changed file matches one."
    )
    delegates: dict[str, list[Annotated[str, Field(min_length=1)]]] = Field(
        {}, description="For each agent, the skills that it should use."
    )


@dataclass(frozen=True)
class Content:
    front: FrontMatter
    texts: tuple[str, ...]
    included: tuple[Path, ...]

    @property
    def size(self) -> int:
        return sum(len(text.encode()) for text in self.texts)


def read_block(layer: Path, file: str) -> Content:
    toml, body = _split(file, _read(layer / file, file))
    front = toml.parse(FrontMatter)
    texts, included, problems = [body], [], []
    for index, name in enumerate(front.include):
        try:
            included.append(_locate(layer, file, name))
            texts.append(_read(included[-1], name))
        except LoadError as error:
            message = f"{name} {error.problems[0].message}"
            problems.append(toml.problem(["include", index], message))
    if problems:
        raise LoadError(problems)
    trimmed = tuple(text.lstrip("\n").rstrip() for text in texts if text.strip())
    content = Content(front, trimmed, tuple(included))
    if content.size > MAX_BLOCK_BYTES:
        size = f"{content.size:,} bytes{' with its includes' if included else ''}"
        raise _refusal(file, f"is {size}; a block may have {MAX_BLOCK_BYTES:,}")
    return content


def _read(path: Path, shown_as: str) -> str:
    # Reading a pipe would wait for ever.
    if os.path.exists(path) and not os.path.isfile(path):
        raise _refusal(shown_as, "is not a regular file")
    text = read_source(path, shown_as)
    # A prompt may be passed as an argument, which cannot hold one.
    if (at := text.find("\0")) >= 0:
        message = "holds a NUL character; save it as plain UTF-8 text"
        raise _refusal(shown_as, message, text.count("\n", 0, at) + 1)
    return text


def _split(file: str, text: str) -> tuple[TomlFile, str]:
    lines = text.split("\n")
    marks = [line.strip() for line in lines]
    start = next((index for index, mark in enumerate(marks) if mark), 0)
    if marks[start] == "---":
        message = f"front matter is TOML between {FENCE} lines, not YAML between --- lines"
        raise _refusal(file, message, start + 1)
    if marks[start] != FENCE:
        return TomlFile(file, ""), text
    if FENCE not in marks[start + 1 :]:
        raise _refusal(file, f"the front matter has no closing {FENCE} line", start + 1)
    end = marks.index(FENCE, start + 1)
    # Blank lines stand in for what comes first, so that a problem names the file's own line.
    front = [""] * (start + 1) + lines[start + 1 : end]
    return TomlFile(file, "\n".join(front)), "\n".join(lines[end + 1 :])


def _locate(layer: Path, file: str, name: str) -> Path:
    if "\0" in name or not name.lower().endswith((".md", ".txt")):
        raise _refusal(name, "must be a .md or .txt file")
    if Path(name).is_absolute():
        raise _refusal(name, "must be relative to the block")
    beside = (layer / file).parent
    path = Path(os.path.abspath(beside / name))
    # A directory that the profile links to, such as a shared intent, is part of the profile.
    homes = (os.path.realpath(layer), os.path.realpath(beside))
    if not any(Path(os.path.realpath(path)).is_relative_to(home) for home in homes):
        raise _refusal(name, "is outside the profile")
    return path


def _refusal(file: str, message: str, line: int = 1) -> LoadError:
    return LoadError([Problem(file, line, 1, "", message)])
