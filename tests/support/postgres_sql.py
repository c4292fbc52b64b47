"""Runs a test's SQL on PostgreSQL, and gives the values that SQLite would."""

import re
from contextlib import contextmanager

import psycopg
from psycopg.types.string import TextLoader

from tests.support.postgres import Kept
from wloop.store.postgres.escapes import unescape
from wloop.store.postgres.server import BEGIN, STAMP

_KEPT = Kept()
hang_up = _KEPT.close


def run_like_sqlite(url, statement):
    with _KEPT.connection(url) as connection:
        for kind in ("json", "timestamp"):
            connection.adapters.register_loader(kind, TextLoader)
        if statement.lstrip().upper().startswith("SELECT"):
            return [tuple(map(unescape, row)) for row in connection.execute(statement)]
        statement = re.sub(
            r"replace\((payload|plan)(,.*)\)", r"replace(\1::text\2)::json", statement
        )
        # As a replica, it ignores foreign keys, as a plain connection to SQLite does.
        connection.execute("SET session_replication_role = replica")
        connection.execute(f"{BEGIN}; {statement}; {STAMP}; COMMIT")
        return []


@contextmanager
def locked(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(BEGIN)
        yield
