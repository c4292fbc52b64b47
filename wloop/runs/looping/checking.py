"""The tests of a round that cost nothing: protected files, the declared output, and commands."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from wloop.api import Refused
from wloop.lang.amounts import first_few
from wloop.lang.text import one_line
from wloop.profile.judgment.globs import matches
from wloop.profile.workflows.tasks import Command, Task
from wloop.runs.rounds import Checked
from wloop.turns.history import Turn
from wloop.turns.processes.shell import shell
from wloop.turns.processes.surroundings import Surroundings
from wloop.turns.processes.watchdog import NO_CAPS, Watchdog

MAX_OUTPUT = 6_000
MAX_NAMED = 10


def protected(globs: Sequence[str], paths: Sequence[str]) -> list[str]:
    """A glob covers all that is under it, and one with no slash holds at any depth."""
    wide = [f"{'' if '/' in glob else '**/'}{glob}/**" for glob in globs]
    return [path for path in paths if any(matches(glob, path) for glob in wide)]


def listed(paths: Sequence[str]) -> str:
    return first_few(paths, MAX_NAMED)


def named_protected(globs: Sequence[str], paths: Sequence[str]) -> str:
    return listed(protected(globs, paths))


def tampering(globs: Sequence[str], paths: Sequence[str]) -> str:
    named = named_protected(globs, paths)
    return named and f"protected files are not as they were at the start: {named}; put them back"


def output_fault(task: Task, turn: Turn) -> str:
    """Its fields were checked as it was recorded. Valid ones will do, whatever they say."""
    if task.output == "none":
        return ""
    if not turn.record:
        return "the agent ended without the output that it owes (turn_end)"
    if turn.record["state"] == "failed":
        return f"the agent says that it failed: {turn.summary}"
    if task.output == "claim" and not turn.record["output"]["done"]:
        return f"the agent says that it is not done: {turn.record['output']['reason'][:1000]}"
    return ""


def check(
    command: Command, around: Surroundings, timeout: timedelta, killed_by: Callable[[], str]
) -> tuple[Checked, str]:
    """Runs it. Returns what it printed last, and why that fails the round, or nothing."""
    timeout = timedelta(seconds=command.seconds) if command.seconds else timeout
    watchdog, tail = Watchdog(replace(NO_CAPS, timeout=timeout), killed_by), deque[str](maxlen=200)
    code, named = None, f"the check `{one_line(command.line)[:200]}`"
    try:
        ended = shell(command.line, "", around, watchdog, lambda it: tail.append(it[-MAX_OUTPUT:]))
        code, why = ended.code, f"{named} exited {ended.code}" if ended.code else ""
        tail.extend(filter(None, [ended.stderr]))
    except Refused as error:
        if error.code != "timeout":
            raise
        why = f"{named} was stopped after {timeout} (timeout)"
    if code == 127 and around.sandbox:
        why += "; if the sandbox hides a program that it needs, list that in sandbox.read"
    output = "\n".join(tail)[-MAX_OUTPUT:].replace("\0", "\\x00")
    return Checked(command=command.line, code=code, output=output), why
