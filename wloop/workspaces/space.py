"""What a turn is told of the workspace that it runs in."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Space:
    """A workspace that is claimed and ready for a turn."""

    id: str
    name: str
    path: Path
    objects: Path | None
    head: str
    """The commit that it started at."""
    local: str
    """A sentence for the prompt on work there that the unit does not have, or nothing."""
    in_place: bool = False
    """It is the person's own directory."""
