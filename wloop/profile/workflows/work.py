"""The keys that an agent step and a loop share."""

import os
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, Tag, model_validator

from wloop.lang.toml import TEXT_OR_OTHER, Table, key
from wloop.profile.judgment.globs import checked_glob
from wloop.profile.settings import Dollars, Wait
from wloop.profile.workflows.prompts import (
    AgentName,
    ModelName,
    Permissions,
    Surroundings,
    Text,
    Written,
)
from wloop.profile.workflows.tasks import Binding, Command, Judge, OutputField, Prompt

MAX_FIELDS, MAX_CHECKS = 16, 32
KINDS = {"string": (str,), "string[]": (str,), "number": (int, float), "boolean": (bool,)}


def _scalar(value: object) -> object:
    number = isinstance(value, int | float) and abs(value) < 1e308
    if not (number or isinstance(value, str)):
        raise ValueError("must be a string, a number, true or false")
    return value


def _glob(glob: str) -> str:
    # These would match no file, and so protect none, without a word.
    if re.search(r"^!|^~/|(?<!\\)\{.*,.*\}", glob):
        raise ValueError("takes no !, ~/ or {a,b}; list each path from the repository's root")
    return checked_glob(glob.strip().removeprefix("./").removesuffix("/"))


def _field_name(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]{0,39}", name):
        raise ValueError("a field's name is a letter or _, then up to 39 letters, digits or _")
    return name


def repo_of(text: str, around: Surroundings) -> str:
    """A path is made absolute. `a/b` is one only if there is such a directory."""
    remote = re.fullmatch(r"\w[\w.-]*/[\w.-]+|[a-z+]+://.+|[^/@]+@[^/:]+:.+", text)
    if not text or (remote and not os.path.isdir(around.directory / text)):
        return text
    return around.path(text)


Scalar = Annotated[str | bool | int | float, BeforeValidator(_scalar)]
Glob = Annotated[Text, AfterValidator(_glob)]
Context = Literal["fresh", "continue"]


class FieldTable(Table, frozen=True):
    type: Literal["string", "number", "boolean", "string[]"] = key(..., "What it holds.")
    description: str = key("", "What the agent is told of it.", max_length=2000)
    required: bool = key(True, "Whether a round fails without it.")
    values: list[Scalar] = key([], "All that it may be. Left out: anything.", max_length=100)

    @model_validator(mode="after")
    def _values_fit(self) -> Self:
        if any(type(value) not in KINDS[self.type] for value in self.values):
            raise ValueError(f"each of its values must be a {self.type.removesuffix('[]')}")
        return self


Fields = dict[Annotated[str, AfterValidator(_field_name)], FieldTable]
Output = Annotated[
    Annotated[Literal["none", "claim"], Tag("[text]")]
    | Annotated[Fields, Field(min_length=1, max_length=MAX_FIELDS), Tag("[other]")],
    TEXT_OR_OTHER,
]


class CheckTable(Table, frozen=True):
    command: Text | None = key(None, "A shell command that must exit 0.")
    timeout: Wait | None = key(None, "For this command alone.")
    judge: Written | None = key(None, "In place of `command`: a rubric for a second agent.")
    agent: AgentName = key("", "The judge's. Left out: the worker's.")
    model: ModelName = key("", "The judge's.")
    permissions: Permissions = key("read", "With `auto` the judge may run things, in a copy.")

    @model_validator(mode="before")
    @classmethod
    def _is_one_kind(cls, given: object) -> object:
        if isinstance(given, str):
            raise ValueError('must be { command = "…" } or { judge = "…" }')
        if isinstance(given, dict) and given.keys() <= cls.model_fields.keys():
            kinds = [name for name in ("command", "judge") if given.get(name) is not None]
            if len(kinds) != 1:
                raise ValueError("must have either `command` or `judge`")
            for name in given.keys() - {"command", "judge"}:
                if (name == "timeout") != (kinds == ["command"]):
                    raise ValueError(f"`{name}` does not go with `{kinds[0]}`")
        return given


class WorkTable(Table, frozen=True):
    output: Output = key("none", "What the agent must hand in: a claim, or these fields.")
    checks: list[CheckTable] = key([], "All must pass, commands first.", max_length=MAX_CHECKS)
    protect: list[Glob] = key([], "A round that changes these paths fails.", max_length=200)
    agent: AgentName = key("", "Who works. Left out: as config.toml says.")
    model: ModelName = key("", "Left out: the agent's.")
    max_rounds: int = key(8, "The most rounds.", ge=1, le=10_000)
    stall: int = key(
        3, "Rounds in a row with no progress that end it; 0 is never.", ge=0, le=10_000
    )

    def shared(self, prompt: Callable[[str, Written | None], Prompt]) -> dict[str, Any]:
        """Fields of a `Task`. `prompt` is given each rubric, after a name for it."""
        output = self.output
        return {
            "output": output
            if isinstance(output, str)
            else {name: OutputField(**dict(each)) for name, each in output.items()},
            "commands": [
                Command(line=it.command, seconds=seconds(it.timeout))
                for it in self.checks
                if it.command
            ],
            "judges": [
                Judge(
                    rubric=prompt(f"checks[{n}].judge", it.judge),
                    binding=Binding(agent=it.agent, model=it.model, permissions=it.permissions),
                )
                for n, it in enumerate(self.checks)
                if it.judge is not None
            ],
            "protect": self.protect,
            "max_rounds": self.max_rounds,
            "stall": self.stall,
        }


def seconds(length: timedelta | None) -> float | None:
    return length.total_seconds() if length else None


class AgentStep(WorkTable, frozen=True):
    """Have an agent work, round after round, until its output and its checks hold."""

    goal: Written | None = key(None, "What done means. Left out: the run's request.")
    instruction: Written | None = key(None, "What to do. Left out: the request, else the goal.")
    handoff: Context = key("fresh", "`continue` takes over from the one step that it needs.")
    context: Context = key("fresh", "Whether each round starts a new conversation.")
    permissions: Permissions = key("auto", "`read` is one call that can change nothing.")
    max_usd: Dollars | None = key(None, "Left out: 5, unless the workflow has a `max_usd`.")
    timeout: Wait | None = key(None, "For each turn and command. Left out: turns.timeout.")
