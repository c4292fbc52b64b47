"""Each machine of a team tells the others which files it has, since they cannot look."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from wloop.api import Refused
from wloop.jobs.due import Due
from wloop.jobs.team import Team
from wloop.store.timers import Timers

if TYPE_CHECKING:
    from wloop.services.engine import Engine

LOOK = "look"


def due(engine: "Engine") -> list[Due]:
    """For every machine that takes jobs, since only the worker that leads reads the agenda."""
    if not engine.machine:
        return []
    timers, slow = Timers(engine.store).all(), engine.declared.config.settings.sweep.slow
    found = []
    for member in Team.of(engine.store).takers:
        last = timers.get(f"{LOOK} {member.machine}")
        at = datetime.fromisoformat(last.value) + slow if last else engine.store.clock.now()
        found.append(Due(LOOK, member.machine, at))
    return found


def look(engine: "Engine") -> None:
    """The end of a turn tells too, but not of what a person has done there since."""
    Timers(engine.store).set(f"{LOOK} {engine.machine}", None, engine.store.clock.now().isoformat())
    for row in engine.workspaces.here():
        engine.workspaces.changes(row.id)
    declared = engine.declared
    named = {it.repo for it in declared.automations.loaded.values()}
    for repo in named | {it.repo for it in declared.workflows.asked.values()}:
        if repo.startswith(("/", "~")):
            with suppress(Refused):
                engine.workspaces.persons_repository(repo)
