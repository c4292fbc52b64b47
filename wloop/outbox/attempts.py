"""Tells whether a draft's last call to its provider is still being made on this machine.

The caller holds a lock on a file while the call lasts, and the file stays until the store has the
call's end. So that end is known even if the store was down, or the claim had passed to another.
"""

import secrets
from contextlib import ExitStack, suppress
from pathlib import Path

import sqlalchemy as sa

from wloop.api import Refused
from wloop.store.database import Store
from wloop.store.locks import is_locked, locked
from wloop.store.schema import events


class Attempt:
    def __init__(self, file: Path) -> None:
        self.draft_id, _, self.id = file.name.partition(".")
        self._file = file
        self._lock = ExitStack()

    def begin(self) -> None:
        try:
            self._lock.enter_context(locked(self._file))
        except OSError as error:
            raise Refused("store", f"{self._file} cannot be made: {error.strerror}") from error

    def end(self) -> None:
        self._lock.close()

    def forget(self) -> None:
        with suppress(OSError):
            self._file.unlink()


class Attempts:
    def __init__(self, store: Store, machine: str) -> None:
        self._store = store
        # A copied home has the original's files, and nobody holds their locks.
        self._directory = store.path.parent / "sending" / machine

    def new(self, draft_id: str) -> Attempt:
        """Its id belongs in the event `draft.sending`, as `attempt`."""
        return Attempt(self._directory / f"{draft_id}.{secrets.token_hex(8)}")

    def running(self, draft_id: str) -> bool | None:
        """Of the draft's last one. None if this machine has no trace of it."""
        query = sa.select(events.c.data).filter_by(subject=draft_id)
        # As a bare column it could lead SQLite to its own index, and to every call ever made.
        query = query.where(events.c.kind + "" == "draft.sending")
        for (data,) in self._store.rows(query.order_by(events.c.id.desc()).limit(1)):
            return is_locked(self._directory / f"{draft_id}.{data.get('attempt')}")
        return None

    def ended(self) -> list[Attempt]:
        """Those that are not yet forgotten."""
        return [Attempt(it) for it in self._directory.glob("*.*") if is_locked(it) is False]
