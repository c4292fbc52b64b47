"""Spares each test's new store what is the same for all: its migrations and its compiled SQL.

A store is still migrated from nothing in every subprocess, and in tests marked `first_open`.
"""

import shutil

import pytest
import sqlalchemy as sa

from wloop.store.clock import Clock
from wloop.store.database import Store


class _Compiled(dict):
    """SQLAlchemy's keys start with the engine's dialect, and every engine here has an equal one."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, value):
        super().__setitem__(key[1:], value)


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
        if not store.path.exists():
            shutil.copy(migrated_store, store.path)
        migrate(store)

    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("first_open"):
            patch.setattr(Store, "_migrate", copy_first)
        yield
