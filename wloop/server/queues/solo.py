"""The queues of a daemon that has its store to itself, in a SQLite file of their own."""

import itertools
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID

from wloop.jobs.due import Due
from wloop.server.queues.settings import COMMON, POLL_SECONDS
from wloop.server.seating import CHORES_AT_ONCE
from wloop.services.agenda import UPKEEP

REST_SECONDS = 10.0
"""DBOS is shut down after this long without a job: its own polling costs over 1% of a core."""
LOST_SECONDS = 2.0
"""A job whose end DBOS could not write, as on a full disk, would keep its place for ever."""
EPOCH = 1_700_000_000
"""A priority is a 32-bit number, here of seconds."""


class SoloQueues:
    """A process can have only one, and all of its methods are for one thread.

    Its database holds nothing that wloop's rows do not, so each start begins with an empty one. A
    job that DBOS recovered would run before the daemon knew how long it had been away.
    """

    def __init__(self, state: Path, parallel: int, work: Callable[[str, str], None]) -> None:
        for old in state.glob("jobs.db*"):
            old.unlink()
        database = sa.create_engine(sa.URL.create("sqlite", database=str(state / "jobs.db")))
        sa.event.listen(database, "connect", _configure)
        self._config: DBOSConfig = {
            **COMMON,
            "system_database_url": "sqlite:///jobs.db",
            "system_database_engine": database,
            # Shutting down waits for one of these.
            "notification_listener_polling_interval_sec": 0.05,
        }

        @DBOS.workflow(name="job")
        def job(kind: str, subject: str) -> None:
            work(kind, subject)

        self._job = job
        self._numbers = itertools.count()
        self._open: dict[tuple[str, str], tuple[str, str]] = {}
        self._ending: dict[str, float] = {}
        self._used_at: float | None = None
        self._parallel = 0
        self._register("upkeep", None)
        self._register("chores", CHORES_AT_ONCE)
        self.allow(parallel)
        # A launch finds its queues at once, and those that come after it only a second later.
        self._rest()

    def allow(self, parallel: int) -> None:
        if parallel != self._parallel:
            self._register("agents", parallel)
            self._parallel = parallel

    def add(self, due: Due) -> None:
        """It starts once `wake` is called, so that jobs which come together go oldest first."""
        queue = "agents" if due.agent else "upkeep" if due.kind in UPKEEP else "chores"
        # Ids that sort settle the order within a second, which is all that an old SQLite keeps.
        number = f"{next(self._numbers):012}"
        age = min(max(1, int(due.at.timestamp()) - EPOCH), 2**31 - 1)
        self._launch()
        with SetWorkflowID(number), SetEnqueueOptions(priority=age):
            DBOS.enqueue_workflow(queue, self._job, due.kind, due.subject)
        self._open[due.kind, due.subject] = number, queue

    def wake(self) -> None:
        for queue in {queue for _, queue in self._open.values()}:
            DBOS.wake_queue(queue)

    def ended(self, kind: str, subject: str) -> None:
        self._ending[self._open.pop((kind, subject))[0]] = time.monotonic() + LOST_SECONDS

    def tidy(self) -> None:
        if self._ending:
            self._prune()
        elif self._used_at and not self._open and time.monotonic() - self._used_at > REST_SECONDS:
            self._rest()

    def _prune(self) -> None:
        """DBOS counts a job against its queue until a moment after the work has returned."""
        self._launch()
        over = DBOS.list_workflows(
            workflow_ids=list(self._ending),
            status=["SUCCESS", "ERROR"],
            load_input=False,
            load_output=False,
        )
        lost = {number for number, by in self._ending.items() if time.monotonic() > by}
        if numbers := lost | {each.workflow_id for each in over}:
            DBOS.delete_workflows(list(numbers))
            self._ending = {it: by for it, by in self._ending.items() if it not in numbers}
            self.wake()

    def _launch(self) -> None:
        if self._used_at is None:
            try:
                DBOS(config=self._config)
                DBOS.launch()
            except Exception:
                self._rest()
                raise
        self._used_at = time.monotonic()

    def _rest(self) -> None:
        self._used_at = None
        DBOS.destroy()

    def _register(self, name: str, limit: int | None) -> None:
        self._launch()
        DBOS.register_queue(
            name,
            global_concurrency=limit,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )
        DBOS.wake_queue(name)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=OFF", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
