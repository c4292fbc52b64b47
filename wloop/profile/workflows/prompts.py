"""The forms in which a person gives a prompt, and binds it to an agent."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, ValidationInfo
from pydantic.json_schema import SkipJsonSchema

from wloop.lang.problems import LoadError, read_source
from wloop.lang.toml import Table, key
from wloop.lang.validation import not_one_of

MAX_TEXT = 64_000


@dataclass(frozen=True)
class Surroundings:
    """The context of a validation: what the names in a file refer to."""

    directory: Path
    files: Mapping[str, Path] = field(default_factory=dict)
    """Those of every layer of the profile, which come before the directory's."""
    agents: Collection[str] = ()
    """Empty if they are not known."""

    def path(self, name: str) -> str:
        found = self.files.get(os.path.normpath(name))
        return os.path.abspath(
            found or Path(os.path.realpath(self.directory), os.path.expanduser(name))
        )


def text_of(path: str) -> str:
    try:
        text = read_source(Path(path), path)
    except LoadError as error:
        raise ValueError(f"{path} {error.problems[0].message}") from None
    try:
        return _said(text)
    except ValueError as error:
        raise ValueError(f"{path} {error}") from None


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    if re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError("holds a NUL character, or bytes that are not UTF-8")
    if len(text) > MAX_TEXT:
        raise ValueError(f"is longer than {MAX_TEXT:,} characters")
    return text


def _found(name: str, info: ValidationInfo) -> str:
    assert isinstance(info.context, Surroundings)
    text_of(path := info.context.path(name))
    return path


def _known(name: str, info: ValidationInfo) -> str:
    assert isinstance(info.context, Surroundings)
    if name and info.context.agents and name not in info.context.agents:
        raise ValueError(not_one_of(name, list(info.context.agents)))
    return name


def _confined(value: object) -> object:
    if value == "bypass":
        raise ValueError('there is no "bypass"; only sandbox.mode in config.toml lifts the sandbox')
    return value


Text = Annotated[str, AfterValidator(_said)]
AgentName = Annotated[str, AfterValidator(_known)]
ModelName = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=200)]
Permissions = Annotated[Literal["read", "auto"], BeforeValidator(_confined)]


class FileTable(Table, frozen=True):
    file: Annotated[Text, AfterValidator(_found)] = key(..., "A path, from this file's directory.")


def _unbound(value: object) -> object:
    if isinstance(value, Path):
        return {"file": str(value)}
    if isinstance(value, dict) and value.keys() & {"prompt", "agent", "model", "permissions"}:
        raise ValueError('takes no binding; write a string, or { file = "…" } alone')
    if not (isinstance(value, str | dict) or callable(value)):
        raise ValueError('must be a string or { file = "…" }')
    return value


def _unambiguous(value: object) -> object:
    given = value if isinstance(value, dict) and "file" in value else {}
    if other := next((name for name in given if name in Bound.model_fields), None):
        rest = "" if other == "prompt" else f', {other} = "…"'
        raise ValueError(
            f"`file` beside `{other}` is ambiguous: is it a prompt or a binding? "
            f'Write {{ prompt = {{ file = "{str(given["file"])[:200]}" }}{rest} }}'
        )
    return value


def _form(value: object) -> str:
    return "[text]" if isinstance(value, str) else "[code]" if callable(value) else "[other]"


def _binds(value: object) -> str:
    return "[bound]" if isinstance(value, dict) and "file" not in value else "[other]"


Written = Annotated[
    Annotated[Text, Tag("[text]")]
    | Annotated[FileTable, Tag("[other]")]
    | Annotated[SkipJsonSchema[Callable[..., object]], Tag("[code]")],
    Discriminator(_form),
    BeforeValidator(_unbound),
]


class Bound(Table, frozen=True):
    prompt: Written | None = key(None, "Left out: the goal.")
    agent: AgentName = key("", "Left out: the loop's.")
    model: ModelName = key("", "Left out: the loop's to execute, a judge's usual to verify.")
    permissions: Permissions | None = key(None, "Left out: `auto` to execute, `read` to verify.")


Phase = Annotated[
    Annotated[Bound, Tag("[bound]")] | Annotated[Written, Tag("[other]")],
    Discriminator(_binds),
    BeforeValidator(_unambiguous),
]
