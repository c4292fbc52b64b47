"""How many seconds things take, and how many workers there are: in earnest, or in a test."""

from typing import NamedTuple


class Pace(NamedTuple):
    workers: int
    lease: int
    """A team's."""
    past_the_lease: int
    """For which a frozen process stays so."""
    most_late: int
    """After which a post is stored, although its connection was dropped."""
    patience: int
    """For a turn to come, or a rule to release its drafts."""


REAL = Pace(workers=2, lease=15, past_the_lease=10, most_late=9, patience=20)
"""GitHub ends a request after 10 seconds."""
BRISK = Pace(workers=1, lease=10, past_the_lease=4, most_late=2, patience=8)
"""altered.py shortens the write windows to match."""
