"""Notices what any process commits to the store, at almost no cost when nothing does."""

import time

import sqlalchemy as sa

from wloop.store.database import Store
from wloop.store.schema import entries, events, spend

CHATTER_SECONDS = 1.0
MARKS = sa.select(
    *(
        sa.select(sa.func.max(it)).scalar_subquery()
        for it in (events.c.id, entries.c.id, spend.c.at)
    )
)


class Commits:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._version: object = None
        self._chatter: object = None
        self._tell_by = 0.0
        self.last_event = 0

    def matter(self, *, working: bool = False) -> bool:
        """Whether the agenda may have changed since this last said so.

        A running turn commits each line of its transcript, a sync each unit that it reads, and any
        job its claims. What came in among those and logged no event is told of a little later.
        """
        version = self._store.version()
        if version != self._version:
            ((event, *chatter),) = self._store.rows(MARKS)
            only_chatter = (event or 0) == self.last_event and (working or chatter != self._chatter)
            wait = CHATTER_SECONDS if only_chatter else 0
            self._tell_by = min(self._tell_by, time.monotonic() + wait)
            self._version, self._chatter, self.last_event = version, chatter, event or 0
        if time.monotonic() < self._tell_by:
            return False
        self._tell_by = float("inf")
        return True
