"""What a restore or a copy must leave standing: older backups, others' work, and workspaces."""

import pytest

from tests.machines.test_elsewhere import asks
from tests.released.test_stores import KEPT, lay_down, tables_of
from tests.support.teams import Team
from wloop.services.access import OWNER
from wloop.store import schema
from wloop.store.named_tokens import NamedTokens

ADDED_BY_0008 = ("wloop_machines", "wloop_workers", "wloop_named_tokens")


@pytest.mark.both_stores
def test_a_backup_of_an_older_revision_is_upgraded_and_left_as_it_was(wloop, tmp_path):
    tables = {
        name: [{key: row[key] for key in row.keys() - {"machine", "seen"}} for row in rows]
        for name, rows in tables_of(KEPT[0]).items()
        if name not in (*ADDED_BY_0008, schema.VERSION_TABLE)
    }
    lay_down(tmp_path / "old", "", "0007", tables)
    before = (file := tmp_path / "old/wloop.db").read_bytes()

    done = wloop.json("store", "restore", file)

    assert (done["rows"]["turns"], file.read_bytes()) == (len(tables["wloop_turns"]), before)
    drafts = {it["id"]: it["state"] for it in wloop.json("outbox", "list", "--all")}
    assert {drafts[it] for it in done["drafts"]} == {"held"}


@pytest.mark.both_stores
def test_a_token_that_was_revoked_or_rotated_since_the_backup_stays_so(wloop, tmp_path):
    def add(name):
        return wloop.json("token", "add", name, "--role", "viewer")["token"]

    old = {name: add(name) for name in ("ci", "gone", "kept")}
    old_owner = wloop.json("token", "show")["token"]
    wloop.run("store", "backup", file := tmp_path / "backup.db", code=0)
    for name in ("ci", "gone"):
        wloop.run("token", "revoke", name, code=0)
    new_ci, new_owner = add("ci"), wloop.json("token", "show", "--rotate")["token"]

    # The second has only what the first has left to go by.
    for _ in range(2):
        done = wloop.json("store", "restore", file, "--force")

        assert done["tokens"] == ["ci", "kept"]
        assert set(done["ended_tokens"]) == {"ci", "gone", OWNER}
        assert wloop.json("token", "show")["token"] == new_owner != old_owner
        with wloop.engine() as engine:
            holder = NamedTokens(engine.store).holder
            assert [it for it in (*old.values(), new_ci) if holder(it)] == [old["kept"], new_ci]


def test_a_restore_waits_for_what_works_on_another_machine(wloop, database_url, tmp_path):
    other, file = Team(wloop, database_url).machine(), tmp_path / "backup.db"
    wloop.run("store", "backup", file, code=0)

    with other.engine() as engine:
        store, now = engine.store, engine.store.clock.now()
        row = {"parallel": 1, "profile": "", "report": {"stopping": False, "since": 0}}
        row |= {"started_at": now, "lease_until": now + engine.claims.lease}
        store.insert(schema.workers, id="w", machine=engine.machine, **row)
        assert engine.machine in wloop.run("store", "restore", file, "--force").line
        store.update(schema.workers, {"id": "w"}, lease_until=now)
        with engine.claims.hold("draft 0123abcd"):
            assert "draft 0123abcd" in wloop.run("store", "restore", file, "--force").line
    wloop.run("store", "restore", file, "--force", code=0)


def test_work_in_a_workspace_that_was_being_made_at_the_backup_is_kept(
    wloop, pull, review, tmp_path
):
    review(pull)
    ((path,),) = wloop.sql("SELECT path FROM wloop_workspaces")
    wloop.sql("UPDATE wloop_workspaces SET stage = 'void'")
    wloop.run("store", "backup", tmp_path / "backup.db", code=0)
    (work := wloop.root / path / "work.py").write_text("It was written after the backup.\n")

    wloop.run("store", "restore", tmp_path / "backup.db", "--force", code=0)
    wloop.run("resume", code=0)
    wloop.agent("end()")
    wloop.run("review", pull.url, code=0)

    assert work.exists()


@pytest.mark.sqlite_only
def test_a_conversation_goes_on_in_its_workspace_after_a_copy(wloop, pull, database_url):
    asks(wloop)
    turn = wloop.json("review", pull.url)
    mistyped = wloop.run("store", "copy", database_url.replace("@", "@22secret@")).line
    assert ("%40" in mistyped, "22secret" in mistyped) == (True, False)

    wloop.run("store", "copy", database_url, code=0)
    wloop.use(database_url)
    wloop.run("turn", "answer", turn["id"], "yes", code=0)

    assert wloop.seen()["notes"] == "From the first turn."
    assert len(wloop.sql("SELECT DISTINCT session FROM wloop_turns WHERE runner = 'session'")) == 1
