"""`wloop store prune`, a hundred days on."""

from datetime import timedelta

import pytest

from tests.firing.test_fires import Site
from tests.support.spaces import git, repository
from wloop.automations.intake import Occurrence
from wloop.store.clock import Clock
from wloop.store.timers import Timers
from wloop.workspaces import removal

pytestmark = pytest.mark.both_stores


@pytest.fixture
def prune(wloop, monkeypatch):
    def run(*args):
        now = Clock.now
        with monkeypatch.context() as patch:
            patch.setattr(Clock, "now", lambda clock: now(clock) + timedelta(days=100))
            return wloop.json("store", "prune", *args)["removed"]

    return run


def kinds(wloop):
    return [kind for (kind,) in wloop.sql("SELECT kind FROM wloop_events ORDER BY id")]


def test_what_is_open_stays_and_goes_once_it_is_over(wloop, pull, draft, prune):
    state = wloop.home / "state"

    def standing():
        return [bool(list(state.glob(it))) for it in ("sessions/*", "repositories/*.git")]

    prune()
    assert (standing(), "turn.ended" in kinds(wloop)) == ([True, True], True)
    assert wloop.json("turn", "show")["transcript"]
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert (prune()["session_homes"], standing()) == (0, [True, True]), "its workspace stands"

    with wloop.engine() as engine:
        for space in engine.workspaces.views():
            removal.remove(engine.workspaces, space.id)
        last = engine.store.last_event()
    before = kinds(wloop)
    assert not any(prune("--older-than", "101d", "--dry-run").values())
    expected = prune("--dry-run")
    assert (kinds(wloop), standing()) == (before, [True, True])
    assert (prune(), standing()) == (expected, [False, False])

    assert not {"turn.started", "turn.ended"} & set(kinds(wloop))
    assert int(wloop.json("log", "--all")[-1]["id"]) == last + 1
    assert [it["actor"] for it in wloop.json("log")] == ["person:tester"]
    assert len(wloop.json("turn", "show")["transcript"]) <= 1
    assert wloop.json("review", pull.url)["state"] == "done"
    assert wloop.run("store", "prune", "--older-than", "1d").code == 2


def test_what_cursors_and_keys_read_stays(wloop, prune):
    Site(wloop).write()
    with wloop.engine() as engine:
        store, firing = engine.store, engine.firing
        for key, ends in [(None, True), ("a caller's", True), (None, False), (None, True)]:
            occurrence = Occurrence(source="webhook", payload="", key=key)
            fire, _ = firing.intake.add(firing.automation("job"), occurrence)
            if ends:
                firing.holds.discard(fire, "person:tester")
        with store.write():
            store.log("mail.came", "read", None, "mail")
            cursor = {"trigger": "mail.came", "cursor": store.last_event()}
            Timers(store).set("workflow w", None, cursor)
            for kind in ("mail.came", "mail.went", "event.custom", "the.newest"):
                store.log(kind, "unread", None, "mail")

    assert prune()["fires"] == 1
    assert wloop.sql("SELECT number FROM wloop_fires ORDER BY number") == [(2,), (3,), (4,)]
    assert kinds(wloop) == ["mail.came", "event.custom", "the.newest", "store.pruned"]


def test_an_untold_notice_stays_only_for_a_cursor_that_is_in_use(wloop, prune):
    with wloop.engine() as engine, engine.store.write():
        Timers(engine.store).set("notifications", None, 0)
        for kind in ("notice", "newest"):
            engine.store.log(kind, "it", None, "me", note="Look.")
        shared = engine.store.shared
    prune()
    assert ("notice" in kinds(wloop)) == (not shared)


@pytest.mark.sqlite_only
def test_work_that_is_nowhere_else_stays(wloop, prune, monkeypatch):
    monkeypatch.chdir(repository(wloop.root / "project"))
    wloop.agent("open('a.txt', 'w').write('half done')")
    loop = wloop.json("loop", "run", "Fix it", "--check", "false", "--max-rounds", 1, code=None)
    trees = wloop.home / f"state/trees/{loop['id']}-loop"
    assert (prune()["trees"], trees.exists()) == (0, True), "it can be resumed"

    with wloop.engine() as engine:
        (space,) = engine.workspaces.views()
        ref, _, kept = removal.remove(engine.workspaces, space.id, force=True).partition(" in ")
    assert (prune()["trees"], trees.exists()) == (1, False)
    assert git(kept, "show", f"{ref}:a.txt") == "half done"
    assert git(kept, "show", f"{ref}:b.txt").strip() == "b"
