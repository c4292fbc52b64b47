"""An item is one ask inside a unit."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wloop.api.units import Unit

ME = "me"
"""The key of the person whose wloop this is. Others' keys are `PROVIDER:ID`."""


@dataclass(frozen=True, kw_only=True)
class Item:
    """A model wrote it from other people's words, so no approval rule may depend on it."""

    id: str
    unit: Unit
    kind: Literal["request", "question", "decision", "todo"]
    summary: str
    context: str = ""
    requester: str = ""
    """A key of `Reading.people`."""
    owed_by: tuple[str, ...] = ()
    """Keys of `Reading.people`. Empty if nobody has taken it on."""
    since: datetime
    """When they came to owe it."""
    deadline: datetime | None = None
    resolution: str = ""
    """Such as done, answered or declined. Empty while it is open."""
    updated_at: datetime
