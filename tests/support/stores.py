"""Chooses each test's store, and spares it what is the same for all: migrations and compiled SQL.

A store is still migrated from nothing in every subprocess, and in tests marked `first_open`.
"""

import os
import shutil
from fnmatch import fnmatch

import pytest
import sqlalchemy as sa

from tests.support import postgres_sql
from tests.support.databases import Databases
from tests.support.postgres import Postgres, programs
from wloop.store.clock import Clock
from wloop.store.database import Store


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep the tests' stores in PostgreSQL")
    parser.addoption("--sqlite", action="store_true", help="keep the engine's in SQLite too")
    parser.addini("not_engine", "the files whose tests keep their stores in SQLite", "args")


def pytest_generate_tests(metafunc):
    test, option = metafunc.definition, metafunc.config.option
    twice = test.get_closest_marker("both_stores") and not _sqlite_only(test)
    if twice and "store_url" in metafunc.fixturenames and not (option.postgres or option.sqlite):
        metafunc.parametrize("store_url", ["sqlite", "postgresql"], indirect=True)


def pytest_collection_modifyitems(config, items):
    if config.option.postgres:
        config.hook.pytest_deselected(items=[it for it in items if _sqlite_only(it)])
        items[:] = [it for it in items if not _sqlite_only(it)]


def _sqlite_only(item):
    return item.get_closest_marker("sqlite_only")


def _on_postgres(request):
    test, config = request.node, request.config
    if hasattr(request, "param"):
        return request.param == "postgresql"
    if config.option.postgres or config.option.sqlite:
        return config.option.postgres
    # One that asks for a database of its own says itself what goes there.
    if _sqlite_only(test) or "database_url" in request.fixturenames:
        return False
    file = test.path.relative_to(config.rootpath).as_posix()
    return not any(fnmatch(file, pattern) for pattern in config.getini("not_engine"))


class _Compiled(dict):
    """SQLAlchemy's keys start with the engine's dialect, and those of one class are equal here."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, value):
        super().__setitem__((type(key[0]), *key[1:]), value)


COMPILED = _Compiled()


@sa.event.listens_for(sa.Engine, "engine_connect")
def _share_compiled(connection):
    connection.execution_options(compiled_cache=COMPILED)


@pytest.fixture(scope="session")
def migrated_store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store"), Clock())
    store.close()
    return store.path


@pytest.fixture(autouse=True)
def _copy_new_stores(request, migrated_store):
    migrate = Store._migrate

    def copy_first(store):
        if not store.shared and not store.path.exists():
            shutil.copy(migrated_store, store.path)
        migrate(store)

    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("first_open"):
            patch.setattr(Store, "_migrate", copy_first)
        yield


@pytest.fixture(scope="session")
def postgres():
    """A server that tests share. One that stops it starts it again."""
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is missing")
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_database(postgres, tmp_path_factory):
    url = postgres.database()
    Store(tmp_path_factory.mktemp("store"), Clock(), url).close()
    return url.rpartition("/")[2]


@pytest.fixture
def database_url(request, postgres, migrated_database):
    """A new store on PostgreSQL, for `wloop.use`. With `first_open`, an empty database."""
    empty = request.node.get_closest_marker("first_open")
    url = postgres.database("" if empty else f"TEMPLATE {migrated_database}")
    yield url
    postgres_sql.hang_up()
    postgres.drop(url)


@pytest.fixture(scope="session")
def databases(postgres, migrated_database):
    return Databases(postgres, migrated_database)


@pytest.fixture
def store_url(request):
    """Where this test keeps its store: the URL of an empty store, or nothing for SQLite."""
    if not _on_postgres(request):
        yield ""
    elif "database_url" in request.fixturenames or request.node.get_closest_marker("first_open"):
        yield request.getfixturevalue("database_url")
    else:
        with request.getfixturevalue("databases").lend() as url:
            yield url
