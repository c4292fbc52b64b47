"""The workers that share a store, and what follows from their rows: who works, and who leads."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wloop.store.database import Store
from wloop.store.schema import machines, workers

ROSTER = "team"
"""The timer row in which the leader has, by machine, how many jobs are `running` and `waiting`,
and the mark of the `last` that it handed out."""
_ALL = (
    sa.select(workers, machines.c.name)
    .join(machines, machines.c.id == workers.c.machine)
    .order_by(workers.c.started_at, workers.c.id)
)


@dataclass(frozen=True)
class Member:
    """A `wloop serve` or `wloop worker`. A machine has at most one."""

    id: str
    machine: str
    parallel: int
    profile: str
    report: dict[str, Any]
    """`problems`, `url`, `stopping`, and `since` when it has had its profile."""
    started_at: datetime
    lease_until: datetime
    name: str

    @property
    def label(self) -> str:
        return f"{self.name} ({self.machine})"


@dataclass(frozen=True)
class Team:
    """As it was when it was read."""

    living: list[Member] = field(default_factory=list)
    silent: list[Member] = field(default_factory=list)

    @classmethod
    def of(cls, store: Store) -> "Team":
        found, now = [Member(**row._asdict()) for row in store.rows(_ALL)], store.clock.now()
        living = [it for it in found if it.lease_until > now]
        return cls(living, [it for it in found if it.lease_until <= now])

    @property
    def profile(self) -> str:
        """That of most workers. In a tie it is the one that a worker has had for longest."""
        staying = [it for it in self.living if not it.report["stopping"]] or self.living
        votes = Counter(it.profile for it in sorted(staying, key=lambda it: it.report["since"]))
        return next((profile for profile, _ in votes.most_common(1)), "")

    @property
    def takers(self) -> list[Member]:
        """Those that take jobs, oldest first. The first of them also hands the jobs out."""
        profile = self.profile
        return [it for it in self.living if it.profile == profile and not it.report["stopping"]]

    def state(self, member: Member) -> str:
        if member in self.silent:
            return "silent"
        if member.report["stopping"]:
            return "stopping"
        if member not in self.takers:
            return "differs"
        return "leading" if member == self.takers[0] else "working"

    def doubt(self, profile: str) -> str:
        """Why a process with this profile may not act on it for the team, or nothing."""
        differs = self.living and profile != self.profile
        return "this machine's profile differs from the team's" if differs else ""
