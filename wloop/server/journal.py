"""The daemon's output: a line for each event, whichever process logged it."""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused
from wloop.lang.text import visible
from wloop.store.database import Store
from wloop.store.machines import this_machine
from wloop.store.schema import events
from wloop.store.tokens import Tokens

Show = Callable[[Mapping[str, Any]], None]


class Journal:
    """It writes from a thread of its own, so that a reader who stalls holds up no work."""

    def __init__(self, store: Store, show: Show) -> None:
        self._store = store
        self._show = show
        self._shown = store.last_event()
        self._whose = {"machine_id": this_machine(store)} if store.shared else {}
        self._unstored: list[str] = []
        self._stirred = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def note(self, kind: str, subject: str, note: str, error: BaseException | None = None) -> None:
        """Log an event of the daemon's own. A bug's traceback goes to stderr."""
        if error and not isinstance(error, Refused | OSError):
            self._unstored.append("".join(traceback.format_exception(error)).rstrip())
        try:
            with self._store.write():
                self._store.log(kind, subject, None, "daemon", note=note)
        except Refused as failure:
            self._unstored.append(f"wloop: {kind} {subject}: {note} (not logged: {failure})")
        self.stir()

    def note_own(self, kind: str, note: str) -> None:
        """Log an event whose subject is this process."""
        self.note(kind, str(os.getpid()), note)

    def stir(self) -> None:
        self._stirred.set()

    def close(self) -> None:
        self._closing = True
        self.stir()
        self._thread.join(2)

    def _run(self) -> None:
        last = False
        while not last:
            self._stirred.wait()
            self._stirred.clear()
            last = self._closing
            # The terminal may be gone, which is no reason to stop working.
            with suppress(Refused, OSError):
                # Another process may have minted one. A store that is down must silence nothing.
                with suppress(Refused):
                    Tokens(self._store).conceal_all()
                while self._unstored:
                    print(visible(self._unstored.pop(0)), file=sys.stderr, flush=True)
                newer = sa.select(events).where(events.c.id > self._shown).order_by(events.c.id)
                for event in self._store.rows(newer):
                    self._shown = event.id
                    self._show(event._asdict() | self._whose)
