"""Remembers which machine each waiting job needs, so that a long backlog is cheap to look over."""

import time
from collections.abc import Callable, Container
from contextlib import suppress

from wloop.jobs.due import Due
from wloop.server.holds import Key

FRESH_SECONDS = 5.0
"""For a job that some worker has room for. A wrong place only delays it, as each worker checks."""
COUNTED_SECONDS = 60.0
"""For one that is only counted as waiting."""
SPARE_SECONDS = 0.005
"""How long one look over the backlog may spend on those."""


class Places:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._found: dict[Key, tuple[str, float]] = {}
        self._passed_on: dict[Key, str] = {}
        self._spare = 0.0

    def begin_look(self) -> None:
        self._spare = SPARE_SECONDS

    def of(self, due: Due, where: Callable[[Due], str], *, pressing: bool) -> str:
        """Its machine, or nothing if any will do. Unless `pressing`, it may not be known yet."""
        key, moment = (due.kind, due.subject), self._clock()
        machine, at = self._found.get(key, ("", float("-inf")))
        old = moment - at > (FRESH_SECONDS if pressing else COUNTED_SECONDS)
        if old and (pressing or self._spare > 0):
            machine = ""
            # A job that cannot be placed fails on some worker, and holds up no other job.
            with suppress(Exception):
                machine = where(due)
            self._found[key] = machine, moment
            self._spare -= self._clock() - moment
        return machine or self._passed_on.get(key, "")

    def pass_on(self, key: Key, machine: str) -> None:
        """A worker has named another. Only it can tell what it lacks on its disk."""
        self._passed_on[key] = machine

    def forget(self, key: Key) -> None:
        self._found.pop(key, None)
        self._passed_on.pop(key, None)

    def keep(self, keys: Container[Key]) -> None:
        self._found = {key: it for key, it in self._found.items() if key in keys}
