"""Turns, pushes and workspaces, when another machine has the files."""

import shutil

import pytest

from tests.manual.comparing import assert_printed, shown_in
from tests.support.addressing import address, reviewed, script
from tests.support.panes import ASKED, QUESTION
from tests.support.spaces import git
from tests.support.standin import remote
from tests.support.steps import run_step
from wloop.api import Refused, Unit
from wloop.desk import outbox
from wloop.services import agenda, holdings, placement

ASKS_ONCE = """
import os
if os.path.exists("notes"):
    report(notes=open("notes").read(), prompt=PROMPT)
    end()
else:
    open("notes", "w").write("From the first turn.")
    end(**ASKED)
"""
MEND = """
summary = "Mend"
provider = "github"
when = "pr.mine"
step = [{ use = "turn.start", role = "pr.address" }]
gates.approval.rule = [{ when = 'gate.kind == "plan"', mode = "run" }]
"""
DELAY = """
[[approval.rule]]
when = 'draft.delivery == "push"'
mode = "delay"
window = "10m"
"""


def asks(machine):
    machine.agent(ASKS_ONCE, ASKED=ASKED)


def test_an_answer_goes_to_the_conversation_and_commands_name_its_machine(pair, pull):
    a, b = pair
    with a:
        asks(a)
        turn = a.json("review", pull.url)
        (space,) = a.json("session", "workspaces")
    with b:
        asks(b)
        for command in ("open", "remove", "land"):
            assert a.id in b.run(command, space["name"]).line
        assert a.id in b.run("land", turn["id"]).line
        assert a.id in b.run("loop", "run", "Go on", "--session", turn["id"]).err
        (seen,) = b.json("session", "workspaces")
        assert (seen["state"], seen["changes"]) == ("idle", space["changes"])
        assert a.id in seen["machine"]

        assert a.id in b.run("turn", "answer", turn["id"], "yes", code=0).out
        b.work(astray=True)
        assert b.due() == [("intake", a.id)]
        a.has_worker(False)
        assert b.due() == [("intake", a.id)]
    with a:
        a.work()
        resumed = a.json("turn", "show")
        assert (resumed["state"], a.seen()["notes"]) == ("done", "From the first turn.")
        assert len(a.sql("SELECT DISTINCT session FROM wloop_turns WHERE runner = 'session'")) == 1


def test_a_push_is_sent_once_by_the_machine_that_has_it_and_then_its_replies(pair, github, repo):
    (a, b), pull = pair, reviewed(repo)
    with a:
        ids = address(a, pull)
    with b:
        with b.engine() as engine:
            digest = engine.drafts.get(ids["push"]).shown_digest
            said = outbox.approve(engine, ids["push"], digest, "person:bea").message
        assert said.startswith("Queued the push, reply and resolve")
        assert a.id in said
        assert a.id in b.run("outbox", "retry", ids["reply"], code=0).out
        assert a.id in b.run("outbox", "retry", ids["push"], "--force").line
        b.work(astray=True)
        assert b.due() == [("unsent", a.id)]

        # The work is not lost to a new workspace here, but is gone on with there.
        b.agent("end()")
        assert "may hold earlier work" in b.run("address", pull.url, code=1).err
    assert github.writes == []
    with a:
        a.work(minutes=600)
        sent = a.sql(
            "SELECT subject, actor FROM wloop_events WHERE kind = 'draft.sent' ORDER BY id"
        )
        assert sent == [(ids[name], "person:bea") for name in ("push", "reply", "resolve")]
        assert pull.head == a.json("outbox", "show", ids["push"])["payload"]["commit"]
        assert (len(pull.threads[0].comments), pull.threads[0].resolved) == (2, True)
    with b:
        # Now that it holds nothing, another machine may make its own.
        b.run("address", pull.url, code=0)
        made = b.sql("SELECT machine, name FROM wloop_workspaces WHERE kind = 'author'")
        assert {it[0] for it in made} == {a.id, b.id}
        assert made[0][1] != made[1][1]


class Died(BaseException):
    pass


def test_replies_follow_a_push_whose_machine_died_as_it_arrived(pair, repo, monkeypatch):
    (a, b), pull = pair, reviewed(repo)

    def die(*_, **__):
        raise Died

    with a, monkeypatch.context() as patch:
        ids = address(a, pull)
        patch.setattr("wloop.outbox.sending.Sending._sent", die)
        with pytest.raises(Died):
            a.run("outbox", "approve", ids["push"], "--yes")
    a.has_worker(False)
    with b:
        b.work(minutes=2)
        b.work(minutes=3)
    assert {state for (state,) in b.sql("SELECT state FROM wloop_drafts")} == {"sent"}
    assert len(pull.threads[0].comments) == 2


def test_nobody_cleans_up_after_another_machine(pair, pull):
    a, b = pair
    with a:
        a.agent("end()")
        a.run("review", pull.url, code=0)
        own = a.json("instructions", "review", pull.url)["id"]
    with b, b.working() as engine:
        (space,) = engine.workspaces.views()
        unit = Unit("workspace", str(space.path))
        sessions = [engine.providers.read(Unit("session", it.id)) for it in engine.sessions.views()]
        assert not any(it.facts.worktree_gone or it.facts.transcript_gone for it in sessions)
        assert engine.providers.read(unit).facts.path_exists
        assert run_step(engine, "workspace.unregister", unit) == "it is still on disk"
        with pytest.raises(Refused, match=a.id):
            run_step(engine, "workspace.remove", unit)
        assert engine.turns.get(own).state == "started"
    with a, a.working() as engine:
        engine.turns.stop(engine.turns.get(own), "person:tester")
        shutil.rmtree(space.path)
        holdings.look(engine)
    with b:
        with b.working() as engine:
            agenda.perform(engine, "sweep", "workspace")
        b.work()
        assert b.due() == [("step", a.id)]
    with a:
        a.work()
        assert a.json("session", "workspaces") == []


def test_the_leader_has_every_worker_look_at_its_own_files(pair):
    a, b = pair

    def looks():
        with a, a.working() as engine:
            due = [it for it in holdings.due(engine) if it.at <= a.clock.now()]
            return {placement.where(engine, it) for it in due}

    assert looks() == {a.id, b.id}
    with b, b.working() as engine:
        agenda.perform(engine, holdings.LOOK, b.id)
    assert looks() == {a.id}
    a.clock.sleep(2 * 3600)
    assert looks() == {a.id, b.id}


def test_a_machine_that_is_given_up_holds_nothing_back_and_loses_no_file(pair, github, repo):
    (a, b), pull = pair, reviewed(repo)
    with a:
        ids = address(a, pull, "commit(); push(); reply(); end(**ASKED)", ASKED=ASKED)
        turn = a.json("turn", "show")["id"]
        (space,) = a.json("session", "workspaces")
    with b:
        b.agent("end()")
        assert "still running" in b.run("machine", "give-up", a.id, "--yes").line
        assert "this machine" in b.run("machine", "give-up", b.id, "--yes").line
        assert "no machine" in b.run("machine", "give-up", "' OR 1=1", "--yes").line
        a.has_worker(False)
        assert "no worker is running" in b.run("outbox", "approve", ids["push"], "-y", code=0).out
        b.run("turn", "answer", turn, "yes", code=0)
        b.work()
        assert sorted(b.due()) == [("intake", a.id), ("unsent", a.id)]
        listed = b.json("machine", "list")[0]
        assert (listed["with_work"], listed["drafts"]) == ([space["name"]], [ids["push"]])
        assert space["name"] in b.run("machine", "give-up", a.id, stdin="n\n", code=1).err

        b.run("machine", "give-up", a.id, "--yes", code=0)
        b.work()

        assert [b.state(ids[name]) for name in ("push", "reply")] == ["discarded"] * 2
        assert (b.json("turn", "show")["state"], b.due(), github.writes) == ("done", [], [])
        assert QUESTION["text"] in b.json("turn", "show")["instructions"]
    with a:
        assert (a.home / "state/workspaces" / space["name"] / "app.py").read_text() == "fixed\n"
        git(a.user, "clone", "-q", remote(github, a.env["GH_TOKEN"]), "clone")
        git(a.user / "clone", "fetch", "-q", "origin", pull.head)
        assert a.json("land", turn, "--repo", a.user / "clone", "--yes")["state"] == "landed"


def test_a_workflows_turn_waits_for_earlier_work_and_a_window_hands_its_push_over(pair, repo):
    a, b = pair
    with b, b.working() as engine:
        engine.syncer.sync("github")
    pull = reviewed(repo)
    for machine in pair:
        with machine:
            machine.write("profile/workflows/mend/workflow.toml", MEND)
            machine.write("profile/gates.toml", DELAY)
            script(machine, pull, "push(); end()")
    with a:
        address(a, pull, "commit(); end()")
        script(a, pull, "push(); end()")
    a.has_worker(False)
    with b:
        b.run("track", pull.url, code=0)
        with b.working() as engine:
            engine.syncer.sync("github")
        b.work()
        (note,) = b.sql("SELECT note FROM wloop_steps WHERE state = 'blocked'")[0]
        assert "may hold earlier work" in note
    a.has_worker()
    with a:
        a.work(minutes=5)
    with b:
        b.work(minutes=20)
        assert b.due() == [("unsent", a.id)]
    with a:
        a.work(minutes=20)
    assert a.sql("SELECT delivery, state FROM wloop_drafts") == [("push", "sent")]


def test_a_retry_of_an_unknown_push_is_due_at_once_on_the_machine_that_has_it(pair, github, repo):
    (a, b), pull = pair, reviewed(repo)
    github.fail("POST", "git-receive-pack$", 502)
    with a:
        push = address(a, pull, "commit(); push(); end()")["push"]
        a.run("outbox", "approve", push, "--yes", code=1)
        assert (a.state(push), a.due()) == ("unknown", [])
    with b:
        said = b.run("outbox", "retry", push, code=0).out
        assert b.due() == [("unsent", a.id)]
        shown = shown_in("teams.md", "The push").replace("#7", f"#{pull.number}")
        assert_printed(shown.replace("build-2", "…"), said)
    with a:
        a.work()
        assert a.state(push) == "sent"
