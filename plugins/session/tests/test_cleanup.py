"""The steps that clean up, and what a sweep costs."""

import shutil
from datetime import timedelta

import pytest

from tests.support.addressing import address, approve, reviewed
from tests.support.harness import SkippingClock
from tests.support.steps import run_step
from wloop.api import Unit


def listed(engine, provider):
    return [Unit(provider, key) for key in engine.providers.call(provider, lambda it: it.keys())]


def test_a_workspace_goes_only_once_its_push_is_sent(wloop, github, repo):
    pull = reviewed(repo)
    ids = address(wloop, pull, "commit(); push(); end()")
    with wloop.engine() as engine:
        (space,) = listed(engine, "workspace")
        assert run_step(engine, "workspace.remove", space) == "it has commits on no remote"
        assert run_step(engine, "workspace.unregister", space) == "it is still on disk"

        approve(wloop, ids["push"])
        # As a squash leaves it: the base has the change, but not its commit.
        pull.close()
        repo.commit("main", {"app.py": "fixed\n"})

        for _ in range(2):
            assert run_step(engine, "workspace.remove", space).startswith("removed")
        assert listed(engine, "workspace") == listed(engine, "session") == []
        assert engine.providers.read(space).facts.removed


@pytest.mark.parametrize(
    ("key", "state", "managed", "ends"),
    [
        ("idle", "dismissed", True, "done"),
        ("asked_idle", "asked", True, "done"),
        ("manual_idle", "dismissed", False, "pending"),
    ],
)
def test_a_quiet_session_is_closed_only_by_the_key_for_its_kind(
    wloop, flows, asked, key, state, managed, ends
):
    if state == "dismissed":
        wloop.run("turn", "dismiss", code=0)
    if not managed:
        wloop.sql("UPDATE wloop_sessions SET own_id = 'mine'")
    others = {"idle", "asked_idle", "manual_idle"} - {key}
    wloop.configure({f"cleanup.{each}": "1s" for each in others})
    flows.work(days=2)
    wloop.configure({f"cleanup.{key}": "3d"})
    flows.work(hours=2)
    assert flows.runs("session-quiet") == []

    flows.work(days=1)

    assert flows.runs("session-quiet") == [ends]
    assert len(wloop.json("session", "list")) == (ends == "pending")


@pytest.mark.parametrize("mistake", ["", "[[oops"])
def test_a_key_that_another_workflow_reads_closes_no_session(wloop, flows, asked, mistake):
    when = 'when = "session.idle_for >= config.cleanup.asked_idle"\n'
    step = '[[step]]\nuse = "gate.open"\nname = "review-diff"\n'
    flows.write("remind", when + step + mistake, "session")
    wloop.configure({"cleanup.asked_idle": "1h"})

    flows.work(days=1)

    assert (flows.runs("session-quiet"), len(flows.runs("remind"))) == ([], not mistake)
    assert len(wloop.json("session", "list")) == 1


def test_a_question_keeps_its_workspace_and_typing_keeps_a_session(wloop, pull, asked):
    with wloop.engine() as engine:
        (space,), (session,) = listed(engine, "workspace"), listed(engine, "session")
        assert run_step(engine, "workspace.remove", space) == "it has turn asked unanswered"
        engine.sessions.change(session.key, typed_at=engine.store.clock.now())
        assert "you typed in it" in run_step(engine, "session.close", session)
        engine.sessions.change(session.key, typed_at=None)
        for _ in range(2):
            assert run_step(engine, "session.close", session).startswith("closed")
        assert listed(engine, "session") == []

        shutil.rmtree(space.key)
        assert run_step(engine, "workspace.unregister", space).startswith("forgot")
        assert listed(engine, "workspace") == []


def test_a_sweep_reads_a_pull_request_once_and_a_merged_one_never_again(
    wloop, github, pull, review
):
    def sweep(provider):
        before = len(github.requests)
        facts = [engine.providers.read(unit).facts for unit in listed(engine, provider)]
        return facts, sum(each.path.endswith("/pulls/7") for each in github.requests[before:])

    review(pull)
    clock = SkippingClock()
    with wloop.engine(clock) as engine:
        (first,) = engine.sessions.views()
        place = {"unit": str(first.unit), "workspace": first.workspace}
        engine.sessions.add(name="b", title="b", agent="script", driver="command", **place)
        facts, reads = sweep("session")
        assert ([each.pr_state for each in facts], reads) == (["OPEN"] * 2, 1)

        pull.merge()
        assert engine.providers.read(Unit("session", first.id)).facts.pr_state == "MERGED"
        clock.skipped = timedelta(weeks=1)
        (facts,), reads = sweep("workspace")
        assert (facts.pr_finished_for.days, facts.pendency, reads) == (5, [], 0)
