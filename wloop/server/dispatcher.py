"""Hands each job to a queue when its rows make it due."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from queue import Empty, SimpleQueue

import sqlalchemy as sa

from wloop.jobs.calls import explained
from wloop.jobs.due import Due
from wloop.server.commits import Commits
from wloop.server.engines import Engines
from wloop.server.holds import Holds, Key
from wloop.server.journal import Journal
from wloop.server.queue_log import QueueLog
from wloop.server.waking import WakingClock
from wloop.services import agenda
from wloop.services.engine import Engine

TICK_SECONDS = 0.1
BRISK_SECONDS = 0.02
"""The tick for a second after the agenda was read, since one change tends to bring the next."""
REVIEW_SECONDS = 30.0
"""A process that dies commits nothing, so the agenda is also read this often regardless."""
SHARE = 0.2
"""The most of its time that the dispatcher spends reading the agenda while commits pour in."""
FLOOD_SHARE, FLOOD_EVENTS = 0.03, 30
"""The share once so many events come between two readings, as with a burst of webhooks."""
REST_SECONDS = 1.0
"""The longest that a stale agenda goes unread, and how long it does while jobs wait for room."""
STUCK_SECONDS = 90.0


class Dispatcher(ABC):
    def __init__(self, engines: Engines, journal: Journal) -> None:
        self._engines = engines
        self._journal = journal
        self._queue_log = QueueLog(journal)
        self._stopping = threading.Event()
        self._ended: SimpleQueue[tuple[Key, BaseException | None] | None] = SimpleQueue()
        """None only ends the wait for a tick."""
        self._dispatched: dict[Key, int] = {}
        """The jobs that are queued or running, each with the last event before it."""
        self._working: set[Key] = set()
        self._failing, self._fruitless = Holds(1, 300), Holds(0.05, 30)
        self._agenda: list[Due] = []
        self._behind = False
        """Jobs that it knows of wait for room, so there is no hurry to learn of more."""
        self._troubles: dict[str, str] = {}
        self._stale, self._loads, self._read_event = True, 0, 0
        self._read_at = self._rested_at = self._beat = time.monotonic()
        with engines.current() as engine:
            self._commits, self._bell = Commits(engine.store), engine.store.bell
            self._clock = WakingClock(engine.store.clock, self._wake)
        self.thread = threading.Thread(target=self._run, name="dispatcher", daemon=True)

    @property
    def beating(self) -> bool:
        return time.monotonic() - self._beat < STUCK_SECONDS

    @property
    def healthy(self) -> bool:
        return self.beating and self.thread.is_alive() and not self._stopping.is_set()

    @property
    def working(self) -> set[Key]:
        return self._working.copy()

    def stop(self) -> None:
        """Start nothing more, not even what is queued."""
        self._stopping.set()

    def _run(self) -> None:
        self._bell.listen(lambda: self._ended.put(None), apart=BRISK_SECONDS)
        while True:
            brisk = time.monotonic() - self._read_at < 1 and not self._behind
            with suppress(Empty):
                if ended := self._ended.get(timeout=BRISK_SECONDS if brisk else TICK_SECONDS):
                    self._note_end(*ended)
            if not self._try("dispatching", self._tick):
                time.sleep(1)

    def _tick(self) -> None:
        now, last_event = self._clock.now(), self._commits.last_event
        self._stale |= self._commits.matter(working=bool(self._working))
        if self._commits.last_event != last_event:
            self._journal.stir()
            self._fruitless.keep(())
        leading = self._tend()
        moment = self._beat = time.monotonic()
        if self._stopping.is_set() or not leading:
            return
        self._stale |= self._loads != self._engines.loads or moment > self._review_at
        if self._stale and moment >= self._rested_at:
            self._read(now)
        self._dispatch(now)

    @abstractmethod
    def _tend(self) -> bool:
        """See to the queues, and say whether it is for this process to fill them."""

    @abstractmethod
    def _dispatch(self, now: datetime) -> None: ...

    @abstractmethod
    def _perform(self, engine: Engine, kind: str, subject: str) -> None: ...

    @abstractmethod
    def _wake(self, now: datetime) -> None: ...

    @property
    def _review_at(self) -> float:
        return self._read_at + REVIEW_SECONDS

    def _read(self, now: datetime) -> None:
        began, found = time.thread_time(), list[Due]()
        if self._loads != (loads := self._engines.loads):
            self._failing.keep(())
        self._stale, self._loads = False, loads
        with self._engines.current() as engine:
            for name, source in agenda.sources().items():
                self._try(name, lambda: found.extend(source(engine)))  # noqa: B023
        self._agenda = sorted(found, key=lambda due: due.at)
        self._failing.keep({*self._dispatched, *((due.kind, due.subject) for due in found)})
        overdue = ((due.kind, due.subject) for due in found if due.at <= now)
        self._fruitless.keep({*self._dispatched, *overdue})
        self._read_at = time.monotonic()
        before, self._read_event = self._read_event, self._commits.last_event
        flood = before and self._read_event - before > FLOOD_EVENTS
        rest = (time.thread_time() - began) * (1 / (FLOOD_SHARE if flood else SHARE) - 1)
        rest = REST_SECONDS if self._behind else min(REST_SECONDS, rest)
        self._rested_at = self._read_at + rest

    def _ready(self, now: datetime) -> Iterator[Due]:
        moment = time.monotonic()
        for due in self._agenda:
            if due.at > now:
                break
            key = due.kind, due.subject
            held = self._failing.holds(key, moment) or self._fruitless.holds(key, moment)
            if not held and key not in self._dispatched:
                yield due

    def _work(self, kind: str, subject: str) -> BaseException | None:
        """This alone runs in a queue's thread."""
        key, failure = (kind, subject), None
        self._working.add(key)
        try:
            if not self._stopping.is_set():
                # The machine may have slept while the job was in its queue.
                self._clock.now()
                with self._engines.current() as engine:
                    self._perform(engine, kind, subject)
        except BaseException as error:
            failure = error
        self._working.discard(key)
        return failure

    def _note_end(self, key: Key, failure: BaseException | None) -> None:
        """The agenda is read again before the job can be, so no wake-up is lost or doubled."""
        self._stale = True
        if self._dispatched.pop(key) == self._commits.last_event:
            self._fruitless.strike(key, time.monotonic())
        if failure is None:
            self._failing.forgive(key)
        else:
            wait = self._failing.strike(key, time.monotonic())
            note = f"{explained(failure)}; not again for {wait:.0f} s"
            self._journal.note("job.failed", " ".join(key).strip(), note, failure)

    def _try(self, name: str, work: Callable[[], None]) -> bool:
        """A fault that lasts is told of once."""
        try:
            work()
        except sa.exc.DBAPIError as error:
            # The store's own failures come as `Refused`.
            self._queue_log.database_failed(error)
            return False
        except Exception as error:
            if self._troubles.get(name) != (note := explained(error)):
                self._journal.note("daemon.trouble", name, note, error)
            self._troubles[name] = note
            return False
        self._troubles.pop(name, None)
        return True
