"""When each built-in action can be done on a unit, and to what."""

from collections.abc import Collection
from dataclasses import dataclass

from wloop.board.actions import SURFACES
from wloop.board.rows import Row
from wloop.turns.answers import WAITING

EVERYWHERE = (*SURFACES, "task", "menubar")
CLIENTS = (*SURFACES, "task")
CLOSE_UP = ("detail", "tui", "cli")
FALLBACK_RANK = -1
"""A built-in action stands for a verb only where no intent does."""


@dataclass(frozen=True)
class Kind:
    group: str
    surfaces: tuple[str, ...]
    verb: str = ""


KINDS = {
    "answer": Kind("turn", CLIENTS),
    "continue": Kind("turn", EVERYWHERE),
    "dismiss": Kind("turn", EVERYWHERE, "dismiss"),
    "open": Kind("turn", EVERYWHERE),
    "run_now": Kind("control", EVERYWHERE, "approve"),
    "guide": Kind("control", CLIENTS),
    "skip": Kind("control", EVERYWHERE, "dismiss"),
    "plan_apply": Kind("control", EVERYWHERE, "approve"),
    "plan_guide": Kind("control", CLIENTS),
    "plan_dismiss": Kind("control", EVERYWHERE, "dismiss"),
    "intake_without": Kind("intake", EVERYWHERE),
    "intake_cancel": Kind("intake", EVERYWHERE),
    "take_over": Kind("control", SURFACES),
    "pause": Kind("control", EVERYWHERE),
    "resume": Kind("control", EVERYWHERE),
    "mute": Kind("control", EVERYWHERE),
    "unmute": Kind("control", EVERYWHERE),
    "track": Kind("control", SURFACES),
    "untrack": Kind("control", (*CLOSE_UP, "row", "explore")),
    "brief_refresh": Kind("brief", CLOSE_UP),
    "remove": Kind("workspace", CLOSE_UP),
    "remove_force": Kind("workspace", CLOSE_UP),
    "run.open": Kind("turn", CLIENTS),
    "run.transcript": Kind("turn", CLOSE_UP),
    "run.enter": Kind("turn", CLOSE_UP),
}


def targets(row: Row, commands: Collection[str]) -> dict[str, str]:
    """For each action that can be done, the id of the turn, run, intake or unit that it is done to.

    An empty one marks an action that the person would look for, but that cannot be done just now.
    `commands` are those that plugins declare.
    """
    found = _on_unit(row) | _on_turns(row) | _on_sessions(row) | _on_plan(row) | _on_workspaces(row)
    for each in row.doings.intakes[-1:]:
        found["intake_cancel"] = str(each.id)
        if each.state == "briefing" and not each.skip_brief:
            found["intake_without"] = str(each.id)
    needs = {"open": "open", "run.enter": "open", "remove": "remove", "remove_force": "remove"}
    return {key: it for key, it in found.items() if key not in needs or needs[key] in commands}


def _on_unit(row: Row) -> dict[str, str]:
    tracking, live = row.tracking, row.reading.open
    possible = {
        "take_over": live and not row.reading.yours and not tracking.adopted,
        "pause": live and not tracking.held,
        "resume": tracking.held,
        "mute": live and tracking.tracked and not tracking.muted,
        "unmute": tracking.muted,
        "track": live and not tracking.tracked,
        "untrack": live and tracking.tracked,
        "brief_refresh": row.doings.briefed,
    }
    return {name: str(row.unit) for name, holds in possible.items() if holds}


def _on_turns(row: Row) -> dict[str, str]:
    doings, found = row.doings, {}
    states = {turn.id: turn.state for turn in doings.turns}
    last = [it for it in doings.turns if it.runner != "terminal"][-1:]
    broke_off = [it.id for it in last if it.intent and it.state in WAITING]
    for turn in [*(gate.turn for gate in doings.gates if gate.turn), *broke_off][:1]:
        running = states.get(turn) == "started"
        found = {"dismiss": turn, "continue": "" if running else turn}
        if running or states.get(turn) == "asked":
            found["answer"] = turn
    return found


def _on_sessions(row: Row) -> dict[str, str]:
    doings, found = row.doings, {}
    kept = {space.id for space in doings.workspaces}
    if run := doings.runs[-1].id if doings.runs else "":
        found["run.open"] = run
    for turn in doings.turns:
        of_run = turn.id in doings.stepped or turn.run == run
        if of_run:
            found["run.transcript"] = turn.id
        if turn.runner != "headless" and turn.workspace in kept:
            busy = turn.state == "started" and turn.runner != "terminal"
            found |= dict.fromkeys(["open", *["run.enter"] * of_run], "" if busy else turn.id)
    return found


def _on_plan(row: Row) -> dict[str, str]:
    """Of several runs, one that waits for the person comes first."""
    found: dict[str, str] = {}
    for each in sorted(row.doings.planned, key=lambda it: not it.item.needs_person):
        apply, drop, guide = (
            ("run_now", "skip", "guide")
            if each.round
            else ("plan_apply", "plan_dismiss", "plan_guide")
        )
        for name in (apply, drop, *[guide] * each.guidable):
            found.setdefault(name, each.item.id)
    return found


def _on_workspaces(row: Row) -> dict[str, str]:
    if not row.doings.workspaces:
        return {}
    if any(turn.state == "started" for turn in row.doings.turns):
        return {"remove": ""}
    return dict.fromkeys(("remove", "remove_force"), str(row.unit))
