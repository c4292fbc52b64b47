"""Reads the units that a task holds."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime

from wloop.api import Reading, Refused, Unit
from wloop_plugin_task.facts import TaskFacts
from wloop_plugin_task.stored import Task
from wloop_plugin_task.tasks import Tasks
from wloop_plugin_task.words import shortened

# Well inside the time that the task's own read is given, so a silent service cannot use that up.
PATIENCE_SECONDS = 30
MOST_SHOWN = 2_000
CHANGED = ("last_interaction_at", "last_activity")
"""The facts by which providers tell when a unit last changed."""


@dataclass(frozen=True)
class Held:
    unit: Unit
    reading: Reading | None = None
    error: str = ""
    changed_at: datetime | None = None
    """None if its provider does not tell."""

    @property
    def state(self) -> str:
        if self.reading is None:
            return "unreadable"
        return "open" if self.reading.open else "ended"

    def fact(self, name: str) -> object:
        """One of its provider's facts, or None if it has no such fact or was not read."""
        return getattr(self.reading.facts, name, None) if self.reading else None

    def describe(self) -> str:
        if self.reading is None:
            return f"It holds {self.unit}, which could not be read: {self.error}"
        heading = f"It holds {self.unit} ({self.state}): {self.reading.title}"
        text = shortened(self.reading.contents.strip(), MOST_SHOWN)
        return "\n".join(filter(None, [heading, self.reading.url, text]))


def read_held(tasks: Tasks, task: Task, *, recent: bool = False) -> list[Held]:
    units = tasks.host.attached(task.unit)
    pool = ThreadPoolExecutor(8)
    reads = [pool.submit(_read, tasks, unit, recent) for unit in units]
    done = wait(reads, PATIENCE_SECONDS).done
    pool.shutdown(wait=False, cancel_futures=True)
    late = f"no answer in {PATIENCE_SECONDS} seconds"
    return [
        read.result() if read in done else Held(unit, error=late)
        for unit, read in zip(units, reads, strict=True)
    ]


def _read(tasks: Tasks, unit: Unit, recent: bool) -> Held:
    try:
        if unit.provider == "task":
            return _without_its_units(tasks.get(unit.key))
        reading = tasks.host.read(unit, recent=recent)
    except Refused as error:
        return Held(unit, error=error.message)
    times = (getattr(reading.facts, name, None) for name in CHANGED)
    return Held(unit, reading, changed_at=next((t for t in times if isinstance(t, datetime)), None))


def _without_its_units(task: Task) -> Held:
    """Tasks may hold each other, so a held one is read no deeper than its own document."""
    facts = TaskFacts(captured_by_user=task.captured_by_user)
    reading = Reading(title=task.title, basis="", contents=task.notes, open=task.open, facts=facts)
    return Held(task.unit, reading, changed_at=task.updated_at)
