"""The daemon's clock, which knows when the machine has slept or the process was stopped."""

import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from wloop.store.clock import Clock

LONGEST_GAP = timedelta(seconds=5)


class WakingClock:
    """It has to be read several times a second."""

    def __init__(self, clock: Clock, wake: Callable[[datetime], None]) -> None:
        self._clock = clock
        self._wake = wake
        self._lock = threading.Lock()
        self._last: datetime | None = None

    def now(self) -> datetime:
        """A time is given out only once `wake` has dealt with any gap before it."""
        with self._lock:
            now = self._clock.now()
            if self._last is None or now - self._last > LONGEST_GAP:
                self._wake(now)
            self._last = now
            return now
