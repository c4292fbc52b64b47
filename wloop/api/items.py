"""An item is one ask inside a unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from wloop.api.units import Unit

ME = "me"
"""The key of the person whose wloop this is. Others' keys are `PROVIDER:ID`."""
Resolution = Literal[
    "done", "answered", "fixed", "delegated", "declined", "dismissed", "superseded", "moot"
]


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
    names: Mapping[str, str] = field(default_factory=dict)
    """Those of its requester and of who owes it, by key."""

    def called(self, *keys: str) -> str:
        """These people of its, for a sentence."""
        return ", ".join(key if key == ME else self.names.get(key, key) for key in keys)
