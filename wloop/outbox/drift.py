"""What has changed under stale drafts, as far as this process has asked their providers."""

import threading
from collections.abc import Sequence

from wloop.api import Comparer, Part, Reader, Refused, Unit
from wloop.jobs.providers import Providers

KEPT = 50
SECONDS = 20.0
"""A person waits for it."""


class Drift:
    def __init__(self, providers: Providers) -> None:
        self._providers = providers
        self._known: dict[tuple[Unit, str, str], Sequence[Part]] = {}
        self._lock = threading.Lock()

    def known(self, unit: Unit, then: str, now: str) -> Sequence[Part]:
        return self._known.get((unit, then, now), ())

    def ask(self, unit: Unit, then: str, now: str) -> Sequence[Part]:
        def compare(connection: Reader) -> list[Part]:
            if not isinstance(connection, Comparer):
                return []
            return [it for it in connection.changes(unit.key, then, now) if isinstance(it, Part)]

        if known := self.known(unit, then, now):
            return known
        try:
            found = self._providers.call(unit.provider, compare, SECONDS)
        except Refused:
            return ()
        with self._lock:
            self._known[unit, then, now] = found
            if len(self._known) > KEPT:
                del self._known[next(iter(self._known))]
        return found
