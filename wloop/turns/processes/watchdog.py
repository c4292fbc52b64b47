"""The caps on one turn. Whichever is passed first ends it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from wloop.api import Refused

LEAVING = threading.Event()
"""Set when this process is about to exit, which interrupts each of its turns."""


@dataclass(frozen=True, kw_only=True)
class Caps:
    usd: float
    usd_key: str = "turns.max_usd"
    turns: int
    timeout: timedelta
    timeout_key: str = "turns.timeout"
    silence: timedelta


NO_CAPS = Caps(usd=1e9, turns=10**9, timeout=timedelta.max, silence=timedelta.max)


class Stopped(Refused):
    """The turn was asked to stop. The code is the state that it ends in."""


def expect_staying() -> None:
    if LEAVING.is_set():
        raise Stopped("interrupted", "the daemon was stopped")


class Watchdog:
    """Its clock stands still while the machine sleeps, as the agent does."""

    def __init__(self, caps: Caps, stopped_by: Callable[[], str]) -> None:
        self.caps = caps
        self._stopped_by = stopped_by
        self.also: Callable[[], None] = lambda: None
        """One more check, which raises to end the turn."""
        self._started = self._heard = time.monotonic()
        self._calls = {"transcript": 0, "endpoint": 0}

    def heard(self) -> None:
        self._heard = time.monotonic()

    def called(self, seen_in: str) -> None:
        """Count a tool call. One of wloop's own tools shows in both places, so they count apart."""
        self.heard()
        self._calls[seen_in] += 1
        self._check_calls()

    def spent(self, usd: float) -> None:
        if usd > self.caps.usd:
            raise Refused("overspent", self.overspent)

    @property
    def overspent(self) -> str:
        return f"the agent was stopped at ${self.caps.usd:.2f} ({self.caps.usd_key})"

    def check(self) -> None:
        caps, now = self.caps, time.monotonic()
        if actor := self._stopped_by():
            raise Stopped("stopped", f"it was stopped by {actor}")
        expect_staying()
        if now - self._started > caps.timeout.total_seconds():
            message = f"the agent was stopped after {caps.timeout} ({caps.timeout_key})"
            raise Refused("timeout", message)
        if now - self._heard > caps.silence.total_seconds():
            message = f"the agent was stopped after {caps.silence} of silence (turns.silence)"
            raise Refused("silent", message)
        self._check_calls()
        self.also()

    def _check_calls(self) -> None:
        if max(self._calls.values()) > self.caps.turns:
            message = f"the agent was stopped after {self.caps.turns} tool calls (turns.max_turns)"
            raise Refused("too_many_turns", message)
