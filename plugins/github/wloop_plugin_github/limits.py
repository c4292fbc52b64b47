"""Keeps a connection's threads, together, within GitHub's rate limits."""

import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from wloop.api import Host, Rejected, Throttled

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
FORGIVEN_AFTER = timedelta(minutes=15)
READS_A_MINUTE = 850
"""For one route. GitHub allows 900 points, of which a write takes 5."""
WRITES_AN_HOUR = 500
WRITE_GAP_SECONDS = 1.0
"""It also keeps writes under GitHub's 80 a minute."""
EVERYTHING, WRITES = "everything", "writes"
SAID = "GitHub's rate limit is reached; try again"
PARAMETERS = re.compile(r"/repos/[^/]+/[^/]+|/[0-9a-f]{40}|/[0-9]+")


class Limits:
    """The back-off and the writes are stored, so they hold across processes."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._sending, self._writing = threading.Lock(), threading.Lock()
        self._bans: dict[str, Throttled] = {}
        self._sent: defaultdict[str, deque[datetime]] = defaultdict(
            lambda: deque(maxlen=READS_A_MINUTE)
        )

    @contextmanager
    def request(self, path: str, resource: str) -> Iterator[None]:
        """One at a time, and none while GitHub has asked for a rest."""
        with self._sending:
            for scope in (EVERYTHING, resource):
                if (ban := self._bans.get(scope)) and ban.until > self._host.now():
                    raise Throttled(ban.message, ban.until)
            sent = self._sent[PARAMETERS.sub("", path) if resource == "core" else resource]
            if len(sent) == READS_A_MINUTE:
                time.sleep(_within(sent[0] + MINUTE - self._host.now(), MINUTE.total_seconds()))
            sent.append(self._host.now())
            yield

    @contextmanager
    def write(self) -> Iterator[None]:
        """Raises `Rejected` in place of `Throttled`, since that write is known to be over."""
        with self._writing:
            try:
                if (ban := self._bans.get(WRITES)) and ban.until > self._host.now():
                    raise Throttled(ban.message, ban.until)
                time.sleep(self._book_write())
                yield
            except Throttled as error:
                raise Rejected(error.code, error.message) from None

    def reached(self, scope: str, seconds: int | None, reset: datetime | None) -> Throttled:
        """Begin a rest: for `seconds` if GitHub named them, else until `reset`, else a back-off."""
        now = self._host.now()
        if seconds is not None:
            ban = Throttled(f"{SAID} in {seconds} s", now + timedelta(seconds=seconds))
        else:
            until = reset or now + self._back_off(now)
            ban = Throttled(f"{SAID} at {until.astimezone():%H:%M}", until)
        self._bans[scope] = ban
        return ban

    def _back_off(self, now: datetime) -> timedelta:
        """A success does not reset it: the first requests after a rest usually get through."""
        with self._host.transaction():
            last: Any = self._host.document("limits/back-off") or {"seconds": 0, "until": 0}
            wait, since = timedelta(seconds=last["seconds"]), now.timestamp() - last["until"]
            if since > FORGIVEN_AFTER.total_seconds():
                wait = MINUTE
            elif since >= 0:
                wait = min(2 * wait, HOUR)
            rest: Any = {"seconds": wait.total_seconds(), "until": (now + wait).timestamp()}
            self._host.save_document("limits/back-off", rest)
        return wait

    def _book_write(self) -> float:
        """The seconds to wait before it."""
        with self._host.transaction():
            now = self._host.now()
            stored: Any = self._host.document("limits/writes") or []
            times = [at for at in map(datetime.fromisoformat, stored) if now - at < HOUR]
            if len(times) >= WRITES_AN_HOUR:
                free = min(times) + HOUR
                said = f"wloop has made the {WRITES_AN_HOUR} posts that GitHub allows in an hour"
                raise Throttled(f"{said}; try again at {free.astimezone():%H:%M}", free)
            gap = timedelta(seconds=WRITE_GAP_SECONDS)
            wait = _within(times[-1] + gap - now, WRITE_GAP_SECONDS) if times else 0
            times.append(now + timedelta(seconds=wait))
            self._host.save_document("limits/writes", [at.isoformat() for at in times])
        return wait


def _within(wait: timedelta, most: float) -> float:
    """A clock that was set back must not make a long wait."""
    return min(max(wait.total_seconds(), 0), most)
