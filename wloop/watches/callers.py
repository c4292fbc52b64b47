"""Who uses a watch tool, and how much of a woken persona's tools their word is good for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from wloop.profile.automations.automation import Persona
from wloop.watches.arguments import TOOLS
from wloop.watches.watch import Watch

UPDATE = "intent_update"
WATCH_TOOLS = tuple(TOOLS)
TRIGGER = "intent_update:triggered"
"""It counts as a tool of its own, since a wake keeps `intent_update` to complete its watch."""
OF_A_WAKE = frozenset({*WATCH_TOOLS, TRIGGER, "draft_propose", "draft_withdraw"})
"""A wake has no unit, so it has no provider's tools."""
CREATOR, TRIGGERER = "creating_turn", "triggering_turn"
"""The keys of a watch's `extra` that hold a `Caller.trace`."""


@dataclass(frozen=True, kw_only=True)
class Caller:
    name: str
    """A persona's or `me`. That of any other turn has a colon, which theirs cannot have."""
    persona: Persona | None = None
    tools: frozenset[str] = OF_A_WAKE
    limited: bool = False
    """It is a wake with fewer tools than its persona has."""
    unit: str = ""
    """Turns of one intent share a name, but not their watches unless they share this too."""
    fire: str = ""
    depth: int = 0

    @property
    def trace(self) -> dict[str, Any]:
        """What it really had, so that a limited wake cannot pass on more than that."""
        about = {"unit": self.unit, "fire": self.fire, "depth": self.depth}
        return {"tools": sorted(self.tools & OF_A_WAKE), "limited": self.limited, **about}


def tools_of(persona: Persona, most: Collection[str] | None = None) -> frozenset[str]:
    tools = OF_A_WAKE
    if persona.tools is not None:
        tools &= persona.tools | ({TRIGGER} if UPDATE in persona.tools else set())
    return tools if most is None else tools & frozenset(most)


def trace_of(watch: Watch, key: str) -> Mapping[str, Any]:
    found = watch.extra.get(key)
    return found if isinstance(found, dict) else {}


def allowance(watch: Watch, woken: Persona, personas: Mapping[str, Persona]) -> list[str] | None:
    """The tools of a wake for this watch, or None if they are all that the persona has."""
    kept = own = tools_of(woken)
    for name, key in ((watch.created_by, CREATOR), (watch.triggered_by, TRIGGERER)):
        trace = trace_of(watch, key)
        if name in (woken.name, *woken.accepts) and not trace.get("limited"):
            continue
        if trace:
            kept &= {*trace["tools"], UPDATE}
        elif name in personas:
            kept &= tools_of(personas[name]) | {UPDATE}
    lost = own - kept - (set() if woken.watches else {TRIGGER})
    return sorted(kept) if lost else None
