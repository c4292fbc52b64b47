"""Work that rows call for."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Due:
    """Doing it twice, or too early, does no harm: it reads its rows again, under a claim."""

    kind: str
    subject: str
    at: datetime
    agent: bool = False
    """It may run an agent, and so counts against `turns.parallel`."""
