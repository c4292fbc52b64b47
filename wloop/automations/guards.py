"""A guard decides cheaply whether a fire is worth a turn."""

import re
from collections import deque
from dataclasses import replace
from pathlib import Path

from wloop.api import Refused
from wloop.automations.fires import Fire
from wloop.lang.text import one_line
from wloop.turns.processes.shell import shell
from wloop.turns.processes.surroundings import Surroundings
from wloop.turns.processes.watchdog import NO_CAPS, Watchdog
from wloop.workspaces.sandbox import Sandbox
from wloop.workspaces.space import Space

MAX_SAID = 500
UNSTARTED = re.compile(r"sh: .*(not found|Permission denied|cannot execute|No such file)")


def guard(fire: Fire, space: Space, sandbox: Sandbox | None) -> tuple[str, str]:
    """The state that the fire ends in and why, or nothing if it may go on."""
    plan, tail = fire.plan, deque[str](maxlen=20)
    around = Surroundings(space.path, space.objects, Path(), sandbox)
    watchdog = Watchdog(replace(NO_CAPS, timeout=plan.guard_timeout), lambda: "")
    told = {"AUTOMATION_PAYLOAD": fire.payload} if fire.payload else {}
    try:
        ended = shell(
            plan.guard, "", around, watchdog, lambda it: tail.append(it[-MAX_SAID:]), told
        )
    except Refused as error:
        if error.code != "timeout":
            raise
        return "error", f"the guard was stopped after {plan.guard_timeout} (guard_timeout)"
    if not ended.code:
        return "", ""
    said = one_line("\n".join([*tail, ended.stderr])[-MAX_SAID:])
    # The line's own stderr goes with its stdout, so what is left is the shell's or the sandbox's.
    if ended.stderr or (ended.code in (126, 127) and UNSTARTED.search(said)):
        return "error", f"the guard could not start: {said}"
    return "skipped", f"the guard exited {ended.code}" + (f": {said}" if said else "")
