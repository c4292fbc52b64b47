"""Gives turns the watch tools, each under the name that its turn has a right to."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from wloop.automations.fires import Fire
from wloop.profile.automations.automation import Persona
from wloop.turns.tools.assignment import Duty, Tool
from wloop.watches.callers import OF_A_WAKE, TRIGGER, WATCH_TOOLS, Caller, tools_of
from wloop.watches.tools import WatchTools
from wloop.watches.waking import Teller

if TYPE_CHECKING:
    from wloop.services.engine import Engine


def plain_tools(
    engine: "Engine", duty: Duty, name: str, unit: str, others: Collection[str]
) -> dict[str, Tool]:
    caller = Caller(name=name, unit=unit, tools=frozenset({*others, *WATCH_TOOLS}))
    return WatchTools(engine.watches, caller, duty.still_open).tools


@dataclass
class WatchExtras:
    engine: "Engine"

    @cached_property
    def teller(self) -> Teller:
        engine = self.engine
        return Teller(engine.watches, engine.firing.fires, engine.declared.automations)

    def tools(self, duty: Duty, fire: Fire, persona: Persona | None) -> dict[str, Tool]:
        caller = Caller(
            name=persona.name if persona else fire.actor,
            persona=persona,
            tools=tools_of(persona, fire.plan.tools) if persona else OF_A_WAKE - {TRIGGER},
            limited=fire.plan.tools is not None,
            unit=fire.unit or "",
            fire=fire.id,
            depth=fire.depth,
        )
        return WatchTools(self.engine.watches, caller, duty.still_open).tools

    def preface(self, fire: Fire, persona: Persona | None) -> str:
        return self.teller.preface(fire, persona) if persona else ""

    def check(self, fire: Fire) -> None:
        self.teller.check(fire)
