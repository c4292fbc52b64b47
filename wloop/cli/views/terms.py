"""What a loop or an agent step is asked to do, and what holds it to that."""

import json
from collections.abc import Iterator

from wloop.cli.views.run import Line, field, quoted
from wloop.lang.amounts import span
from wloop.profile.workflows.tasks import Binding, OutputField, Prompt, Task
from wloop.services.descriptions import caps

PROMPT_LINES = 4


def terms(task: Task, *, full: bool) -> Iterator[Line]:
    keep = None if full else PROMPT_LINES
    yield from _prompt("goal", task.goal, keep, "the request")
    if task.instruction:
        yield from _prompt("prompt", task.instruction, keep)
    if who := _who(task.binding, "auto"):
        yield field("agent", who)
    if task.handoff == "continue":
        yield field("handoff", "continues the session and the workspace of the step before")
    if task.context == "continue":
        yield field("context", "each round continues the last one's session")
    yield from _tests(task, keep)
    yield field("caps", caps(task))


def _tests(task: Task, keep: int | None) -> Iterator[Line]:
    """In the order that a round meets them."""
    if task.output == "claim":
        yield field("output", "a claim that it is done")
    elif isinstance(task.output, dict):
        for index, (name, each) in enumerate(task.output.items()):
            yield field("" if index else "output", _declared(name, each))
    for command in task.commands:
        within = f" (within {span(command.seconds)})" if command.seconds else ""
        yield field("check", command.line + within)
    for judge in task.judges:
        yield from _prompt("judge", judge.rubric, keep, "whether the goal is met")
        if who := _who(judge.binding, "read"):
            yield field("", f"by {who}", "dim")
    if task.protect:
        yield field("protect", ", ".join(task.protect))


def _prompt(label: str, it: Prompt, keep: int | None, default: str = "") -> Iterator[Line]:
    if it.text:
        yield from quoted(label, it.text, keep=keep)
    elif it:
        yield field(label, f"the file {it.file}" if it.file else f"the function {it.function}")
    else:
        yield field(label, default, "italic")


def _who(binding: Binding, usual: str) -> str:
    permissions = binding.permissions != usual and f"permissions {binding.permissions}"
    model = binding.model and f"model {binding.model}"
    return ", ".join(each for each in (binding.agent, model, permissions) if each)


def _declared(name: str, it: OutputField) -> str:
    kind = " | ".join(json.dumps(value, ensure_ascii=False) for value in it.values) or it.type
    about = it.description and f": {it.description}"
    return f"{name} ({kind}{'' if it.required else ', optional'}){about}"
