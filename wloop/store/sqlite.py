"""A database that is a file of one machine."""

import itertools
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa

from wloop.store.locks import locked

_OPENED = itertools.count()


class File:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        url = sa.URL.create("sqlite", database=self.name)
        self.engine = sa.create_engine(url, connect_args={"timeout": 30, "isolation_level": None})
        sa.event.listen(self.engine, "connect", _configure)
        self._number, self._lock = next(_OPENED), threading.Lock()
        self._onlooker: sqlite3.Connection | None = None

    def opening(self) -> AbstractContextManager[None]:
        # Switching to WAL does not wait for other connections, so first opens take turns.
        return locked(Path(f"{self.name}.lock"))

    def accept(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def aside(self) -> AbstractContextManager[sa.Connection]:
        return self.write()

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    def unhurried(self, connection: sa.Connection) -> AbstractContextManager[None]:
        return nullcontext()

    def version(self) -> object:
        """SQLite tells a connection of the commits of the others, so this one makes none."""
        with self._lock:
            self._onlooker = self._onlooker or sqlite3.connect(
                self.name, isolation_level=None, check_same_thread=False
            )
            return self._number, self._onlooker.execute("PRAGMA data_version").fetchall()[0][0]

    def reason(self, error: Exception) -> str:
        return str(error)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # FULL, because a `sending` that a power cut takes back would be sent again.
    for pragma in ("synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
