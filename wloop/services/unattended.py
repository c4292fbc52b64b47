"""The work that workflows and `delay` windows leave for the daemon."""

from datetime import datetime
from typing import TYPE_CHECKING

from wloop.jobs.due import Due

if TYPE_CHECKING:
    from wloop.services.engine import Engine

KINDS = ("step", "window", "triggers", "sweep")


def due(engine: "Engine") -> list[Due]:
    """All of it, that which lies in the future too. It reads only the store."""
    return []


def perform(engine: "Engine", kind: str, subject: str) -> None:
    """Whatever goes wrong in the work is written to its rows, and moves its time on."""


def wake(engine: "Engine", now: datetime) -> None:
    """The daemon has started, or the machine has slept. Call it before anything is dispatched."""
