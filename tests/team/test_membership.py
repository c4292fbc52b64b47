"""Machines, leases and fences, with each machine an engine in this process."""

import shutil
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import teams
from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE
from wloop.api import Refused
from wloop.jobs.claims import LEASE, Busy, Claim
from wloop.jobs.due import Due
from wloop.jobs.team import ROSTER, Member, Team
from wloop.outbox.sending import Sending
from wloop.server.engines import Engines
from wloop.server.loading import Loaded
from wloop.server.places import FRESH_SECONDS, SPARE_SECONDS, Places
from wloop.server.presence import Presence
from wloop.server.seating import GAP_SECONDS, Seating
from wloop.services.declared import Declared
from wloop.store import machines
from wloop.store.fences import fenced
from wloop.store.timers import Timers


@pytest.fixture
def team(wloop, database_url):
    with teams.Team(wloop, database_url) as team:
        yield team


def join(team, wloop):
    """The row and the heartbeat of a worker, which takes no jobs."""
    engines = Engines()
    with wloop._environment():
        engines.replace(Loaded(Declared(), []))
    team.callback(engines.close)
    presence = Presence(engines, None, None)
    presence.beat()
    return presence


def later():
    clock = SkippingClock()
    clock.sleep(LEASE.total_seconds() + 1)
    return clock


def member(machine, profile="p", since=0, *, stopping=False):
    now, report = datetime.now(UTC), {"since": since, "stopping": stopping}
    return Member(machine, machine, 2, profile, report, now, now + timedelta(hours=1), "host")


@pytest.mark.sqlite_only
@pytest.mark.parametrize("command", [["worker"], ["worker", "list"]])
def test_there_are_no_workers_on_sqlite(wloop, command):
    assert "workers need a database_url" in wloop.run(*command).line


def test_a_copied_home_is_another_machine_and_does_not_take_the_first_for_dead(wloop, team):
    copy = team.machine()
    with wloop.engine() as first, first.claims.hold("work"):
        shutil.copytree(wloop.home / "state", copy.home / "state")
        with copy.engine() as second, pytest.raises(Busy), second.claims.hold("work"):
            pass
    assert second.machine != first.machine
    with wloop.engine() as again:
        assert again.machine == first.machine == machines.founder(again.store)


def test_of_two_workers_that_are_one_machine_the_older_is_refused(wloop, team):
    older, newer = join(team, wloop), join(team, wloop)
    with pytest.raises(Refused, match="copy of the other's disk"):
        older.beat()
    newer.beat()


@pytest.mark.parametrize(("seconds", "way"), [(30, "ahead of"), (-30, "behind")])
def test_a_wrong_clock_is_refused(wloop, team, monkeypatch, seconds, way):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)
    assert f"clock is 30 s {way} the database's" in wloop.run("status").line


def test_any_write_of_a_job_whose_claim_is_lost_is_refused(wloop, team):
    with wloop.engine() as frozen, team.machine().engine(later()) as other:
        with frozen.claims.hold("job") as claim, fenced(claim.check):
            Timers(frozen.store).set("before", None)
            assert other.claims.lapsed() == ["job"]
            assert other.claims.revoke("job")
            with pytest.raises(Refused, match="taken over job"):
                Timers(frozen.store).set("after", None)
        assert list(Timers(frozen.store).all()) == ["before"]


def test_a_claim_is_released_while_another_machine_writes(wloop, team):
    with wloop.engine() as engine, team.machine().engine() as other, ExitStack() as writing:
        with engine.claims.hold("work"):
            before = other.store.version()
            writing.enter_context(other.store.write())
            assert other.claims.held("work")
        assert not other.claims.held("work")
        assert other.store.version() != before


def test_a_claim_that_could_not_be_released_is_not_kept_alive(wloop, team, monkeypatch):
    def fail(_claim):
        raise Refused("store", "the database is restarting")

    wloop.configure({"team.lease": "2s"})
    with wloop.engine() as engine, engine.claims.hold("kept"):
        with monkeypatch.context() as patch, engine.claims.hold("left"):
            patch.setattr(Claim, "release", fail)
        while engine.claims.lapsed() != ["left"]:
            time.sleep(0.1)


@pytest.mark.parametrize("in_the_call", [False, True])
def test_a_frozen_sender_posts_at_most_once(
    wloop, team, github, review, pull, monkeypatch, in_the_call
):
    draft, other, start, seen = review(pull), team.machine(), Sending._start, []

    def meanwhile():
        seen.append(other.retry_later(draft, later()).state)

    def start_and_freeze(*args):
        started = start(*args)
        meanwhile()
        return started

    if in_the_call:
        github.on("POST", "/reviews$", meanwhile)
    else:
        monkeypatch.setattr(Sending, "_start", start_and_freeze)
    assert "has taken over" in wloop.run("outbox", "approve", draft, "--yes", code=1).err
    assert seen == ["unknown"]
    assert other.retry_later(draft, later()).state == ("sent" if in_the_call else "unknown")
    assert len(pull.reviews) == int(in_the_call)


def test_no_rule_releases_a_draft_on_a_machine_that_differs(wloop, team, review, pull, repo):
    rule = """[[approval.rule]]
    when = 'gate.kind == "draft" && draft.delivery == "review"'
    mode = "run"
    """
    join(team, team.machine())
    wloop.write("profile/gates.toml", rule)
    assert wloop.state(review(pull)) == "held"
    for _ in range(2):
        join(team, team.machine())
    assert wloop.state(review(repo.open_pull(CHANGE))) == "sent"


def test_jobs_that_wait_for_a_machine_are_on_the_board(wloop, team):
    join(team, team.machine())
    with wloop.engine() as engine:
        Timers(engine.store).set(ROSTER, None, {"running": {}, "waiting": {engine.machine: 2}})
    assert team.states()[engine.machine] == "away"
    assert "2 jobs wait for a worker on" in wloop.run("status").out


def test_the_profile_is_that_of_most_workers_and_then_the_oldest():
    a, b, c = member("a", "new", 5), member("b", "old", 1), member("c", "new", 6)
    assert Team([a, b]).takers == [b]
    assert Team([a, b, c]).takers == [a, c]
    assert Team([a, replace(b, report=b.report | {"stopping": True})]).takers == [a]


def test_a_job_goes_to_its_machine_or_to_the_least_busy():
    seating = Seating()
    seating.count([member("a"), member("b")], 3, [("a", True), ("a", True)])
    assert [seating.choose(it, agent=True) for it in ("", "a", "b", "away")] == ["b", "", "b", ""]
    seating.seat("b", agent=True)
    assert (seating.choose("", agent=True), seating.choose("a", agent=False)) == ("", "a")


def test_a_machine_starts_its_agents_a_moment_apart():
    now, takers = 0.0, [member("a"), member("b")]
    seating = Seating(lambda: now)
    seating.count(takers, 0, [])

    def hand_out():
        while machine := seating.choose("", agent=True):
            seating.seat(machine, agent=True)
        return seating.jobs

    assert hand_out() == {"a": 1, "b": 1}
    assert seating.choose("", agent=False) == "a"
    seating.count(takers, 0, [("a", True)])
    assert hand_out() == {"a": 1, "b": 1}, "one whose agent is over need not wait"
    now = GAP_SECONDS
    assert hand_out() == {"a": 2, "b": 2}


def test_a_backlog_is_placed_a_little_at_a_time_and_a_job_with_room_at_once():
    now, asked = 0.0, []

    def where(due):
        nonlocal now
        now += SPARE_SECONDS * 0.6
        asked.append(due.subject)
        return {"0": "a", "1": "", "2": "b", "4": "b"}[due.subject]

    places, backlog = Places(lambda: now), [Due("intake", str(n), None) for n in range(5)]

    def look():
        places.begin_look()
        return [places.of(due, where, pressing=False) for due in backlog]

    assert look() == ["a", "", "", "", ""]
    assert places.of(backlog[4], where, pressing=True) == "b"
    places.pass_on(("intake", "1"), "c")
    assert look() == look() == ["a", "c", "b", "", "b"]
    assert asked == [*"01423"]
    now += FRESH_SECONDS + 1
    look()
    places.of(backlog[2], where, pressing=True)
    assert asked == [*"014232"]
