"""Time, as something that can be handed in."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta


class Clock:
    def now(self) -> datetime:
        return datetime.now(UTC)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class SkippingClock(Clock):
    """Real time, but a sleep is over at once."""

    def __init__(self, on_sleep: Callable[[], object] = lambda: None) -> None:
        self.skipped = timedelta()
        self._on_sleep = on_sleep

    def now(self) -> datetime:
        return super().now() + self.skipped

    def sleep(self, seconds: float) -> None:
        self.skipped += timedelta(seconds=seconds)
        self._on_sleep()
