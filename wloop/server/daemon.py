"""Starts the daemon's parts, and stops them."""

import os
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty
from typing import TYPE_CHECKING, Any

from wloop.api import Refused
from wloop.jobs.calls import explained
from wloop.profile.home import Home
from wloop.profile.survey import Survey
from wloop.server import premises, web
from wloop.server.engines import Engines
from wloop.server.journal import Journal, Show
from wloop.server.listening import Listeners
from wloop.server.loading import Loaded, Loader
from wloop.server.notifier import Notifier
from wloop.server.presence import Presence
from wloop.server.release_calls import Calls
from wloop.server.reloading import Reloader
from wloop.server.stopping import Signals, wind_down
from wloop.services import notifications, releases
from wloop.services.agenda import UPKEEP
from wloop.services.daemon import REPORT
from wloop.services.declared import Declared
from wloop.services.engine import open_store
from wloop.store.clock import Clock
from wloop.store.database import Store
from wloop.store.machines import label, this_machine
from wloop.store.timers import Timers

if TYPE_CHECKING:
    from wloop.server.dispatcher import Dispatcher

SWITCH_SECONDS = 0.001
"""A thread that has the store's write lock waits this long for a busy one after each statement.
Python's own 5 ms would be most of a transaction."""


def serve(
    home: Home,
    lock: Callable[[], None],
    listen: Callable[[], socket.socket | None],
    show: Show,
    leave: Callable[[int], None],
    parallel: int | None = None,
) -> None:
    """`leave` has to end the process: a thread may still wait for a service that hangs.

    With no socket to listen on, it is a worker.
    """
    sys.setswitchinterval(SWITCH_SECONDS)
    store = open_store(Declared(home), Clock())
    lock()
    survey, loader = Survey.of(home), Loader(home)
    loaded = loader.load()
    leave(_Daemon(store, loader, listen(), show, parallel).run(loaded, survey))


class _Daemon:
    def __init__(
        self,
        store: Store,
        loader: Loader,
        listener: socket.socket | None,
        show: Show,
        parallel: int | None,
    ) -> None:
        self._store = store
        self._listener = listener
        self._url = premises.url_of(listener) if listener else ""
        self._signals = Signals()
        self._engines = Engines()
        self._show = show
        self._journal = Journal(store, self._hear)
        self._notifier = Notifier(self._engines.current, self._journal.note)
        self._listeners = Listeners(self._engines, self._journal)
        self._calls = Calls(self._engines, self._gate_failed)
        self._reloader = Reloader(loader, self._engines, self._journal, self._publish)
        self._presence = Presence(self._engines, self._journal, parallel) if store.shared else None

    def run(self, loaded: Loaded, survey: Survey) -> int:
        """Until a signal comes or a part fails. The result is the exit status."""
        home = loaded.declared.home
        dispatcher = self._begin(loaded)
        # This frame lasts as long as the process, and must not keep the first profile alive.
        del loaded
        dead = self._wait(self._start_parts(dispatcher, home, survey))
        self._stop(dispatcher, dead)
        return 1 if dead else 0

    def _begin(self, loaded: Loaded) -> "Dispatcher":
        notifications.begin(self._store)
        self._engines.replace(loaded)
        with self._engines.current() as engine:
            releases.stop_orphans(engine)
        dispatcher = self._dispatcher()
        with self._store.write():
            machine = this_machine(self._store)
            words = [
                self._url and f"listening on {self._url}",
                machine and f"working as {label(self._store, machine)}",
            ]
            note, pid = ", ".join(filter(None, words)), str(os.getpid())
            self._store.log("daemon.started", pid, None, "daemon", note=note, address=self._url)
        self._reloader.announce(loaded)
        return dispatcher

    def _start_parts(
        self, dispatcher: "Dispatcher", home: Home, survey: Survey
    ) -> list[threading.Thread]:
        follow = partial(self._reloader.follow, home, survey, self._listeners.restart)
        parts = [dispatcher.thread, _thread("watcher", follow)]
        if self._listener:
            answer = partial(web.answer, self._listener, self._engines, self._calls, self._journal)
            server = _thread("server", lambda: answer(lambda: dispatcher.healthy))
            parts += [self._notifier.thread, server]
        if self._presence:
            self._presence.healthy = lambda: dispatcher.beating
            parts.append(self._presence.thread)
        else:
            self._listeners.want(True)
        for part in parts:
            part.start()
        return parts

    def _wait(self, parts: list[threading.Thread]) -> str:
        """The name of the part that has failed, or nothing after a signal."""
        while not self._signals.count:
            for part in parts:
                if not part.is_alive():
                    return part.name
            with suppress(Empty):
                self._signals.arrived.get(timeout=1)
            _leave_removed_directory()
        return ""

    def _stop(self, dispatcher: "Dispatcher", dead: str) -> None:
        def busy() -> bool:
            return any(kind not in UPKEEP for kind, _ in dispatcher.working)

        dispatcher.stop()
        self._calls.close()
        self._listeners.want(False)
        if self._presence:
            self._presence.tell(stopping=True)
        if dead:
            self._journal.note_own("daemon.stopping", f"its {dead} has failed")
        elif busy():
            note = "waiting for running work; a second signal waits less"
            self._journal.note_own("daemon.stopping", note)
        wind_down(self._signals, busy, self._sending, None if dead else self._drain())
        self._close()

    def _dispatcher(self) -> "Dispatcher":
        if self._presence:
            from wloop.server.sharing import TeamDispatcher

            return TeamDispatcher(
                self._engines, self._journal, self._presence, self._listeners.want
            )
        from wloop.server.solo import SoloDispatcher

        return SoloDispatcher(self._engines, self._journal)

    def _drain(self) -> float | None:
        with self._engines.current() as engine:
            drain = engine.declared.config.settings.team.drain
        return drain.total_seconds() if self._presence else None

    def _hear(self, event: Mapping[str, Any]) -> None:
        self._notifier.hear(event)
        self._show(event)

    def _gate_failed(self, workflow: str, error: Exception) -> None:
        self._journal.note("release.failed", workflow, explained(error), error)

    def _publish(self, problems: list[str]) -> None:
        if self._presence:
            self._presence.tell(problems=problems, url=self._url)
        else:
            with suppress(Refused):
                Timers(self._store).set(REPORT, None, {"problems": problems, "url": self._url})

    def _sending(self) -> bool:
        with suppress(Refused), self._engines.current() as engine:
            return bool(engine.drafts.find(["sending"]))
        return False

    def _close(self) -> None:
        if self._presence:
            self._presence.leave()
        else:
            with suppress(Refused):
                Timers(self._store).remove(REPORT)
        self._journal.note_own("daemon.stopped", "")
        self._notifier.close()
        self._journal.close()
        self._engines.close()


def _leave_removed_directory() -> None:
    """A daemon outlives the directory that it was started in, and a turn asks for it."""
    try:
        Path.cwd()
    except FileNotFoundError:
        os.chdir("/")


def _thread(name: str, work: Callable[[], None]) -> threading.Thread:
    return threading.Thread(target=work, name=name, daemon=True)
