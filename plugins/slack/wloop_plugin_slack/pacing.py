"""Keeps syncs under Slack's rate limits, with room left for turns and sends."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from wloop.api import Host, Refused, Throttled
from wloop_plugin_slack.client import Client, throttled
from wloop_plugin_slack.watching import Watch

HISTORY, REPLIES, SEARCH = "conversations.history", "conversations.replies", "search.messages"
LIST, INFO, USERS = "users.conversations", "conversations.info", "users.info"
TIERS = {HISTORY: 50, REPLIES: 50, LIST: 50, INFO: 50, SEARCH: 20, USERS: 100}
"""The calls a minute that Slack grants an internal app."""
ROUTINE_SHARE, URGENT_SHARE = 0.6, 0.8
MOST_SECONDS = 30
"""No work begins later in a poll, which wloop gives up on after `sweep.timeout`."""
TOO_LARGE = "too_large"
OUTAGE = 3
"""Calls in a row with no answer, after which Slack rather than a thread is at fault."""


class Pace:
    def __init__(self, host: Host, client: Client, watch: Watch) -> None:
        self._host, self._client, self._watch = host, client, watch
        self._unanswered, self._deadline = 0, time.monotonic() + MOST_SECONDS
        self.throttled: Throttled | None = None

    def attempt(self, work: Callable[[], object], *methods: str, urgent: bool = False) -> bool:
        """Do it if each method has room. False leaves it for a later sync.

        It refuses work that meets a limit by itself, since no later sync has more room.
        """
        if not self._has_room(methods, URGENT_SHARE if urgent else ROUTINE_SHARE):
            return False
        before = self._client.calls.copy()
        try:
            work()
        except Throttled as error:
            self.throttled = error
            held = next((each for each in TIERS if each in error.message), methods[0])
            self._watch.waits[held] = error.until.timestamp()
            if self._client.calls[held] - before[held] > TIERS[held] * URGENT_SHARE:
                fault = f"it takes more calls of {held} than Slack allows in a minute"
                raise Refused(TOO_LARGE, fault) from None
            return False
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            # One odd message must not stop the polling of every other thread.
            fault = f"Slack's answer has a form that wloop does not know ({type(error).__name__})"
            raise Refused("slack", fault) from error
        else:
            self._unanswered = 0
            return True
        finally:
            now = self._host.now().timestamp()
            for method in TIERS:
                made = self._client.calls[method] - before[method]
                self._watch.calls.setdefault(method, []).extend([now] * made)

    def bear(self, error: Refused) -> None:
        """Raise it, unless the rest of the sync could still work."""
        self._unanswered += error.code == "unreachable"
        if error.code == "bad_token" or self._unanswered >= OUTAGE:
            raise error

    def _has_room(self, methods: tuple[str, ...], share: float) -> bool:
        now, watch = self._host.now().timestamp(), self._watch
        for method in methods:
            if now < (until := watch.waits.get(method, 0)) <= now + 3600:
                self.throttled = throttled(method, datetime.fromtimestamp(until, UTC))
                return False
            lately = [at for at in watch.calls.get(method, ()) if now - 60 < at <= now]
            watch.calls[method] = lately
            if len(lately) >= TIERS[method] * share:
                return False
        return time.monotonic() < self._deadline
