"""What a plugin adds to a turn: roles, workspaces, effects, tools and programs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from wloop.api.host import Host
from wloop.api.units import Checkout, Reading, Unit


@dataclass(frozen=True, kw_only=True)
class TurnContext:
    """The turn that a plugin is called for. It is only ever called for one that has a unit."""

    host: Host
    unit: Unit
    reading: Reading
    """The unit as it was when the turn started."""
    checkout: Checkout | None = None
    """What `Workspace.place` chose, already fetched."""
    workspace: str = ""
    """For a proposal, the id of the clone that wloop made for the turn, if it made one."""


@dataclass(frozen=True, kw_only=True)
class Role:
    """A mechanism of a plugin that an intent binds to with `role`."""

    name: str
    doc: str
    provider: str
    """Its provider's id, or `any`."""
    prepare: Callable[[TurnContext], Mapping[str, bool | str | Sequence[str]]] = lambda _: {}
    """Gives values to the intent's `from = "prepare"` inputs, or raises `Refused`."""


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """A value of an intent's `workspace`."""

    name: str
    doc: str
    place: Callable[[TurnContext], Checkout | None]
    """What to check out for this turn. None gives it an empty directory."""
    fallback_for: str = ""
    """The provider whose units it also places when their intent says `linked_else_main`."""
    keeps_work: bool = False
    """A new turn goes on from what earlier turns left there, instead of starting clean."""


@dataclass(frozen=True, kw_only=True)
class EffectContext:
    """The unit that an effect is applied to."""

    host: Host
    unit: Unit
    basis: str
    """The state that the turn read, or that the draft was written against."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A note that wloop takes, exactly once, when a turn starts or a draft is sent."""

    name: str
    doc: str
    provider: str
    """Its provider's id, or `any`."""
    on: Collection[Literal["turn", "draft"]]
    apply: Callable[[EffectContext], None]
    """Runs inside the store's transaction, so it uses the host's documents and no network."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A read-only tool for the agents of a provider's turns. It runs in wloop's process."""

    name: str
    doc: str
    provider: str
    arguments: type[BaseModel]
    run: Callable[[TurnContext, Any], str]
    """Takes its `arguments` and returns a text, which the agent gets fenced as outside data."""


@dataclass(frozen=True, kw_only=True)
class Program:
    """A read-only program on the PATH of a provider's turns, and an agent tool of the same name.

    It runs in wloop's process, so it can use credentials that the agent never sees.
    """

    name: str
    doc: str
    provider: str
    run: Callable[[TurnContext, Sequence[str]], str]
    """Takes the arguments and returns the output, or raises `Refused`."""
