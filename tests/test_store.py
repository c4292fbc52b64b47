"""Rows are the truth, and work has one owner."""

from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support.harness import SkippingClock
from wloop.api import Refused
from wloop.jobs.claims import LEASE, Busy, Claims
from wloop.services.upkeep.quiet import expect_idle_home
from wloop.store import schema
from wloop.store.database import Store
from wloop.store.locks import locked
from wloop.store.schema import VERSION_TABLE

pytestmark = pytest.mark.both_stores


@pytest.fixture
def store(tmp_path, store_url):
    with closing(Store(tmp_path / "state", SkippingClock(), store_url)) as store:
        yield store


@pytest.mark.first_open
def test_the_migrations_build_the_declared_tables(store):
    with store.write() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})

        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        assert store.shared or connection.exec_driver_sql("pragma journal_mode").scalar() == "wal"
    assert store.path.parent.stat().st_mode & 0o077 == 0


@pytest.mark.first_open
@pytest.mark.sqlite_only
def test_many_first_opens_at_once(wloop):
    processes = [wloop.start("outbox", "list", "--json") for _ in range(4)]

    assert [process.communicate() for process in processes] == [("[]\n", "")] * 4


@pytest.mark.sqlite_only
def test_a_newer_store_is_refused_untouched(wloop):
    wloop.run("log", code=0)
    wloop.sql(f"update {VERSION_TABLE} set version_num = '9999'")
    before = (wloop.home / "state/wloop.db").read_bytes()

    assert "from a newer wloop" in wloop.run("outbox", "list").line
    assert (wloop.home / "state/wloop.db").read_bytes() == before


@pytest.mark.sqlite_only
def test_a_damaged_store_is_one_line(wloop):
    wloop.write("state/wloop.db", "not a database, " * 100)

    assert "file is not a database" in wloop.run("log").line


def test_an_event_cannot_be_written_apart_from_its_change(store):
    with pytest.raises(RuntimeError, match="must commit with its change"):
        store.log("draft.sent", "1", None, "wloop")


@pytest.mark.parametrize(
    ("event", "state", "reviews"),
    [("approved", "held", 0), ("sending", "queued", 0), ("sent", "unknown", 1)],
)
def test_a_change_whose_event_cannot_be_written_does_not_happen(
    wloop, pull, draft, event, state, reviews
):
    wloop.refuse_events(f"draft.{event}", "disk full")

    assert "disk full" in wloop.run("outbox", "approve", draft, "--yes").line
    assert (wloop.state(draft), len(pull.reviews)) == (state, reviews)
    assert wloop.sql("select state from wloop_gates") == [
        ("open" if state == "held" else "approved",)
    ]

    wloop.allow_events()
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert len(pull.reviews) == 1


def test_an_owner_elsewhere_holds_its_claim_for_the_lease_and_cannot_write_after(store, tmp_path):
    with (
        closing(Claims(store, tmp_path / "one")) as one,
        closing(Claims(store, tmp_path / "two")) as two,
        one.hold("work") as first,
    ):
        with pytest.raises(Busy), two.hold("work"):
            pass
        store.clock.sleep(LEASE.total_seconds() + 1)

        with two.hold("work") as second:
            assert (second.epoch, second.predecessor_died) == (first.epoch + 1, False)
            with pytest.raises(Refused, match="taken over"), first.write():
                store.insert(schema.documents, plugin="p", key="late")
            first.release()
            with second.write():
                store.insert(schema.documents, plugin="p", key="owner")

    assert [row.key for row in store.rows(sa.select(schema.documents))] == ["owner"]


def test_an_owner_whose_lock_is_in_no_machines_directory_is_never_taken_for_dead(store, tmp_path):
    """Before machines had ids, every lock was there, and such a wloop may still be running."""
    owner, until = "1-0123456789abcdef", store.clock.now() + LEASE
    store.insert(schema.claims, subject="work", owner=owner, epoch=1, lease_until=until)
    with locked(tmp_path / "owners" / owner), closing(Claims(store, tmp_path / "owners")) as new:
        with pytest.raises(Busy), new.hold("work"):
            pass
        store.clock.sleep(LEASE.total_seconds() + 1)

        # Only in a team does a lease count against a living owner.
        assert new.held("work") is not store.shared
        if store.shared:
            with new.hold("work") as claim:
                assert not claim.predecessor_died


@pytest.mark.sqlite_only
@pytest.mark.parametrize("lock", ["owners/1-ab", "owners/a-machine/1-ab"])
def test_a_home_is_in_use_wherever_an_owner_has_its_lock(tmp_path, lock):
    with locked(tmp_path / lock), pytest.raises(Refused, match="process 1"):
        expect_idle_home(tmp_path)
    expect_idle_home(tmp_path)


def test_an_old_epoch_of_the_same_owner_cannot_write(store, tmp_path):
    with closing(Claims(store, tmp_path / "owners")) as claims:
        with claims.hold("work") as old:
            pass
        with claims.hold("work"), pytest.raises(Refused, match="taken over"), old.write():
            pass
    assert list(tmp_path.glob("owners/*/*")) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", ["a:b", "file/home"])
def test_a_home_that_cannot_be_used_names_the_variable(wloop, name):
    wloop.write("file", "")
    wloop.env["WLOOP_HOME"] = str(wloop.home / name)

    assert "set WLOOP_HOME" in wloop.run("log").line
