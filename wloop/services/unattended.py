"""The work that workflows and `delay` windows leave for the daemon."""

from datetime import datetime
from typing import TYPE_CHECKING

from wloop.automations.fires import FIRE
from wloop.jobs.due import Due
from wloop.outbox.windows import Windows
from wloop.services import delayed
from wloop.store.timers import Timers
from wloop.turns.job import Silence

if TYPE_CHECKING:
    from wloop.services.engine import Engine


def due(engine: "Engine") -> list[Due]:
    """All of it, that which lies in the future too. It reads only the store."""
    flows, now = engine.flows, engine.store.clock.now()
    timers, slow = Timers(engine.store).all(), engine.declared.config.settings.sweep.slow
    found = [*flows.worker.due(), *delayed.unsent(engine)]
    windows = (gate for gate in Windows(engine.store).open() if gate.kind != FIRE)
    found += [Due("window", gate.id, gate.due_at) for gate in windows]
    found += [Due("triggers", name, at) for name, at in flows.triggers.due().items()]
    for provider in filter(engine.declared.workflows.on, engine.declared.registry.providers):
        timer = timers.get(f"sweep {provider}")
        at = datetime.fromisoformat(timer.value) + slow if timer else now
        found.append(Due("sweep", provider, at))
    return found


def perform(engine: "Engine", kind: str, subject: str) -> None:
    """Whatever goes wrong in the work is written to its rows, and moves its time on."""
    if kind == "step":
        engine.flows.worker.work(subject, Silence())
    elif kind == "window":
        delayed.window_ended(engine, subject)
    elif kind == "unsent":
        delayed.go_on(engine, subject)
    elif kind == "triggers":
        engine.flows.triggers.fire(subject)
    else:
        # Its start is kept rather than the next, so that a change of `sweep.slow` counts at once.
        Timers(engine.store).set(f"sweep {subject}", None, engine.store.clock.now().isoformat())
        engine.flows.sweeper.sweep_listed(subject)


def wake(engine: "Engine", now: datetime) -> None:
    """The daemon has started, or the machine has slept. Call it before anything is dispatched."""
    Windows(engine.store).restart_lapsed(now)
