"""An approved draft is posted once, whatever fails and whenever."""

import itertools
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support import harness
from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE

CRASH_AT = str(Path(harness.__file__).with_name("crash_at.py"))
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


def test_kill_9_at_every_point_of_an_approval(wloop, github, repo, review):
    states, points = [], []
    for number in itertools.count(1):
        pull = repo.open_pull(CHANGE)
        draft = review(pull)
        run = wloop.process(str(number), "outbox", "approve", draft, "--yes", through=[CRASH_AT])
        if run.code == 0:
            break
        assert run.code == -signal.SIGKILL, run
        points.append(run.out.strip())
        states.append(finish(wloop, draft))

        assert len(pull.reviews) == 1, points
        assert wloop.state(draft) == "sent"
        assert [event["subject"] for event in wloop.json("log")].count(draft) == 1

    assert {"before POST", "after POST", "before commit", "after commit"} <= set(points)
    assert list(dict.fromkeys(states)) == ["held", "queued", "unknown", "sent"]
    assert len(posts(github)) == number


def test_kill_9_while_recovering_from_an_unclear_answer(wloop, github, pull, draft):
    github.fail(*POST, 502, stored=True)
    github.on(*POST, lambda: github.fail("GET", "/reviews$", 503, times=None), stored=True)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    github.heal()
    saved = shutil.copy(wloop.home / "state/wloop.db", wloop.root)

    for number in itertools.count(1):
        shutil.copy(saved, wloop.home / "state")
        run = wloop.process(str(number), "outbox", "retry", draft, through=[CRASH_AT])
        finish(wloop, draft)

        assert (len(posts(github)), wloop.state(draft)) == (1, "sent")
        if run.code == 0:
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


def test_approvals_at_once_post_one_review(wloop, github, pull, draft):
    processes = [wloop.start("outbox", "approve", draft, "--yes") for _ in range(4)]
    errors = [process.communicate()[1] for process in processes]

    assert sorted(process.returncode for process in processes) == [0, 1, 1, 1]
    assert sum("already sent" in error or "another wloop" in error for error in errors) == 3
    assert (len(pull.reviews), len(posts(github))) == (1, 1)


def test_nothing_takes_a_draft_from_a_sender_that_is_only_frozen(wloop, github, pull, draft):
    frozen = threading.Event()
    github.on(*POST, lambda: (os.kill(process.pid, signal.SIGSTOP), frozen.set()))
    process = wloop.start("outbox", "approve", draft, "--yes")
    assert frozen.wait(60)
    clock = SkippingClock()
    clock.sleep(3600)

    try:
        with wloop.engine(clock) as engine:
            assert engine.drafts.get(draft).state == "sending"
        assert "another wloop" in wloop.run("outbox", "retry", draft, "--force").line
        assert "another wloop" in wloop.run("outbox", "edit", draft, "--drop", "1").line
    finally:
        os.kill(process.pid, signal.SIGCONT)
        process.communicate()

    assert (process.returncode, len(pull.reviews)) == (0, 1)


def test_sending_is_committed_before_the_call(wloop, github, draft):
    states = []

    def look():
        with closing(sqlite3.connect(wloop.home / "state/wloop.db")) as store:
            states.extend(store.execute("select state from wloop_drafts"))

    github.on(*POST, look)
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


def test_a_422_that_left_no_review_can_be_retried_at_once(wloop, github, pull, draft):
    github.fail(*POST, 422, message="Something is off")

    assert "Something is off" in wloop.run("outbox", "approve", draft, "--yes").line
    assert (wloop.state(draft), pull.reviews) == ("failed", [])

    assert "waiting" not in wloop.run("outbox", "retry", draft, code=0).err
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


def test_a_post_that_turns_up_after_an_edit_is_not_posted_again(wloop, github, pull, draft):
    github.fail(*POST, 422)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    pull.add_review("reviewer", posts(github)[0].body["body"])
    wloop.run("outbox", "edit", draft, "--part", "summary", "--text", "Reworded.", code=0)

    sent = wloop.json("outbox", "approve", draft, "--yes")

    assert len(pull.reviews) == 1
    assert sent["payload"]["body"] == "Two things."
    assert sent["note"] == "GitHub kept 0 of its 2 inline findings"


def test_a_pending_review_with_the_receipt_is_left_to_the_person(wloop, github, pull, draft):
    github.fail(*POST, 502)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    pull.add_review("reviewer", posts(github)[0].body["body"], event=None)

    after = wloop.retry_later(draft)

    assert (after.state, len(posts(github))) == ("unknown", 1)
    assert "pending review" in after.note
