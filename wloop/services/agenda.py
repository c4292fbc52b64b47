"""All the work that the daemon does: what is due when, and how each kind is done."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from wloop.api import Refused
from wloop.automations.triggers import TRIGGER
from wloop.jobs.due import Due
from wloop.services import firing, gate_rules, holdings, polls, unattended, watching
from wloop.services.requests import run_intake
from wloop.services.triggering import triggers
from wloop.store.schema import intakes
from wloop.store.timers import Timers
from wloop.turns.intake import OPEN
from wloop.turns.job import Silence
from wloop.workspaces.whereabouts import Elsewhere

if TYPE_CHECKING:
    from wloop.services.engine import Engine

SETTLE = "settle"
UPKEEP = ("sync", "sweep", "triggers", TRIGGER, holdings.LOOK, SETTLE)
"""The kinds of which there are only a few jobs. None sends, so any may be cut short."""


def sources() -> dict[str, Callable[["Engine"], list[Due]]]:
    """Each is asked by itself, so that one which fails hides none of the others' work."""
    return {
        "syncs": polls.due,
        "intakes": lambda engine: list(_intakes(engine)),
        "settling": _settling,
        "workflows": unattended.due,
        "automations": lambda engine: triggers(engine).due(),
        "fires": lambda engine: engine.firing.due(),
        "watches": lambda engine: engine.watching.due(),
        "holdings": holdings.due,
    }


def perform(engine: "Engine", kind: str, subject: str) -> None:
    if kind == "sync":
        polls.perform(engine, subject)
        gate_rules.apply(engine)
    elif kind == "intake":
        _run_intake(engine, int(subject))
    elif kind == TRIGGER:
        triggers(engine).perform(subject)
    elif kind in firing.KINDS:
        engine.firing.perform(kind, subject)
    elif kind in watching.KINDS:
        engine.watching.perform(kind)
    elif kind == holdings.LOOK:
        holdings.look(engine)
    elif kind == SETTLE:
        polls.wind(engine, SETTLE)
        engine.settle()
    else:
        unattended.perform(engine, kind, subject)


def _settling(engine: "Engine") -> list[Due]:
    if gate_rules.tasks_to_end(engine):
        return [Due(SETTLE, "", engine.store.clock.now())]
    return [Due(SETTLE, "", polls.next_round(engine, Timers(engine.store).get(SETTLE)))]


def _intakes(engine: "Engine") -> Iterator[Due]:
    accepted = engine.intakes.latest(None, intakes.c.state == "accepted")
    held = engine.claims.all_held() if accepted else set()
    for intake in accepted:
        if intake.request["queue"] and f"intake {intake.id}" not in held:
            # Only an attempt finds out which repository and agent it needs, and its error tells.
            pause = engine.pauses.behind(intake.error)
            if at := pause.until if pause else intake.created_at:
                yield Due("intake", str(intake.id), at, agent=True)


def _run_intake(engine: "Engine", number: int) -> None:
    try:
        if (intake := engine.intakes.get(number)).state == "accepted":
            run_intake(engine, intake, Silence())
    except Elsewhere as error:
        # With no worker there, failing is what spaces out the tries.
        if not engine.whereabouts.works(error.machine):
            raise
    except Refused:
        intake = engine.intakes.get(number)
        if intake.state in OPEN and not engine.pauses.behind(intake.error):
            raise
