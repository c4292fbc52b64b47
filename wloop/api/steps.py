"""What a plugin adds to workflows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from wloop.api.host import Host
from wloop.api.units import Reading, Unit


class NoArguments(BaseModel, frozen=True, extra="forbid"):
    pass


@dataclass(frozen=True, kw_only=True)
class StepContext:
    """The unit that a step is run on."""

    host: Host
    unit: Unit
    reading: Reading
    """The unit as it was read just now."""
    arguments: Any
    """The step's other keys, as its `arguments` model."""
    workflow: str


@dataclass(frozen=True, kw_only=True)
class Step:
    """A value of a workflow step's `use`. It changes only this machine: posts need a draft."""

    name: str
    doc: str
    provider: str
    """Its provider's id, or `any`."""
    run: Callable[[StepContext], str]
    """Returns one line on what it did. After a failure or a crash it is called again."""
    arguments: type[BaseModel] = NoArguments
    guard: Callable[[StepContext], str] = lambda _: ""
    """Why it cannot run yet, or nothing. It changes nothing, and is asked until it is clear."""
