"""A workflow that has loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from wloop.api import Provider
from wloop.lang.predicates import Predicate
from wloop.lang.problems import Problem
from wloop.profile.approval import Policy
from wloop.profile.workflows.design import Design

Actor = Literal["person", "workflow", "agent", "plugin"]
Placed = tuple[str, Policy]
"""Where a policy was written, as `file:table`, and that policy."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Zero is no limit."""

    per_run: int = 0
    """How many runs one sweep may plan."""
    per_day: int = 0
    per_unit_per_day: int = 0
    cooldown: timedelta = timedelta()
    """The least time between two runs on one unit."""


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """With neither `on` nor `schedule`, it is each sweep."""

    on: frozenset[str] = frozenset()
    """Kinds of event, as the log has them: `github.push`, `turn.ended`."""
    schedule: str = ""
    actors: frozenset[Actor] = frozenset()
    """Empty is all."""
    depth: int = 3

    @property
    def kind(self) -> Literal["sweep", "event", "schedule"]:
        return "event" if self.on else "schedule" if self.schedule else "sweep"


@dataclass(frozen=True, kw_only=True)
class Workflow:
    """What config.toml says of it is already laid over it."""

    name: str
    summary: str
    origin: str
    """`bundled`, `override` or `yours`."""
    provider: Provider
    conditions: Mapping[str, Predicate]
    """`when`, and `only_when` if config.toml has one. All must hold."""
    design: Design
    enabled: bool = True
    observe: bool = False
    order: int = 100
    key: tuple[str, ...] = ()
    """The facts that tell one run from another. Empty if the trigger's event or time does."""
    trigger: Trigger = field(default_factory=Trigger)
    limits: Limits = field(default_factory=Limits)
    marks: Mapping[str, str] = field(default_factory=dict)
    """The fact behind each. A predicate finds the stored value under `marks.WORKFLOW/NAME`."""
    withdraw_when: Predicate | None = None
    withdraw_reason: str = ""
    approval: Placed
    """For its own gates and drafts."""
    turn_approval: Mapping[str, Placed] = field(default_factory=dict)
    """By intent, for the drafts of its turns. An intent that is not here keeps its own table."""

    @property
    def reads(self) -> frozenset[str]:
        return frozenset().union(*(each.reads for each in self.conditions.values()))


@dataclass(frozen=True, kw_only=True)
class ReleaseGate:
    step: str
    field: str
    passes: tuple[str, ...]
    """As JavaScript would print each value."""
    daily_max: int = 20
    fail_closed: bool = False


@dataclass(frozen=True, kw_only=True)
class AskedWorkflow:
    """One with no `provider`, which runs when it is asked to. All its steps are agent steps."""

    name: str
    summary: str
    origin: str
    design: Design
    enabled: bool = True
    repo: str = ""
    """`owner/name`, an absolute path, or nothing."""
    release_gate: ReleaseGate | None = None


@dataclass(frozen=True)
class Workflows:
    loaded: Mapping[str, Workflow] = field(default_factory=dict)
    """By `order`, then name. Those that are not `enabled` too."""
    problems: Mapping[str, list[Problem]] = field(default_factory=dict)
    """By workflow. One that has any is not loaded."""
    asked: Mapping[str, AskedWorkflow] = field(default_factory=dict)
    cleanup_read: frozenset[str] = frozenset()
    """Keys of `cleanup` that serve some workflow already, and so are left out of `given`."""

    def is_off(self, name: str) -> bool:
        """Switched off or removed, and not merely broken."""
        found = self.loaded.get(name) or self.asked.get(name)
        return name not in self.problems and not (found and found.enabled)

    def on(self, provider: str) -> list[Workflow]:
        return [it for it in self.loaded.values() if it.enabled and it.provider.id == provider]
