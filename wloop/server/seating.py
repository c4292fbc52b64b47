"""Chooses the machine for a job, within each worker's limit and the team's."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from wloop.jobs.team import Member

CHORES_AT_ONCE = 32
GAP_SECONDS = 0.3
"""Between two agents on one machine. A start is bound by the CPU, so ten that began together would
each take as long as all ten, and then end together and do the same to the next ten."""


class Seating:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._last_start: dict[str, float] = {}
        self.count([], 0, [])

    def count(
        self, takers: Sequence[Member], most_agents: int, going: Iterable[tuple[str, bool]]
    ) -> None:
        """Start from the jobs that are going: each one's machine, and whether it runs an agent.

        With `most_agents` 0, the team has no limit of its own.
        """
        self._parallel = {it.machine: it.parallel for it in takers}
        self._most_agents = most_agents
        self._agents, self._chores = Counter[str](), Counter[str]()
        for machine, agent in going:
            (self._agents if agent else self._chores)[machine] += 1

    @property
    def jobs(self) -> Counter[str]:
        return self._agents + self._chores

    def seat(self, machine: str, *, agent: bool) -> None:
        (self._agents if agent else self._chores)[machine] += 1
        if agent:
            self._last_start[machine] = self._clock()

    def choose(self, bound: str, *, agent: bool) -> str:
        """The least busy of the machines that have room, once it is ready, or nothing."""
        if agent and 0 < self._most_agents <= self._agents.total():
            return ""
        taken = self._agents if agent else self._chores
        load, wait, machine = min(
            (
                (taken[it] / (parallel if agent else CHORES_AT_ONCE), agent * self._wait(it), it)
                for it, parallel in self._parallel.items()
                if bound in ("", it)
            ),
            key=lambda choice: choice[:2],
            default=(1, 0, ""),
        )
        return machine if load < 1 and not wait else ""

    def _wait(self, machine: str) -> float:
        if not self._agents[machine] or machine not in self._last_start:
            return 0
        return max(0, self._last_start[machine] + GAP_SECONDS - self._clock())
