"""The dispatcher of a daemon that has its store to itself."""

from datetime import datetime

from wloop.server.dispatcher import Dispatcher
from wloop.server.engines import Engines
from wloop.server.holds import Key
from wloop.server.journal import Journal
from wloop.server.queues.solo import SoloQueues
from wloop.services import agenda, unattended
from wloop.services.engine import Engine


class SoloDispatcher(Dispatcher):
    def __init__(self, engines: Engines, journal: Journal) -> None:
        super().__init__(engines, journal)
        with engines.current() as engine:
            parallel = engine.declared.config.settings.turns.parallel
            self._queues = SoloQueues(engine.declared.home.state, parallel, self._job)
        self._clock.now()

    def _tend(self) -> bool:
        self._queues.tidy()
        return True

    def _read(self, now: datetime) -> None:
        with self._engines.current() as engine:
            self._queues.allow(engine.declared.config.settings.turns.parallel)
        super()._read(now)

    def _dispatch(self, now: datetime) -> None:
        if self._stale:
            return
        before = len(self._dispatched)
        for due in self._ready(now):
            self._queues.add(due)
            self._dispatched[due.kind, due.subject] = self._commits.last_event
        if len(self._dispatched) > before:
            self._queues.wake()

    def _job(self, kind: str, subject: str) -> None:
        self._ended.put(((kind, subject), self._work(kind, subject)))

    def _perform(self, engine: Engine, kind: str, subject: str) -> None:
        agenda.perform(engine, kind, subject)

    def _note_end(self, key: Key, failure: BaseException | None) -> None:
        self._queues.ended(*key)
        super()._note_end(key, failure)

    def _wake(self, now: datetime) -> None:
        with self._engines.current() as engine:
            unattended.wake(engine, now)
        self._stale = True
