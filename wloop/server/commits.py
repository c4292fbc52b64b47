"""Notices what any process commits to the store, at almost no cost when nothing does."""

import sqlite3
import time
from pathlib import Path

CHATTER_SECONDS = 1.0
MARKS = """SELECT (SELECT max(id) FROM wloop_events),
    (SELECT max(id) FROM wloop_entries), (SELECT max(at) FROM wloop_spend)"""


class Commits:
    def __init__(self, path: Path) -> None:
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._version: object = None
        self._chatter: object = None
        self._tell_by = 0.0
        self.last_event = 0

    def matter(self, *, syncing: bool = False) -> bool:
        """Whether the agenda may have changed since this last said so.

        A running turn commits each line of its transcript, and a sync each unit that it reads.
        What came in among those and logged no event is told of a little later.
        """
        (version,) = self._connection.execute("PRAGMA data_version").fetchall()
        if version != self._version:
            ((event, *chatter),) = self._connection.execute(MARKS).fetchall()
            only_chatter = (event or 0) == self.last_event and (syncing or chatter != self._chatter)
            wait = CHATTER_SECONDS if only_chatter else 0
            self._tell_by = min(self._tell_by, time.monotonic() + wait)
            self._version, self._chatter, self.last_event = version, chatter, event or 0
        if time.monotonic() < self._tell_by:
            return False
        self._tell_by = float("inf")
        return True
