"""Opens the store and hands out transactions."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused
from wloop.lang.masking import conceal_url, masked
from wloop.store import fences, schema, statements
from wloop.store.backend import backend_at
from wloop.store.bell import Bell
from wloop.store.clock import Clock

FAILURES = sa.exc.DBAPIError, sa.exc.TimeoutError, sa.exc.PendingRollbackError, sqlite3.Error
MAX_SUBJECT = 600
"""Of an event, which may be about a path that someone asked for. An index has to hold it."""
Row = sa.Row[*tuple[Any, ...]]
Select = statements.Select
_RUN: ContextVar[str | None] = ContextVar("run", default=None)


class Store:
    def __init__(self, directory: Path, clock: Clock, url: str = "") -> None:
        """With a URL the rows are in PostgreSQL, and nothing is at `path`."""
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = directory / "wloop.db"
        self.url, self.shared = url, bool(url)
        conceal_url(url)
        self.clock = clock
        self.bell = Bell(directory)
        self._open = threading.local()
        self._backend = backend_at(self.path, url)
        self.name = self._backend.name
        try:
            with self._backend.opening():
                self._migrate()
        except Refused:
            self.close()
            raise

    def close(self) -> None:
        self._backend.engine.dispose()

    def write(self, *, aside: bool = False) -> AbstractContextManager[sa.Connection]:
        """A transaction. One that is opened inside another is a part of it.

        Writers take turns. One `aside` need not, so it may only update one row, decide nothing by
        what it reads, and log no event.
        """
        if getattr(self._open, "only_reads", False):
            raise RuntimeError("nothing can be written inside a snapshot")
        return self._transaction(self._backend.aside if aside else self._backend.write)

    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that only reads, sees one state of the store, and holds up nobody."""
        return self._transaction(self._backend.snapshot)

    def version(self) -> object:
        """It differs from the last one if any process has committed a change since."""
        try:
            return self._backend.version()
        except FAILURES as error:
            raise self._failed(error) from error

    def rows(self, query: sa.Executable, /, **values: object) -> list[Row]:
        """`values` are for the parameters of a query that the caller keeps."""
        # One statement sees one state of the store, with or without a transaction.
        with self._transaction(self._backend.engine.connect) as connection:
            return list(connection.execute(query, values))

    def row(self, table: sa.Table, **key: str | int) -> Row | None:
        with self._transaction(self._backend.engine.connect) as connection:
            return connection.execute(statements.select(table, *key), key).first()

    def matching(
        self, query: Select, table: sa.Table, limit: int | None, where: Mapping[str, object]
    ) -> list[Row]:
        """The rows of a query that the caller keeps, with these values in columns of the table."""
        nulls = ((name, value is None) for name, value in where.items())
        values = {f"is_{name}": value for name, value in where.items() if value is not None}
        with self._transaction(self._backend.engine.connect) as connection:
            return list(
                connection.execute(statements.narrowed(query, table, limit, *nulls), values)
            )

    def insert(self, table: sa.Table, **values: object) -> None:
        if (gathered := getattr(self._open, "gathered", {}).get(table)) is not None:
            gathered.append(values)
            return
        with self.write() as connection:
            connection.execute(statements.insert(table), values)

    @contextmanager
    def gathering(self, *tables: sa.Table) -> Iterator[None]:
        """A transaction whose inserts into each of these tables are one statement, at its end.

        So they cannot be read in it, and must all name the same columns.
        """
        gathered: dict[sa.Table, list[dict[str, object]]] = {table: [] for table in tables}
        with self.write() as connection:
            self._open.gathered = gathered
            try:
                yield
            finally:
                del self._open.gathered
            for table, rows in gathered.items():
                if rows:
                    connection.execute(statements.insert(table), rows)

    def update(self, table: sa.Table, where: Mapping[str, object], **values: object) -> bool:
        """Whether any row matched."""
        statement = statements.update(
            table, *((name, value is None) for name, value in where.items())
        )
        if any(isinstance(value, sa.ClauseElement) for value in values.values()):
            statement, values = statement.values(values), {}
        values |= {f"is_{name}": value for name, value in where.items() if value is not None}
        with self.write() as connection:
            return connection.execute(statement, values).rowcount > 0

    def put(self, table: sa.Table, where: Mapping[str, object], **values: object) -> None:
        with self.write():
            if not self.update(table, where, **values):
                self.insert(table, **where, **values)

    def log(self, kind: str, subject: str, unit: str | None, actor: str, /, **data: object) -> None:
        """Add an event, inside the transaction of the change that it tells of."""
        if not hasattr(self._open, "connection"):
            raise RuntimeError(f"the event {kind} must commit with its change")
        subject = subject[:MAX_SUBJECT]
        # Errors arrive under these keys, in the words of a service, an agent or git.
        data |= {
            key: masked(it) for key in ("note", "error") if isinstance(it := data.get(key), str)
        }
        about = {"kind": kind, "subject": subject, "unit": unit, "actor": actor, "run": _RUN.get()}
        self.insert(schema.events, at=self.clock.now(), data=data, **about)
        self._open.logged = True

    @contextmanager
    def causing(self, run: str | None) -> Iterator[None]:
        """The events that are logged meanwhile are this run's doing."""
        token = _RUN.set(run)
        try:
            yield
        finally:
            _RUN.reset(token)

    def last_event(self) -> int:
        """Its id, or 0 if there is none."""
        return int(self.rows(sa.select(sa.func.max(schema.events.c.id)))[0][0] or 0)

    def new_id(self, table: sa.Table, digits: int) -> str:
        while True:
            candidate = secrets.token_hex(digits // 2)
            if not self.row(table, id=candidate):
                return candidate

    def complete_id(self, table: sa.Table, prefix: str, noun: str) -> str:
        """The one id that starts like this."""
        found = self.rows(sa.select(table.c.id).where(id_starts(table, prefix)).limit(2))
        if not found:
            raise Refused("not_found", f"there is no {noun} {prefix}")
        if len(found) > 1:
            raise Refused("ambiguous", f"more than one {noun} starts with {prefix}")
        return str(found[0].id)

    @contextmanager
    def _transaction(
        self, begin: Callable[[], AbstractContextManager[sa.Connection]]
    ) -> Iterator[sa.Connection]:
        if hasattr(self._open, "connection"):
            yield self._open.connection
            return
        self._open.logged = False
        try:
            with begin() as connection:
                self._open.connection = connection
                self._open.only_reads = begin == self._backend.snapshot
                try:
                    if begin in (self._backend.write, self._backend.aside):
                        fences.check()
                    yield connection
                finally:
                    del self._open.connection, self._open.only_reads
        except FAILURES as error:
            raise self._failed(error) from error
        if self._open.logged:
            self.bell.ring()

    def _failed(self, error: Exception) -> Refused:
        reason = self._backend.reason(getattr(error, "orig", error))
        return Refused("store", f"the store {self.name} failed: {reason}")

    def _revision(self) -> str | None:
        with self.snapshot() as connection:
            versions = sa.select(sa.table(schema.VERSION_TABLE, sa.column("version_num")))
            exists = sa.inspect(connection).has_table(schema.VERSION_TABLE)
            revision: str | None = connection.scalar(versions) if exists else None
        schema.refuse_newer(revision, self.name)
        return revision

    def _migrate(self) -> None:
        revision = self._revision()
        with self._transaction(self._backend.engine.connect) as connection:
            self._backend.accept(connection)
        if revision == schema.REVISION:
            return
        from alembic import command, config

        with self.write() as connection, self._backend.unhurried(connection):
            # Another machine may have come first, and with a newer wloop.
            self._revision()
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "wloop.store:migrations")
            command.upgrade(settings, "head")


def id_starts(table: sa.Table, prefix: str) -> sa.ColumnElement[bool]:
    """In either case. No index serves a LIKE, which only the ids of imported watches need."""
    prefix = prefix.strip() or "?"
    if table is schema.watches:
        return table.c.id.startswith(prefix, autoescape=True)
    return table.c.id.between(prefix.lower(), f"{prefix.lower()}~")
