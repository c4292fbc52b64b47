"""An engine's test is on PostgreSQL without asking, and gets nothing of the test before it."""

from contextlib import closing

import psycopg
import pytest

from tests.support.databases import Databases
from wloop.store.clock import Clock
from wloop.store.database import Store


def test_one_with_no_marker_is_on_postgresql(wloop, pytestconfig):
    with wloop.engine() as engine:
        assert engine.store.shared != pytestconfig.option.sqlite


def test_each_file_that_is_left_out_exists(pytestconfig):
    root = pytestconfig.rootpath

    assert [it for it in pytestconfig.getini("not_engine") if not any(root.glob(it))] == []


def test_a_database_is_lent_again_as_new(postgres, migrated_database, tmp_path):
    databases, seen = Databases(postgres, migrated_database), []
    which = "SELECT oid FROM pg_database WHERE datname = current_database()"

    for change in ("SELECT 1", "ALTER TABLE wloop_events DROP COLUMN actor", "SELECT 1"):
        with databases.lend() as url, closing(Store(tmp_path, Clock(), url)) as store:
            assert store.last_event() == 0
            with store.write():
                store.log("tested", "it", None, "test")
            assert store.last_event() == 1
            seen += postgres.sql(which, url)
            postgres.sql(change, url)
        with pytest.raises(psycopg.OperationalError, match="does not exist"):
            postgres.sql("SELECT 1", url)

    assert seen[0] == seen[1] != seen[2]
