"""A worker's row, and the heartbeat that keeps it alive."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from wloop.api import Refused
from wloop.jobs.team import Team
from wloop.server.engines import Engines
from wloop.server.journal import Journal
from wloop.services import unattended
from wloop.services.engine import Engine
from wloop.store.machines import check_clock
from wloop.store.schema import workers

TWIN = (
    "another worker has started as this machine, so one of the two is a copy of the other's disk; "
    "remove state/machine from the copy's home"
)


class Presence:
    def __init__(self, engines: Engines, journal: Journal, parallel: int | None) -> None:
        self.id = secrets.token_hex(8)
        self.healthy: Callable[[], bool] = lambda: True
        """A worker that is stuck falls silent, so that the others take over."""
        self._engines = engines
        self._journal = journal
        self._parallel = parallel
        self._report: dict[str, Any] = {"problems": [], "url": "", "stopping": False}
        self._profile, self._lease = "", 0.0
        self._joined = self._missed = False
        self._left = threading.Event()
        self._beat_at = self._unbroken_since = time.monotonic()
        self.thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)

    @property
    def steady(self) -> bool:
        """Whether another's silence means anything. After an outage, all of them seem dead."""
        now = time.monotonic()
        return now - self._beat_at < self._lease / 2 < now - self._unbroken_since

    def tell(self, **report: object) -> None:
        self._report = self._report | report
        with suppress(Refused):
            self.beat()

    def beat(self, *, slept: bool = False) -> None:
        with self._engines.current() as engine:
            check_clock(engine.store)
            with engine.store.write():
                if not self._left.is_set():
                    self._renew(engine, slept or self._missed)
            self._lease = engine.claims.lease.total_seconds()
        before, self._beat_at = self._beat_at, time.monotonic()
        if self._missed or self._beat_at - before > self._lease / 2:
            self._unbroken_since = self._beat_at
        self._joined, self._missed = True, False
        # Only this machine can tell, and the job that settles may run on any.
        with suppress(Refused, OSError), self._engines.current() as engine:
            engine.outbox.note_ended_calls()

    def leave(self) -> None:
        self._left.set()
        with suppress(Refused), self._engines.current() as engine, engine.store.write() as open:
            open.execute(workers.delete().filter_by(id=self.id))

    def _renew(self, engine: Engine, slept: bool) -> None:
        store, now, team = engine.store, engine.store.clock.now(), Team.of(engine.store)
        here = [it.id for it in (*team.living, *team.silent) if it.machine == engine.machine]
        if self._joined and here not in ([], [self.id]):
            raise Refused("twin", TWIN)
        away = self.id not in {it.id for it in team.living}
        if (slept or away) and all(it.machine == engine.machine for it in team.takers):
            unattended.wake(engine, now)
        if self._profile != (profile := engine.declared.fingerprint) or away:
            self._profile, self._report = profile, self._report | {"since": now.timestamp()}
        # One that comes back goes to the end of the line, and leaves the lead where it is.
        store.put(
            workers,
            {"machine": engine.machine},
            id=self.id,
            parallel=self._parallel or engine.declared.config.settings.turns.parallel,
            profile=profile,
            report=self._report,
            lease_until=now + engine.claims.lease,
            **({"started_at": now} if away else {}),
        )

    def _run(self) -> None:
        while not self._left.wait(min(self._lease / 4, 1) if self._missed else self._lease / 4):
            try:
                if self.healthy():
                    self.beat()
            except Refused as error:
                if not self._missed or error.code == "twin":
                    self._journal.note("daemon.trouble", "heartbeat", str(error))
                if error.code == "twin":
                    return
                self._missed = True
