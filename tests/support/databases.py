"""Lends migrated databases, for a fraction of what a new one and its connections would cost.

A database that comes back is renamed, so nothing that a test left running can reach the next one.
It is emptied and lent again, unless the test has changed its tables or made it large.
"""

import secrets
from contextlib import contextmanager
from unittest import mock

import psycopg

from tests.support import postgres_sql
from wloop.store import database, schema
from wloop.store.backend import backend_at
from wloop.store.postgres.server import Server

SHAPE = """SELECT count(*), max(xmin::text::bigint) FROM (
    SELECT xmin FROM pg_class WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid >= 16384
    UNION ALL SELECT xmin FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_trigger WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_namespace WHERE oid >= 16384) AS ours"""
"""It differs after any CREATE, ALTER or DROP. The server's own objects have lower numbers."""
LARGE = """SELECT max(pg_relation_size(oid)) > 200000 FROM pg_class
    WHERE oid >= 16384 AND relkind = 'r'"""
EMPTY = ";".join(
    [
        "SET LOCAL session_replication_role = replica",
        *(f"DELETE FROM {name}" for name in schema.metadata.tables),
        f"DELETE FROM {schema.VERSION_TABLE}",
        f"INSERT INTO {schema.VERSION_TABLE} VALUES ('{schema.REVISION}')",
        "SELECT setval(oid::regclass, 1, false) FROM pg_class WHERE relkind = 'S'",
    ]
)


class Databases:
    def __init__(self, postgres, template):
        self._postgres, self._template = postgres, template
        self._shape = postgres.sql(SHAPE, postgres.url(template))
        self._spare = ""

    @contextmanager
    def lend(self):
        """Gives its URL. The stores that this process opens there share a pool that stays open."""
        name, server = self._take()
        url, dispose = self._postgres.url(name), server.engine.dispose

        def kept(path, given):
            return server if given == url else backend_at(path, given)

        try:
            with (
                mock.patch.object(database, "backend_at", kept),
                mock.patch.object(server.engine, "dispose"),
            ):
                yield url
        finally:
            dispose()
            postgres_sql.hang_up()
            self._take_back(name)

    def _take(self):
        name, self._spare = self._spare, ""
        if name:
            server = Server(self._postgres.url(name))
            with server.engine.connect() as connection:
                ask = connection.exec_driver_sql
                if ask(SHAPE).all() == self._shape and not ask(LARGE).scalar():
                    ask(EMPTY)
                    return name, server
            server.engine.dispose()
            self._postgres.drop(name)
        name = self._postgres.database(f"TEMPLATE {self._template}").rpartition("/")[2]
        return name, Server(self._postgres.url(name))

    def _take_back(self, name):
        spare, sql = f"lent_{secrets.token_hex(8)}", self._postgres.sql
        sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
        try:
            sql(f"ALTER DATABASE {name} RENAME TO {spare}")
        except psycopg.errors.ObjectInUse:
            self._postgres.drop(name)
        else:
            self._spare = spare
