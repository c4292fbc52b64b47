"""Keeps the daemon on the files as they were last saved, and reports what is wrong with them."""

import time
from collections.abc import Callable

from wloop.api import Refused
from wloop.lang.amounts import count
from wloop.profile.home import Home
from wloop.profile.survey import Survey
from wloop.server.engines import Engines
from wloop.server.journal import Journal
from wloop.server.loading import Loaded, Loader
from wloop.server.saves import saves

HOLDING = "no rule releases a draft while"
RETRY_SECONDS = 5.0


class Reloader:
    def __init__(
        self,
        loader: Loader,
        engines: Engines,
        journal: Journal,
        publish: Callable[[list[str]], None],
    ) -> None:
        """`publish` puts the problems where `wloop status` finds them."""
        self._loader = loader
        self._engines = engines
        self._journal = journal
        self._publish = publish
        self._problems: list[str] = []

    def announce(self, first: Loaded) -> None:
        self._report(first.problems)
        if doubt := first.declared.doubt:
            self._journal.note_own("daemon.problem", f"{HOLDING} {doubt}")

    def follow(self, home: Home, known: Survey, reloaded: Callable[[], None]) -> None:
        for _ in saves(home, known):
            self.reload(reloaded)

    def reload(self, reloaded: Callable[[], None]) -> None:
        """A store that is down is waited for, since the files may never be saved again."""
        while True:
            try:
                return self._load(reloaded)
            except Exception as error:
                self._fail(error)
                if not (isinstance(error, Refused) and error.code == "store"):
                    return None
            time.sleep(RETRY_SECONDS)

    def _load(self, reloaded: Callable[[], None]) -> None:
        loaded = self._loader.load()
        self._engines.replace(loaded)
        reloaded()
        self._report(loaded.problems)
        note = count(len(loaded.problems), "problem") if loaded.problems else "no problems"
        if doubt := loaded.declared.doubt:
            note += f"; {HOLDING} {doubt}"
        self._journal.note_own("daemon.reloaded", note)

    def _fail(self, error: Exception) -> None:
        problem = f"the saved files could not be loaded: {error!r}"
        with self._engines.current() as engine:
            engine.declared.latest.doubt = problem
        if self._problems != [problem]:
            self._journal.note("daemon.trouble", "reloading", problem, error)
            self._report([problem])

    def _report(self, problems: list[str]) -> None:
        self._publish(problems)
        for problem in problems:
            if problem not in self._problems:
                self._journal.note_own("daemon.problem", problem)
        self._problems = problems
        self._journal.stir()
