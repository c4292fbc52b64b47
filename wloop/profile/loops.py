"""The keys of loop.toml, which are also a loop's flags and the arguments of `Loop`."""

import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo, WithJsonSchema

from wloop.lang.problems import Keys
from wloop.lang.toml import key
from wloop.profile.settings import Dollars, Wait, Word
from wloop.profile.workflows.prompts import Bound, FileTable, Phase, Surroundings, Text, Written
from wloop.profile.workflows.tasks import Binding, Command, Judge, Prompt, Task
from wloop.profile.workflows.work import MAX_CHECKS, Context, WorkTable, repo_of, seconds

EXCLUSIVE = [("in_place", "session"), ("repo", "session")]


def _in_seconds(value: object) -> object:
    number = value.total_seconds() if isinstance(value, timedelta) else value
    return f"{number}s" if re.fullmatch(r"[0-9]+(\.[0-9]+)?", str(number)) else value


def _located(text: str, info: ValidationInfo) -> str:
    assert isinstance(info.context, Surroundings)
    return repo_of(text, info.context)


Timeout = Annotated[
    Wait,
    BeforeValidator(_in_seconds),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "integer"}]}),
]
Repo = Annotated[
    Word,
    BeforeValidator(lambda value: str(value.absolute()) if isinstance(value, Path) else value),
    AfterValidator(_located),
]


class LoopFile(WorkTable, frozen=True):
    goal: Written | None = key(None, "What done means. Required, here or on the command line.")
    execute: Phase | None = key(None, "What to work on. Left out: the goal.")
    verify: Phase | None = key(None, "What a judge holds it to. With no checks: the goal.")
    check: list[Text] = key([], "Commands that must exit 0, as `--check`.", max_length=MAX_CHECKS)
    context: Context | None = key(None, "Left out: `fresh`, but `continue` with `session`.")
    max_usd: Dollars = key(5.0, "For all rounds, judges included.")
    timeout: Timeout | None = key(None, "For each turn and command. Left out: turns.timeout.")
    repo: Repo = key("", "`owner/name` or a path. Left out: the current directory.")
    in_place: bool = key(False, "Work in that directory itself, and not in a clone.")
    session: Word = key("", "A conversation to go on in, with its workspace.")

    def clashes(self, spell: Callable[[str], str] = "`{}`".format) -> Iterator[tuple[Keys, str]]:
        for one, other in EXCLUSIVE:
            if getattr(self, one) and getattr(self, other):
                yield [one], f"does not go with {spell(other)}, which has a workspace already"

    def under(self, flags: "LoopFile") -> "LoopFile":
        """Flags replace keys, except that checks and protected paths add up."""
        over = {name: getattr(flags, name) for name in flags.model_fields_set}
        for name in ("check", "checks", "protect"):
            over[name] = [*getattr(self, name), *getattr(flags, name)]
        for name in over.keys() & {"execute", "verify"}:
            over[name] = _laid(getattr(self, name), _given(_bound(over[name])))
        if pins := {name: over[name] for name in over.keys() & {"agent", "model"}}:
            over["execute"] = _laid(over.get("execute", self.execute), pins)
        return self.model_copy(update=over)

    def task(self) -> tuple[Task, dict[str, Callable[..., object]]]:
        """The step that the loop repeats, and by name the functions among its prompts."""
        functions: dict[str, Callable[..., object]] = {}

        def prompt(name: str, written: Written | None) -> Prompt:
            if isinstance(written, FileTable):
                return Prompt(file=written.file)
            if callable(written):
                functions[name] = written
                return Prompt(function=name)
            return Prompt(text=written or "")

        shared, execute, verify = self.shared(prompt), _bound(self.execute), _bound(self.verify)
        shared["commands"] += [Command(line=line) for line in self.check]
        if self.verify is not None or not (self.check or self.checks):
            binding = Binding(
                agent=verify.agent or self.agent,
                model=verify.model,
                permissions=verify.permissions or "read",
            )
            shared["judges"].append(Judge(rubric=prompt("verify", verify.prompt), binding=binding))
        model = self.model if execute.agent in ("", self.agent) else ""
        task = Task(
            **shared,
            goal=prompt("goal", self.goal),
            instruction=prompt("execute", execute.prompt),
            binding=Binding(
                agent=execute.agent or self.agent,
                model=execute.model or model,
                permissions=execute.permissions or "auto",
            ),
            context=self.context or ("continue" if self.session else "fresh"),
            max_usd=self.max_usd,
            seconds=seconds(self.timeout),
        )
        return task, functions


def _bound(phase: Phase | None) -> Bound:
    return phase if isinstance(phase, Bound) else Bound.model_construct(prompt=phase)


def _given(phase: Bound) -> dict[str, object]:
    return {name: getattr(phase, name) for name in phase.model_fields_set}


def _laid(phase: Phase | None, over: dict[str, object]) -> Bound:
    return _bound(phase).model_copy(update=over)
