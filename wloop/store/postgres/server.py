"""A database that several machines share."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import cast

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from wloop.api import Refused
from wloop.store import schema
from wloop.store.postgres import connecting

WRITE_LOCK = int.from_bytes(b"wloop")
BEGIN_ASIDE = "BEGIN ISOLATION LEVEL READ COMMITTED"
BEGIN = f"{BEGIN_ASIDE}; SELECT pg_advisory_xact_lock({WRITE_LOCK})"
STAMP = f"""UPDATE {schema.VERSION_TABLE} SET version_num = version_num
    WHERE pg_current_xact_id_if_assigned() IS NOT NULL RETURNING version_num"""
"""Only if something was written. `version` is the transaction that last wrote this row."""
VERSION = f"SELECT xmin FROM {schema.VERSION_TABLE}".encode()
SNAPSHOT = """BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = '1h'"""
LOCKED = "it is locked by another change"
REASONS: dict[type[Exception], str] = {
    psycopg.errors.LockNotAvailable: LOCKED,
    psycopg.errors.ProgramLimitExceeded: "a key or a name is longer than 2,600 bytes",
    sa.exc.PendingRollbackError: "the connection was lost",
    sa.exc.TimeoutError: "all of its connections are busy",
}


class Server:
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            # libpq's own words quote the URL.
            message = "database_url is not a URL that PostgreSQL takes; check what follows ? and %"
            raise Refused("store", message) from None
        user, port = given.get("user"), given.get("port")
        host = f"{given.get('host', '')}{f':{port}' if port else ''}"
        self.name = f"postgresql://{f'{user}@' if user else ''}{host}/{given.get('dbname', '')}"
        self.engine = connecting.engine_for(given)
        self._writer = threading.Lock()

    def opening(self) -> AbstractContextManager[None]:
        return nullcontext()

    def accept(self, connection: sa.Connection) -> None:
        encoding = _driver(connection.connection).info.parameter_status("server_encoding")
        if encoding != "UTF8":
            message = f"the store {self.name} is in {encoding}; create it with ENCODING 'UTF8'"
            raise Refused("store", message)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        # If its threads queued at the server, a frozen process would get the lock once for each.
        if not self._writer.acquire(timeout=connecting.WAIT_SECONDS):
            raise Refused("store", f"the store {self.name} failed: {LOCKED}")
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql(BEGIN)
                yield connection
                self._commit(connection)
        finally:
            self._writer.release()

    @contextmanager
    def aside(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(BEGIN_ASIDE)
            yield connection
            self._commit(connection)

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(SNAPSHOT)
            yield connection

    @contextmanager
    def unhurried(self, connection: sa.Connection) -> Iterator[None]:
        driver = _driver(connection.connection)
        connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
        driver.patient = True
        try:
            yield
        finally:
            driver.patient = False

    def version(self) -> object:
        """An idle daemon asks ten times a second, so this goes around the layers that cost most."""
        try:
            with closing(self.engine.raw_connection()) as pooled:
                try:
                    return _driver(pooled).value(VERSION)
                except psycopg.Error:
                    pooled.invalidate()
                    raise
        except psycopg.Error as error:
            raise Refused("store", f"the store {self.name} failed: {self.reason(error)}") from error

    def reason(self, error: Exception) -> str:
        if known := REASONS.get(type(error)):
            return known
        # The lines after the first quote the statement or its values.
        said = str(error).partition("\n")[0]
        return said.rpartition("failed: ")[2].removeprefix("FATAL:  ").removeprefix("fe_sendauth: ")

    def _commit(self, connection: sa.Connection) -> None:
        # PostgreSQL would answer COMMIT with a rollback, and no error.
        if _driver(connection.connection).info.transaction_status == TransactionStatus.INERROR:
            raise Refused("store", f"the store {self.name} failed: it refused a part of a change")
        # Another machine may have upgraded the store since this one opened it.
        schema.refuse_newer(connection.exec_driver_sql(STAMP).scalar(), self.name)
        connection.commit()


def unguarded(connection: sa.Connection) -> bool:
    """Whether the server let it in without a password or a certificate."""
    driver = _driver(connection.connection)
    return not (driver.pgconn.used_password or "sslcert" in driver.info.get_parameters())


def _driver(pooled: sa.PoolProxiedConnection) -> connecting.Connection:
    return cast("connecting.Connection", pooled.driver_connection)
