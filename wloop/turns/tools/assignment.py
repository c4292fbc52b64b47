"""What the tools of one turn work on."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Event, RLock
from typing import Any

from pydantic import BaseModel

from wloop.api import Refused, TurnContext
from wloop.jobs.claims import Claim
from wloop.outbox.rules import Rules
from wloop.profile.briefing import Briefing
from wloop.profile.intent import Intent
from wloop.profile.records import Records
from wloop.turns.history import Turns

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    description: str
    arguments: type[BaseModel]
    run: Callable[[Json], Json]


@lru_cache(maxsize=128)
def schema_of(model: type[BaseModel]) -> Json:
    """Every turn that has the model gets this very object, so it must not be changed."""
    return model.model_json_schema()


@dataclass(frozen=True, kw_only=True)
class Duty:
    turn: str
    headless: bool
    claim: Claim
    turns: Turns
    ended: Event = field(default_factory=Event)
    lock: RLock = field(default_factory=RLock)

    @contextmanager
    def still_open(self) -> Iterator[None]:
        """Keeps the turn from ending while something is changed in its name."""
        with self.lock:
            if self.ended.is_set():
                raise Refused("turn_ended", "this turn has already ended")
            yield


MoreTools = Callable[[Duty, str, str, Collection[str]], dict[str, Tool]]
"""The tools of a higher layer, given the turn's name, its unit, and its other tools."""


@dataclass(frozen=True, kw_only=True)
class Assignment(Duty):
    """That of a turn with an intent and a unit."""

    earlier: Sequence[str]
    """The turns that it resumes."""
    intent: Intent
    context: TurnContext
    briefing: Briefing
    records: Records
    rules: Rules
    more_tools: MoreTools
