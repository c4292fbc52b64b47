"""`wloop store backup`, `restore` and `copy`."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from tests.firing.test_fires import Site
from tests.support.harness import Wloop
from wloop.services import agenda, daemon
from wloop.store import schema, transfer
from wloop.store.clock import SkippingClock
from wloop.store.locks import locked

RULE = """[[approval.rule]]\nwhen = 'draft.delivery == "review"'\nmode = "{}"\n{}"""


def contents(wloop):
    with wloop.engine() as engine:
        return {
            table.name: [row for page in transfer.pages(engine.store, table) for row in page]
            for table in schema.metadata.sorted_tables
            if table not in transfer.INCIDENTAL
        }


def log(store, count):
    with store.write():
        for _ in range(count):
            store.log("test.logged", "it", None, "person:tester", text="a\0b 🙂")


@pytest.mark.both_stores
def test_what_was_sent_after_the_backup_is_not_sent_again(wloop, repo, pull, review, tmp_path):
    file, other = tmp_path / "backup.db", repo.open_pull({"other.py": "x\n"}, number=8)
    plain = {"verdict": "COMMENT", "body": "Fine."}
    wloop.write("profile/gates.toml", RULE.format("delay", 'window = "1m"'))
    sent, unsent = review(pull), review(other, plain)
    wloop.run("store", "backup", file, code=0)
    wloop.run("outbox", "approve", sent, "--yes", code=0)
    last = wloop.json("log", "--all")[-1]["id"]

    assert "--force" in wloop.run("store", "restore", file).line
    done = wloop.json("store", "restore", file, "--force")
    assert done["drafts"] == [sent, unsent]
    with closing(sqlite3.connect(done["replaced"])) as kept:
        assert ("sent",) in kept.execute("SELECT state FROM wloop_drafts").fetchall()
    (restored,) = [it for it in wloop.json("log", "--all") if it["kind"] == "store.restored"]
    assert int(restored["id"]) > int(last)
    assert "is paused" in wloop.run("review", pull.url).err

    wloop.run("resume", code=0)
    clock = SkippingClock()
    clock.sleep(600)
    with wloop.engine(clock) as engine:
        due = {it.kind for it in agenda.sources()["workflows"](engine)}
        assert not due & {"window", "unsent"}
        for each in (sent, unsent):
            assert engine.outbox.approve(engine.drafts.get(each), "person:me").state == "sent"
    assert (len(pull.reviews), len(other.reviews)) == (1, 1)
    assert [it["data"]["found_by_receipt"] for it in wloop.json("log")] == [True, False]

    # Work that was done after the backup may be done again, and its draft has a new receipt.
    wloop.write("profile/gates.toml", RULE.format("send", ""))
    assert "release by rule is paused" in wloop.json("outbox", "show", review(other, plain))["note"]
    wloop.run("resume", "--rules", code=0)
    assert wloop.state(review(repo.open_pull({"other.py": "y\n"}, number=9), plain)) == "sent"


@pytest.mark.needs("bwrap")
def test_no_fire_runs_again_by_itself(wloop, tmp_path):
    site, file = Site(wloop), tmp_path / "backup.db"
    site.write()
    site.write('hold = "1m"', "held")
    wloop.write("profile/automations/timed.toml", 'trigger.cron = "0 * * * *"\nprompt = "Go."')
    with wloop.engine() as engine:
        agenda.perform(engine, "automation", "timed")
    site.fire()
    site.fire(name="held")
    wloop.run("store", "backup", file, code=0)

    assert len(wloop.json("store", "restore", file, "--force")["fires"]) == 2
    wloop.run("resume", code=0)
    site.fire("a caller that tries again")
    site.clock.sleep(timedelta(hours=2).total_seconds())
    with wloop.engine(site.clock) as engine:
        agenda.perform(engine, "automation", "timed")
    assert (site.states(), site.prompts) == (["held"] * 3, [])

    with wloop.engine() as engine:
        engine.firing.holds.approve(engine.firing.fires.find()[-1], "person:me")
    assert site.states() == ["completed", "held", "held"]


@pytest.mark.both_stores
def test_a_backup_is_one_state_private_and_overwrites_nothing(wloop, tmp_path, monkeypatch):
    file, pages = tmp_path / "backup.db", transfer.pages

    def while_another_writes(store, table):
        with wloop.engine() as other:
            log(other.store, 1)
        return pages(store, table)

    with wloop.engine() as engine:
        log(engine.store, 5)
    with monkeypatch.context() as patch:
        patch.setattr(transfer, "PAGE", 2)
        patch.setattr(
            transfer,
            "pages",
            lambda s, t: (while_another_writes if t is schema.events else pages)(s, t),
        )
        assert wloop.json("store", "backup", file)["rows"]["events"] == 5
    before = file.read_bytes()
    assert (file.stat().st_mode & 0o777, list(tmp_path.glob("*backup*"))) == (0o600, [file])
    assert "--force" in wloop.run("store", "backup", file).line
    for bad in (tmp_path, tmp_path / "no/such", wloop.home / "state/wloop.db"):
        assert wloop.run("store", "backup", bad, "--force").line
    assert file.read_bytes() == before
    assert wloop.json("store", "backup", file, "--force")["rows"]["events"] == 6


@pytest.mark.sqlite_only
def test_a_restore_that_is_refused_changes_nothing(wloop, tmp_path):
    good, bad = tmp_path / "good.db", tmp_path / "bad.db"
    wloop.run("token", "add", "ci", "--role", "viewer", code=0)
    wloop.run("store", "backup", good, code=0)
    whole, before = good.read_bytes(), contents(wloop)

    def refusal(file):
        return wloop.run("store", "restore", file, "--force").line

    for damaged in (
        b"",
        b"text",
        whole[: len(whole) // 2],
        whole[:9000] + bytes(len(whole) - 9000),
    ):
        bad.write_bytes(damaged)
        assert "damaged" in refusal(bad)
    bad.write_bytes(whole)
    with closing(sqlite3.connect(bad)) as newer, newer:
        newer.execute("UPDATE wloop_version SET version_num = '9999'")
    newer = bad.read_bytes()
    assert ("newer wloop" in refusal(bad), bad.read_bytes()) == (True, newer)
    assert "no file" in refusal(tmp_path / "missing")
    with locked(wloop.home / "state" / daemon.LOCK):
        assert "daemon is running" in refusal(good)
    with wloop.engine():
        assert "has the store open" in refusal(good)
    assert (contents(wloop), list(wloop.home.glob("state/re[ps][lt]*"))) == (before, [])

    (wloop.home / "state/wloop.db").write_bytes(b"what a bad disk left" * 100)
    assert "--force sets it aside" in wloop.run("store", "restore", good).line
    assert "should not: ci" in wloop.run("store", "restore", good, "--force", code=0).out
    assert [it.read_bytes()[:4] for it in wloop.home.glob("state/replaced-*.db")] == [b"what"]


@pytest.mark.sqlite_only
def test_a_store_moves_to_postgresql_whole(wloop, pull, draft, database_url, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "PAGE", 2)
    with wloop.engine() as engine:
        log(engine.store, 3)
    before = contents(wloop)
    assert "give a URL" in wloop.run("store", "copy", "mysql://x").line

    said = wloop.run("store", "copy", database_url, code=0).out
    assert ("database_url = " in said, "s3cret" in said) == (True, False)
    assert "was moved to PostgreSQL" in wloop.run("outbox", "list").line
    wloop.use(database_url)
    after = contents(wloop)
    assert after["wloop_events"].pop().kind == "store.copied"
    with wloop.engine() as engine:
        for name in ("wloop_sessions", "wloop_workspaces"):
            assert {row.machine for row in after.pop(name)} == {engine.machine}
            del before[name]
    assert after == before
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert len(pull.reviews) == 1

    (tmp_path / "other").mkdir()
    other = Wloop(tmp_path / "other")
    assert "holds a store already" in other.run("store", "copy", database_url).line
    other.run("store", "restore", wloop.home / "state/wloop.db", code=0)
    assert other.state(draft) == "held"
