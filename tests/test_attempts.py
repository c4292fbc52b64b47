"""A draft needs `--force` only while its last call could still be running."""

import shutil
import threading
from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import pytest

from tests.support import teams
from tests.support.harness import SkippingClock
from wloop.api import Refused
from wloop.jobs import calls
from wloop.jobs.claims import LEASE
from wloop.outbox.attempts import Attempt
from wloop.outbox.sending import Sending
from wloop.server.engines import Engines
from wloop.server.loading import Loaded
from wloop.server.presence import Presence
from wloop.services.declared import Declared

POST = ("POST", r"/reviews$")
WINDOW = timedelta(seconds=30)


class Died(BaseException):
    """It leaves the claims as kill -9 would."""


@pytest.fixture
def team(wloop, database_url):
    with teams.Team(wloop, database_url) as team:
        yield team


def later(leases=1):
    clock = SkippingClock()
    clock.sleep(leases * (LEASE.total_seconds() + 1))
    return clock


def die(*_, **__):
    raise Died


@contextmanager
def dying_in(method):
    with mock.patch.object(Sending, method, die), pytest.raises(Died):
        yield


def files(wloop):
    return list(wloop.home.glob("state/sending/**/*.*"))


def needs_force(wloop, draft, clock):
    found = wloop.retry_later(draft, clock)
    return found.state == "unknown" and "--force" in found.note


def is_sent_after_the_window(wloop, draft, clock=None):
    clock = clock or SkippingClock()
    before = clock.skipped
    state = wloop.retry_later(draft, clock).state
    return state == "sent" and clock.skipped - before > WINDOW / 2


@pytest.mark.both_stores
def test_an_answer_that_could_not_be_stored(wloop, github, pull, draft):
    github.fail(*POST, 502)
    wloop.refuse_events("draft.unknown", "disk full")
    assert "disk full" in wloop.run("outbox", "approve", draft, "--yes").line
    # Nor can the next owner store anything, though it takes the claim.
    assert "disk full" in wloop.run("outbox", "retry", draft).line
    wloop.allow_events()

    assert is_sent_after_the_window(wloop, draft)
    assert (len(pull.reviews), files(wloop)) == (1, [])


def test_a_commit_of_sending_that_failed_and_yet_arrived(wloop, pull, draft, monkeypatch):
    def unanswered(*args):
        start(*args)
        raise Refused("store", "the connection was lost")

    start = Sending._start
    with monkeypatch.context() as patch:
        patch.setattr(Sending, "_start", unanswered)
        wloop.run("outbox", "approve", draft, "--yes", code=1)

    assert is_sent_after_the_window(wloop, draft)
    assert (len(pull.reviews), files(wloop)) == (1, [])


@pytest.mark.parametrize("arrives", [False, True])
def test_a_call_that_is_past_its_deadline(wloop, github, pull, draft, monkeypatch, arrives):
    def give_up(futures, seconds):
        while not (waited := wait(futures, 0.02)).done and not posting.is_set():
            pass
        return waited

    posting, answer, ended = threading.Event(), threading.Event(), threading.Event()
    wait, end = calls.wait, Attempt.end
    github.on(*POST, lambda: (posting.set(), answer.wait(60)))
    if not arrives:
        github.fail(*POST, 502)
    monkeypatch.setattr(Attempt, "end", lambda it: (end(it), ended.set()))
    with monkeypatch.context() as patch, wloop.engine() as engine:
        patch.setattr(calls, "wait", give_up)
        engine.outbox.approve(engine.drafts.get(draft), "person:tester")
        patch.undo()
        try:
            assert needs_force(wloop, draft, later(1000))
        finally:
            answer.set()
        assert ended.wait(60)

    assert is_sent_after_the_window(wloop, draft) != arrives
    assert (wloop.state(draft), len(pull.reviews), files(wloop)) == ("sent", 1, [])


def test_a_sender_of_whose_call_no_file_is_left(wloop, pull, draft):
    with dying_in("_publish"):
        wloop.run("outbox", "approve", draft, "--yes")
    shutil.rmtree(wloop.home / "state/sending")

    if wloop.database_url:
        assert needs_force(wloop, draft, later())
    else:
        assert is_sent_after_the_window(wloop, draft)


def test_nothing_is_sent_if_the_file_cannot_be_made(wloop, pull, draft):
    wloop.write("state/sending", "")

    assert "cannot be made" in wloop.run("outbox", "approve", draft, "--yes").line
    assert (wloop.state(draft), pull.reviews) == ("queued", [])


def test_a_dead_senders_machine_that_comes_back(wloop, team, github, review, pull):
    draft, other = review(pull), team.machine()
    github.fail(*POST, 502)
    with dying_in("_become"):
        wloop.run("outbox", "approve", draft, "--yes")
    assert needs_force(other, draft, later())

    assert "--force" not in wloop.json("outbox", "show", draft)["note"]

    assert is_sent_after_the_window(other, draft)
    assert (len(pull.reviews), files(wloop)) == (1, [])


def test_a_frozen_worker_tells_of_its_call_at_its_next_heartbeat(wloop, team, github, review, pull):
    draft, other, engines, seen = review(pull), team.machine(), Engines(), []
    with wloop._environment():
        engines.replace(Loaded(Declared(), []))
        team.callback(engines.close)
        presence = Presence(engines, None, None)

        def frozen():
            seen.append(needs_force(other, draft, later()))
            presence.beat()
            seen.append(needs_force(other, draft, later(2)))

        github.on(*POST, frozen)
        github.fail(*POST, 502)
        with engines.current() as engine, pytest.raises(Refused, match="taken over"):
            engine.outbox.approve(engine.drafts.get(draft), "person:tester")
        assert [*seen, needs_force(other, draft, later(2))] == [True] * 3

        presence.beat()

    assert is_sent_after_the_window(other, draft)
    assert (len(pull.reviews), files(wloop)) == (1, [])


def test_the_death_of_one_who_took_over_says_nothing_of_a_frozen_sender(
    wloop, team, github, review, pull
):
    draft, other, seen = review(pull), team.machine(), []

    def frozen():
        with dying_in("recover"):
            other.retry_later(draft, later())
        seen.append(needs_force(other, draft, later(2)))

    github.on(*POST, frozen)
    wloop.run("outbox", "approve", draft, "--yes", code=1)

    assert (seen, len(pull.reviews)) == ([True], 1)


def test_an_earlier_calls_end_says_nothing_of_a_later_one(wloop, team, github, review, pull):
    draft, other, seen = review(pull), team.machine(), []
    github.fail(*POST, 502)
    github.on(*POST, lambda: seen.extend(files(wloop)))
    wloop.run("outbox", "approve", draft, "--yes", code=1)

    def frozen():
        seen[0].touch()
        seen.append(needs_force(wloop, draft, later(3)))

    github.on(*POST, frozen)
    with pytest.raises(Refused, match="taken over"):
        other.retry_later(draft)

    assert (seen[1:], len(pull.reviews), files(wloop)) == ([True], 1, [])
