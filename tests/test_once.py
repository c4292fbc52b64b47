"""An approved draft is posted once, whatever fails and whenever."""

import itertools
import os
import shutil
import signal
import threading
from datetime import timedelta

import pytest

from tests.support.crash_at import crash_at
from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE

POST = ("POST", r"/reviews$")


def posts(github):
    return [write for write in github.writes if write.method == "POST"]


def finish(wloop, draft):
    """What a person does after a crash: whatever the draft's state asks for."""
    state = wloop.state(draft)
    if state == "held":
        wloop.run("outbox", "approve", draft, "--yes", code=0)
    elif state != "sent":
        wloop.retry_later(draft)
    return state


@pytest.mark.long
@pytest.mark.both_stores
def test_kill_9_at_every_point_of_an_approval(wloop, github, repo, review):
    states, points = [], []
    for number in itertools.count(1):
        pull = repo.open_pull(CHANGE)
        draft = review(pull)
        code, point = crash_at(wloop, number, "outbox", "approve", draft, "--yes")
        if code == 0:
            break
        assert code == -signal.SIGKILL, point
        points.append(point)
        states.append(finish(wloop, draft))

        assert len(pull.reviews) == 1, points
        assert wloop.state(draft) == "sent"
        assert [event["subject"] for event in wloop.json("log")].count(draft) == 1

    assert {"before POST", "after POST", "before commit", "after commit"} <= set(points)
    assert list(dict.fromkeys(states)) == ["held", "queued", "unknown", "sent"]
    assert len(posts(github)) == number


@pytest.mark.sqlite_only
def test_kill_9_while_recovering_from_an_unclear_answer(wloop, github, pull, draft):
    github.fail(*POST, 502, stored=True)
    github.on(*POST, lambda: github.fail("GET", "/reviews$", 503, times=None), stored=True)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    github.heal()
    saved = shutil.copy(wloop.home / "state/wloop.db", wloop.root)

    for number in itertools.count(1):
        shutil.copy(saved, wloop.home / "state")
        code, _ = crash_at(wloop, number, "outbox", "retry", draft)
        finish(wloop, draft)

        assert (len(posts(github)), wloop.state(draft)) == (1, "sent")
        if code == 0:
            break
    assert number > 6


def test_a_post_that_lands_after_its_sender_died_is_waited_for(wloop, github, pull, draft):
    dead, may_land, landed = threading.Event(), threading.Event(), threading.Event()

    def in_flight():
        process.kill()
        dead.set()
        may_land.wait(60)

    github.on(*POST, in_flight)
    github.on(*POST, landed.set, stored=True)
    process = wloop.start("outbox", "approve", draft, "--yes")
    process.communicate()
    assert dead.wait(60)
    assert (wloop.state(draft), pull.reviews) == ("unknown", [])

    clock = SkippingClock(on_sleep=lambda: (may_land.set(), landed.wait(60)))

    assert wloop.retry_later(draft, clock).state == "sent"
    assert (len(pull.reviews), len(posts(github))) == (1, 1)


@pytest.mark.both_stores
def test_approvals_at_once_post_one_review(wloop, github, pull, draft):
    processes = [wloop.start("outbox", "approve", draft, "--yes") for _ in range(4)]
    errors = [process.communicate()[1] for process in processes]

    assert sorted(process.returncode for process in processes) == [0, 1, 1, 1]
    assert sum("already sent" in error or "another wloop" in error for error in errors) == 3
    assert (len(pull.reviews), len(posts(github))) == (1, 1)


@pytest.mark.both_stores
def test_nothing_takes_a_draft_from_a_sender_that_is_only_frozen(wloop, github, pull, draft):
    """But a team cannot wait for ever. There its lease ends, and still nothing is sent again."""

    def freeze():
        os.kill(process.pid, signal.SIGSTOP)
        # Until every thread has stopped, one could take the answer and lock the store.
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        frozen.set()

    frozen = threading.Event()
    github.on(*POST, freeze)
    process = wloop.start("outbox", "approve", draft, "--yes")
    assert frozen.wait(60)
    clock = SkippingClock()
    clock.sleep(3600)
    shared = bool(wloop.database_url)

    try:
        assert "another wloop" in wloop.run("outbox", "retry", draft, "--force").line
        assert "another wloop" in wloop.run("outbox", "approve", draft, "--yes").line
        assert "another wloop" in wloop.run("outbox", "edit", draft, "--drop", "1").line
        with wloop.engine(clock) as engine:
            later = engine.drafts.get(draft)
        assert (later.state, later.over_at) == ("unknown" if shared else "sending", None)
    finally:
        os.kill(process.pid, signal.SIGCONT)
        _, said = process.communicate()

    assert (process.returncode, "has taken over" in said) == ((1, True) if shared else (0, False))
    assert finish(wloop, draft) == ("unknown" if shared else "sent")
    assert (wloop.state(draft), len(pull.reviews), len(posts(github))) == ("sent", 1, 1)


@pytest.mark.both_stores
def test_sending_is_committed_before_the_call(wloop, github, draft):
    states = []

    github.on(*POST, lambda: states.extend(wloop.sql("select state from wloop_drafts")))
    wloop.run("outbox", "approve", draft, "--yes", code=0)

    assert states == [("sending",)]


@pytest.mark.parametrize("status", [502, 504, 422, None])
def test_an_error_after_the_review_was_stored_is_settled_by_the_receipt(
    wloop, github, pull, draft, status
):
    github.fail(*POST, status, stored=True)

    wloop.run("outbox", "approve", draft, "--yes", code=0)

    assert (len(pull.reviews), len(posts(github))) == (1, 1)
    kinds = [event["kind"] for event in wloop.json("log", "--all")]
    assert kinds[-3:] == ["draft.sending", "draft.unknown", "draft.sent"]
    assert wloop.json("log")[0]["data"]["found_by_receipt"]


@pytest.mark.both_stores
def test_a_422_that_left_no_review_can_be_retried(wloop, github, pull, draft):
    github.fail(*POST, 422, message="Something is off")

    assert "Something is off" in wloop.run("outbox", "approve", draft, "--yes").line
    assert (wloop.state(draft), pull.reviews) == ("failed", [])

    assert wloop.retry_later(draft).state == "sent"
    assert len(pull.reviews) == 1


@pytest.mark.parametrize("status", [502, None])
def test_an_unclear_answer_is_sent_again_only_when_that_call_is_over(
    wloop, github, pull, draft, status
):
    github.fail(*POST, status)

    assert "unknown whether" in wloop.run("outbox", "approve", draft, "--yes").line
    assert (wloop.state(draft), len(posts(github))) == ("unknown", 1)
    assert "is unknown" in wloop.run("outbox", "edit", draft, "--drop", "1").line

    with wloop.engine() as engine:
        over_at = engine.drafts.get(draft).over_at
    clock, sent_at = SkippingClock(), []
    github.on(*POST, lambda: sent_at.append(clock.now()))
    assert wloop.retry_later(draft, clock).state == "sent"
    assert sent_at[0] >= over_at
    assert clock.skipped > timedelta(0)
    assert len(pull.reviews) == 1


def test_nothing_is_sent_again_while_the_receipt_cannot_be_looked_for(wloop, github, pull, draft):
    github.fail(*POST, 502)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    github.fail("GET", "/reviews$", 403, times=None)

    assert wloop.retry_later(draft).state == "unknown"
    wloop.run("outbox", "retry", draft, "--force", code=1)
    assert len(posts(github)) == 1


def test_the_receipt_is_found_on_a_later_page(wloop, github, pull, draft):
    for number in range(130):
        pull.add_review("bystander", f"Review {number} <!-- wloop:{'0' * 32} -->")
    github.fail(*POST, 502, stored=True)

    sent = wloop.json("outbox", "approve", draft, "--yes")

    assert (sent["state"], len(pull.reviews)) == ("sent", 131)
    assert pull.reviews[-1].author == "reviewer"


def test_an_outage_loses_no_draft_and_reruns_no_agent(wloop, github, pull, draft):
    github.fail("*", "", 503, times=None)

    assert "it is kept" in wloop.run("outbox", "approve", draft, "--yes").line
    an_hour_later = SkippingClock()
    an_hour_later.sleep(3600)
    assert wloop.retry_later(draft, an_hour_later).state == "failed"
    assert "First finding." in wloop.run("outbox", "show", draft, code=0).out
    assert "wloop outbox retry" in wloop.run("doctor").out

    github.heal()
    assert [each["state"] for each in wloop.json("outbox", "retry")] == ["sent"]
    assert (len(pull.reviews), len(wloop.json("turn", "list"))) == (1, 1)


@pytest.mark.both_stores
def test_a_post_that_turns_up_after_an_edit_is_not_posted_again(wloop, github, pull, draft):
    github.fail(*POST, 422)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    pull.add_review("reviewer", posts(github)[0].body["body"])
    wloop.run("outbox", "edit", draft, "--part", "summary", "--text", "Reworded.", code=0)

    sent = wloop.json("outbox", "approve", draft, "--yes")

    assert len(pull.reviews) == 1
    assert sent["payload"]["body"] == "Two things."
    assert "from before your edits had already arrived" in sent["note"]
    assert "GitHub kept 0 of its 2 inline findings" in sent["note"]


def test_a_pending_review_with_the_receipt_is_left_to_the_person(wloop, github, pull, draft):
    github.fail(*POST, 502)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    pull.add_review("reviewer", posts(github)[0].body["body"], event=None)

    after = wloop.retry_later(draft)

    assert (after.state, len(posts(github))) == ("unknown", 1)
    assert "pending review" in after.note


def test_a_review_that_a_422_left_is_found_although_it_is_listed_late(wloop, github, pull, draft):
    github.fail(*POST, 422)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    body = posts(github)[0].body["body"]
    with wloop.engine() as engine:
        over_at = engine.drafts.get(draft).over_at
    clock = SkippingClock(on_sleep=lambda: pull.add_review("reviewer", body))
    clock.skipped = over_at - clock.now() - timedelta(seconds=5)

    assert wloop.retry_later(draft, clock).state == "sent"
    assert (len(pull.reviews), len(posts(github))) == (1, 1)


def test_an_old_approval_does_not_follow_a_newer_review_out(wloop, github, pull, draft, review):
    github.fail("GET", "/pulls/7$", 403)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    newer = review(pull)
    wloop.run("outbox", "approve", newer, "--yes", code=0)

    assert f"draft {newer}, another review, was sent" in wloop.run("outbox", "retry").line
    assert (wloop.state(draft), len(pull.reviews)) == ("held", 1)


@pytest.mark.both_stores
def test_a_draft_that_did_arrive_cannot_be_discarded(wloop, github, pull, draft):
    github.fail(*POST, 502)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    pull.add_review("reviewer", posts(github)[0].body["body"])

    assert "already sent" in wloop.run("outbox", "discard", draft).line
    assert len(wloop.json("log")) == 1


def test_a_sender_that_is_silent_but_not_known_dead_is_left_to_the_person(wloop, github, draft):
    github.on(*POST, lambda: process.kill())
    github.fail(*POST, 502)
    process = wloop.start("outbox", "approve", draft, "--yes")
    process.communicate()
    # Without its lock files, the owner is as one on another machine would be.
    shutil.rmtree(wloop.home / "state/owners")
    shutil.rmtree(wloop.home / "state/sending")
    assert wloop.state(draft) == "sending"
    next_day = SkippingClock()
    next_day.sleep(86400)

    assert "--force" in wloop.retry_later(draft, next_day).note
    assert len(posts(github)) == 1
