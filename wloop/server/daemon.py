"""Starts the daemon's parts, and stops them."""

import os
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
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
from wloop.server.stopping import Signals, wind_down
from wloop.server.watching import saves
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

HOLDING = "no rule releases a draft while"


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
        self._loader = loader
        self._listener = listener
        self._url = premises.url_of(listener) if listener else ""
        self._signals = Signals()
        self._engines = Engines()
        self._show = show
        self._journal = Journal(store, self._hear)
        self._notifier = Notifier(self._engines.current, self._journal.note)
        self._listeners = Listeners(self._engines, self._journal)
        self._calls = Calls(self._engines, self._gate_failed)
        self._problems: list[str] = []
        self._presence = Presence(self._engines, self._journal, parallel) if store.shared else None

    def run(self, loaded: Loaded, survey: Survey) -> int:
        notifications.begin(self._store)
        self._engines.replace(loaded)
        with self._engines.current() as engine:
            releases.stop_orphans(engine)
        del engine
        dispatcher = self._dispatcher()
        with self._store.write():
            machine = this_machine(self._store)
            words = [
                self._url and f"listening on {self._url}",
                machine and f"working as {label(self._store, machine)}",
            ]
            note = ", ".join(filter(None, words))
            self._store.log("daemon.started", _pid(), None, "daemon", note=note, address=self._url)
        self._report(loaded.problems)
        if doubt := loaded.declared.doubt:
            self._journal.note("daemon.problem", _pid(), f"{HOLDING} {doubt}")
        home = loaded.declared.home
        del loaded
        parts = [dispatcher.thread, _thread("watcher", lambda: self._follow(home, survey))]
        if listener := self._listener:
            server = _thread("server", lambda: self._answer(listener, lambda: dispatcher.healthy))
            parts += [self._notifier.thread, server]
        if self._presence:
            self._presence.healthy = lambda: dispatcher.beating
            parts.append(self._presence.thread)
        else:
            self._listeners.want(True)
        for part in parts:
            part.start()
        while not (self._signals.count or (dead := [it for it in parts if not it.is_alive()])):
            with suppress(Empty):
                self._signals.arrived.get(timeout=1)
            _leave_removed_directory()
        dispatcher.stop()
        self._calls.close()
        self._listeners.want(False)
        if self._presence:
            self._presence.tell(stopping=True)
        status = 0 if self._signals.count else 1

        def busy() -> bool:
            return any(kind not in UPKEEP for kind, _ in dispatcher.working)

        if status:
            self._journal.note("daemon.stopping", _pid(), f"its {dead[0].name} has failed")
        elif busy():
            note = "waiting for running work; a second signal waits less"
            self._journal.note("daemon.stopping", _pid(), note)
        wind_down(self._signals, busy, self._sending, None if status else self._drain())
        self._close()
        return status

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

    def _answer(self, listener: socket.socket, healthy: Callable[[], bool]) -> None:
        def trouble(provider: str, error: Refused) -> None:
            if told.get(provider) != str(error):
                self._journal.note("webhook.failed", provider, str(error))
            told[provider] = str(error)

        told: dict[str, str] = {}
        app = web.application(self._engines, self._calls, healthy, trouble, self._request_failed)
        web.answer(listener, app)

    def _request_failed(self, path: str, error: Exception) -> None:
        self._journal.note("request.failed", path, explained(error), error)

    def _gate_failed(self, workflow: str, error: Exception) -> None:
        self._journal.note("release.failed", workflow, explained(error), error)

    def _follow(self, home: Home, survey: Survey) -> None:
        for _ in saves(home, survey):
            try:
                self._reload()
            except Exception as error:
                problem = f"the saved files could not be loaded: {error!r}"
                with self._engines.current() as engine:
                    engine.declared.doubt = problem
                self._journal.note("daemon.trouble", "reloading", problem, error)
                self._report([problem])

    def _reload(self) -> None:
        loaded = self._loader.load()
        self._engines.replace(loaded)
        self._listeners.restart()
        self._report(loaded.problems)
        count = len(loaded.problems)
        note = f"{count or 'no'} problem{'' if count == 1 else 's'}"
        if doubt := loaded.declared.doubt:
            note += f"; {HOLDING} {doubt}"
        self._journal.note("daemon.reloaded", _pid(), note)

    def _report(self, problems: list[str]) -> None:
        if self._presence:
            self._presence.tell(problems=problems, url=self._url)
        else:
            with suppress(Refused):
                Timers(self._store).set(REPORT, None, {"problems": problems, "url": self._url})
        for problem in problems:
            if problem not in self._problems:
                self._journal.note("daemon.problem", _pid(), problem)
        self._problems = problems
        self._journal.stir()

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
        self._journal.note("daemon.stopped", _pid(), "")
        self._notifier.close()
        self._journal.close()
        self._engines.close()


def _leave_removed_directory() -> None:
    """A daemon outlives the directory that it was started in, and a turn asks for it."""
    try:
        Path.cwd()
    except FileNotFoundError:
        os.chdir("/")


def _pid() -> str:
    return str(os.getpid())


def _thread(name: str, work: Callable[[], None]) -> threading.Thread:
    return threading.Thread(target=work, name=name, daemon=True)
