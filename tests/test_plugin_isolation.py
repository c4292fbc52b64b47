"""A plugin that is broken, or gone, takes nothing else with it."""

import json
import shutil
import sys

import pytest

from tests.support.daemon import Daemon
from tests.support.installing import NOTES
from tests.support.pulls import CHANGE

HANGS = """
import threading
POLLS, RELEASE = [], threading.Event()
Notes.poll = lambda self: (POLLS.append(1), RELEASE.wait(120), [])[2]
Notes.refresh = Notes.read
"""
LISTS = """
Notes.poll = lambda self: ["lunch"]
Notes.refresh = Notes.read
Notes.listen = lambda self, heard, stop: (heard(["lunch"]), 1 / 0)
"""


def named(wloop):
    report = wloop.run("doctor", "--json")
    return {it["name"]: it["detail"] for it in json.loads(report.out) if "plugin " in it["name"]}


def test_one_that_raises_clashes_or_hangs_disables_only_itself(wloop, repo, install):
    install("raises", "raise RuntimeError('on import')")
    install("slow", NOTES + HANGS)
    install("twin", NOTES)
    wloop.configure({"sweep.timeout": "2s"})
    repo.open_pull(CHANGE, author="reviewer")

    for _ in range(2):
        synced = {it["id"]: it["state"] for it in wloop.json("sync", code=1)}
        assert (synced["github"], synced["note"]) == ("synced", "failed")

    assert len(wloop.json("status")["rows"]) == 1
    assert sys.modules["plugin_slow"].POLLS == [1]
    assert named(wloop) == {
        "plugin raises": "RuntimeError: on import",
        "plugin twin": "the provider note is already declared by slow",
        "plugin slow": "the sync of note fails: "
        "the note provider has yet to answer an earlier poll",
    }
    sys.modules["plugin_slow"].RELEASE.set()


@pytest.mark.needs("bwrap")
def test_uninstalling_one_loses_nothing_and_breaks_nothing_else(wloop, pull, notes):
    replies = notes(LISTS)
    wloop.run("sync", code=0)
    (draft,) = wloop.json("reply", "lunch")["drafts"]
    task = wloop.json("task", "new", "--title", "Eat")["id"]
    wloop.run("task", "attach", task, "note:lunch", code=0)
    wloop.run("track", pull.url, code=0)
    site, away = wloop.home / "site/wloop_plugin_notes-1.0.dist-info", wloop.root / "away"
    shutil.move(site, away)

    for command in ("sync", "status", "plan", "stats", "log --all", "outbox list", "turn list"):
        wloop.run(*command.split(), code=0)
    wloop.run("task", "show", task, code=0)
    wloop.run("turn", "show", code=0)
    assert wloop.json("outbox", "show", draft["id"])["payload"] == {"text": "Yes."}
    assert "wloop-plugin-note" in wloop.run("outbox", "approve", draft["id"], "--yes", code=1).err
    assert [it["id"] for it in wloop.json("status")["sources"]] == ["github", "task"]
    with Daemon(wloop, "--json") as daemon:
        daemon.until("unknown plugin")
        assert "no rule releases" not in daemon.output
        shutil.move(away, site)
        wloop.configure({"sweep.fast": "3m"})
        # It is back, with a listener that fails after it has told of one note.
        daemon.until(lambda: daemon.events("news.heard") and daemon.events("listen.failed"))
        assert (daemon.events("job.failed"), daemon.stop()) == ([], 0)

    wloop.run("outbox", "approve", draft["id"], "--yes", code=0)
    assert replies.read_text().endswith("lunch: Yes.\n")
