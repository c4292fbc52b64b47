"""Real workers on one PostgreSQL database."""

import os
import signal
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.pulls import CHANGE, REVIEW
from tests.support.teams import Team
from wloop.store.timers import Timers

pytestmark = pytest.mark.long
SCRIPTED = [str(Path(__file__).parents[1] / "support/scripted_agenda.py")]
WAITS = """
import os, pathlib, time
pathlib.Path(SIGNS, str(os.getpid())).write_text(os.getcwd())
while not pathlib.Path(SIGNS, "go").exists():
    time.sleep(0.1)
propose(PAYLOAD)
end()
"""


@pytest.fixture
def team(wloop, database_url):
    wloop.configure({"team.lease": "6s", "sandbox.mode": "off"})
    with Team(wloop, database_url) as team:
        yield team


def subjects(wloop, kind):
    query = f"SELECT subject FROM wloop_events WHERE kind = '{kind}' ORDER BY id"
    return [subject for (subject,) in wloop.sql(query)]


def exists(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_a_dead_and_a_frozen_worker_are_taken_over(wloop, team, github, repo):
    (signs := wloop.root / "signs").mkdir()
    wloop.agent(WAITS, SIGNS=str(signs), PAYLOAD=REVIEW)
    dead, frozen, last = (team.worker("--parallel", "1") for _ in range(3))
    assert list(team.states().values()) == ["leading", "working", "working"]
    assert wloop.json("status")["daemon"] == {"state": "running", "problems": []}

    def agent_on(worker):
        here = (it for it in signs.iterdir() if it.read_text().startswith(str(worker.wloop.home)))
        return next((int(it.name) for it in here), None)

    def turns():
        query = """SELECT machine, state FROM wloop_turns JOIN wloop_sessions
            ON session = wloop_sessions.id ORDER BY started_at"""
        return [
            state
            for it in (dead, frozen, last)
            for on, state in wloop.sql(query)
            if on == it.machine
        ]

    for _ in range(4):
        wloop.run("review", repo.open_pull(CHANGE).url, "--no-wait", code=0)
    last.until(lambda: all(map(agent_on, (dead, frozen, last))))
    dead.kill()
    team.freeze(frozen)
    last.until(lambda: turns() == ["interrupted", "interrupted", "started"])
    assert list(team.states().values()) == ["silent", "silent", "leading"]

    # It is to end its agent because the claim is lost, and for no other reason.
    last.process.send_signal(signal.SIGTERM)
    last.until(lambda: team.states()[last.machine] == "stopping")
    agent = agent_on(frozen)
    assert exists(agent)
    frozen.process.send_signal(signal.SIGCONT)
    frozen.until(lambda: not exists(agent))
    frozen.until("job.lost")

    (signs / "go").touch()
    assert last.process.wait(90) == 0
    frozen.until(lambda: turns() == ["interrupted", "interrupted", "done", "done"])
    assert wloop.sql("SELECT state FROM wloop_drafts") == [("held",)] * 2
    assert team.states() == {dead.machine: "silent", frozen.machine: "leading"}


def test_a_worker_that_is_stopped_waits_only_so_long_for_its_turn(wloop, team, github, repo):
    wloop.agent("import time; time.sleep(500)")
    wloop.configure({"team.drain": "1s"})
    worker = team.worker()
    wloop.run("review", repo.open_pull(CHANGE).url, "--no-wait", code=0)
    worker.until("turn.started")

    worker.process.send_signal(signal.SIGTERM)

    assert worker.process.wait(90) == 0
    assert wloop.sql("SELECT state FROM wloop_turns") == [("interrupted",)]


def test_limits_takeover_and_a_restart_of_the_database(wloop, team, postgres):
    wloop.configure({"team.parallel": 3, "turns.parallel": 1})
    one = team.worker(through=SCRIPTED)
    two = team.worker("--parallel", "5", through=SCRIPTED)
    assert len(subjects(wloop, "woke")) == 1, "only the first found the team asleep"
    with wloop.engine() as engine:
        timers, now = Timers(engine.store), engine.store.clock.now

        def add(*jobs):
            with engine.store.write():
                for job in jobs:
                    timers.set(job, now())

        def running():
            return [it["running"] for it in wloop.json("worker", "list")]

        add(*(f"{kind} {name}" for name in "abcde" for kind in ("hold", "agent")))
        two.until(lambda: len(subjects(wloop, "began")) == 3)
        add("chore x")
        two.until(lambda: subjects(wloop, "ended") == ["x"])
        two.until(lambda: running() == [1, 2])
        assert subjects(wloop, "began").pop() == "x"
        for name in "abcde":
            timers.remove(f"hold {name}")
        two.until(lambda: len(subjects(wloop, "ended")) == 6)

        postgres.restart(crash=True)
        add("agent f", "agent g")
        two.until(lambda: len(subjects(wloop, "ended")) == 8)

        # What waits in the queue of one that never takes it goes to another.
        two.until(lambda: sorted(team.states().values()) == ["leading", "working"])
        leader, other = (one, two) if team.states()[one.machine] == "leading" else (two, one)
        team.freeze(other)
        add("agent h", "agent i", "agent j", "chore raises")
        leader.until(lambda: len(subjects(wloop, "ended")) == 11)
        leader.until("luck; not again for 2 s")
    assert sorted(subjects(wloop, "began")) == [*"abcdefghijx"]


def test_a_schedule_fires_once_and_an_odd_profile_is_left_out(wloop, team):
    wloop.agent("end()")
    wloop.configure({"team.lease": "60s"})
    job = 'summary = "Tidy"\nprompt = "Tidy up."\ndaily_max = 2\ntrigger.schedule = "0 3 1 1 *"\n'
    wloop.write("profile/automations/job.toml", job)
    first, second, odd = team.worker(), team.worker(), team.machine()
    odd.write("profile/automations/job.toml", job.replace("0 3", "0 4"))
    odd = team.worker(on=odd)
    assert list(team.states().values()) == ["leading", "working", "differs"]
    assert "takes no jobs, since its profile differs" in wloop.run("status").out

    def fires():
        return [state for (state,) in wloop.sql("SELECT state FROM wloop_fires ORDER BY number")]

    with wloop.engine() as engine:
        timers, now = Timers(engine.store), engine.store.clock.now
        cursor = first.until(lambda: timers.get("automation job"))
        for number, state in enumerate(["completed", "completed", "queued"]):
            timers.set(cursor.name, now() - timedelta(seconds=1), cursor.value)
            first.until(lambda: fires()[number:] == [state])  # noqa: B023
        first.until("daily_max = 2")
        assert timers.get(cursor.name).due_at == cursor.due_at

    odd.wloop.write("profile/automations/job.toml", job.replace("\n", "\r\n"))
    second.until(lambda: team.states()[odd.machine] == "working")
    assert fires() == ["completed", "completed", "queued"]
    assert wloop.sql("SELECT count(*) FROM wloop_turns") == [(2,)]
