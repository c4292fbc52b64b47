"""How the daemon dispatches, whatever the work is."""

import fcntl
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from queue import SimpleQueue

import pytest

from tests.support.daemon import Daemon
from tests.support.harness import SkippingClock
from wloop.api import Refused
from wloop.server.commits import CHATTER_SECONDS, Commits
from wloop.server.holds import Holds
from wloop.server.premises import only_daemon
from wloop.server.waking import LONGEST_GAP, WakingClock
from wloop.services.daemon import running
from wloop.store.timers import Timers

SCRIPTED = [str(Path(__file__).parent / "support/scripted_agenda.py")]


@pytest.mark.sqlite_only
@pytest.mark.long
def test_limits_order_failures_and_sleep(wloop, github):
    wloop.configure({"turns.parallel": 1})
    hanging = threading.Event()
    github.on("GET", "/user$", lambda: hanging.wait(120))
    with wloop.engine() as engine, Daemon(wloop, "--json", through=SCRIPTED) as daemon:
        timers, now = Timers(engine.store), engine.store.clock.now

        def story(*kinds):
            rows = wloop.sql("SELECT kind, subject FROM wloop_events ORDER BY id")
            return [f"{kind} {subject}".strip() for kind, subject in rows if kind in kinds]

        def add(*jobs):
            """Each is older than the one before."""
            with engine.store.write():
                for age, job in enumerate(jobs):
                    timers.set(job, now() - timedelta(minutes=age))

        # GitHub hangs all the while. An agent job holds up only other agent jobs.
        add("hold a", "hold b", "hold c", "agent c", "agent b", "agent a")
        daemon.until(lambda: story("began"))
        add("chore x", "agent a")
        daemon.until(lambda: story("ended"))
        assert story("woke", "began", "ended") == ["woke", "began a", "began x", "ended x"]

        wloop.configure({"turns.parallel": 2})
        daemon.until(lambda: "began b" in story("began"))
        timers.remove("hold b")
        daemon.until(lambda: "began c" in story("began"))
        timers.remove("hold c")
        daemon.until(lambda: "ended c" in story("ended"))
        # `a` came due again while it ran, and has had to wait for itself.
        timers.remove("hold a")
        daemon.until(lambda: story("ended").count("ended a") == 2)
        assert story("began", "ended")[3:] == [
            *("began b", "ended b", "began c", "ended c", "ended a", "began a", "ended a")
        ]
        hanging.set()

        add("chore raises")
        daemon.until(lambda: len(daemon.events("job.failed")) == 2)
        timers.remove("chore raises")
        assert [it["data"]["note"] for it in daemon.events("job.failed")[:2]] == [
            f"no \x1b[2J luck; not again for {seconds} s" for seconds in (1, 2)
        ]

        # A job that stays due is tried less and less often.
        add("chore idles")
        daemon.until(lambda: timers.get("idled") and len(timers.get("idled").value) >= 6)
        times = timers.get("idled").value
        assert times[5] - times[0] >= 1.5
        timers.remove("chore idles")

        with engine.store.write():
            timers.set("chore late", now() + LONGEST_GAP / 2)
            daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(LONGEST_GAP.total_seconds() + 0.5)
        daemon.process.send_signal(signal.SIGCONT)
        daemon.until(lambda: "ended late" in story("ended"))
        assert story("woke", "began")[-2:] == ["woke", "began late"]

        with closing(sqlite3.connect(wloop.home / "state/jobs.db")) as jobs:
            daemon.until(lambda: not jobs.execute("SELECT 1 FROM workflow_status").fetchall())

        timers.set("broken", None)
        daemon.until("LookupError: no agenda")
        timers.remove("settle")
        daemon.until(lambda: timers.get("settle"))
        assert len(story("daemon.trouble")) == 1
        timers.remove("broken")

        # What is queued when the signal comes does not start, and is not lost.
        add("hold p", "hold q", "agent r", "agent q", "agent p")
        daemon.until(lambda: {"began p", "began q"} <= {*story("began")})
        daemon.process.send_signal(signal.SIGHUP)
        daemon.until("daemon.stopping")
        assert daemon.http.get("/healthz").status_code == 503
        timers.remove("hold p")
        daemon.until(lambda: "ended p" in story("ended"))
        assert daemon.stop(signal.SIGINT) == 0
        assert timers.get("agent r")


def test_a_daemon_whose_dispatcher_dies_says_so_and_fails(wloop):
    wloop.only_programs("git")
    with wloop.engine() as engine, Daemon(wloop, through=SCRIPTED) as daemon:
        timers = Timers(engine.store)
        timers.set("hold a", None)
        timers.set("chore a", engine.store.clock.now())
        daemon.until("began  a")
        timers.set("fatal", None)

        daemon.until(lambda: daemon.http.get("/healthz").json() == {"state": "down"})
        daemon.until("its dispatcher has failed")
        timers.remove("hold a")
        assert daemon.process.wait(90) == 1


def test_a_time_after_a_gap_is_given_out_only_once_waking_has_worked():
    clock, woken = SkippingClock(), []

    def wake(now):
        woken.append(now)
        if len(woken) == 2:
            raise Refused("store", "locked")

    waking = WakingClock(clock, wake)
    assert [waking.now()] == woken
    clock.sleep(1)
    waking.now()
    clock.sleep(3600)
    with pytest.raises(Refused):
        waking.now()
    assert waking.now() == woken[2]


def test_waits_double_up_to_a_limit():
    holds, key = Holds(1, 5), ("step", "a")

    assert [holds.strike(key, 100) for _ in range(5)] == [1, 2, 4, 5, 5]
    assert (holds.holds(key, 104), holds.holds(key, 105)) == (True, False)
    holds.keep([("step", "b")])
    assert holds.strike(key, 100) == 1


def test_a_transcript_line_is_no_reason_to_read_the_agenda_at_once(wloop, monkeypatch):
    line = "INSERT INTO wloop_entries (turn, at, kind, text) VALUES ('t', '2026-01-01', 'text', '')"
    moment = [0.0]
    with wloop.engine() as engine:
        commits = Commits(engine.store)
        monkeypatch.setattr("wloop.server.commits.time.monotonic", lambda: moment[0])
        assert [commits.matter(), commits.matter()] == [True, False]
        Timers(engine.store).set("any", None)
        assert commits.matter()
        wloop.sql(line)
        assert not commits.matter()
        moment[0] += CHATTER_SECONDS
        assert commits.matter()
        Timers(engine.store).set("other", None)
        assert not commits.matter(working=True)
        wloop.sql(line)
        engine.pauses.add("all", "me", "")
        assert commits.matter(working=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the bell's kind of socket")
def test_an_event_rings_the_bell_once_it_can_be_read(wloop):
    heard = SimpleQueue()
    with wloop.engine() as engine:
        engine.pauses.add("all", "me", "with nobody listening")
        engine.store.bell.listen(lambda: heard.put(len(engine.pauses.current())), apart=0)
        with engine.store.write():
            engine.pauses.add("rules", "me", "")
            engine.pauses.add("agent:any", "me", "")

        assert heard.get(timeout=60) == 3


def test_asking_whether_a_daemon_runs_does_not_keep_one_from_starting(tmp_path):
    assert not running(tmp_path)
    with (tmp_path / "daemon.lock").open("w") as probe:
        fcntl.flock(probe, fcntl.LOCK_SH)
        threading.Timer(0.2, probe.close).start()
        with only_daemon(tmp_path):
            assert running(tmp_path)
    assert not running(tmp_path)


@pytest.mark.sqlite_only
def test_a_job_whose_end_cannot_be_written_gives_up_its_place(wloop):
    wloop.configure({"turns.parallel": 1})
    with wloop.engine() as engine, Daemon(wloop, through=SCRIPTED) as daemon:
        with closing(sqlite3.connect(wloop.home / "state/jobs.db")) as queues:
            queues.execute(
                """CREATE TRIGGER full BEFORE UPDATE ON workflow_status WHEN new.status = 'SUCCESS'
                BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"""
            )
        for name in "ab":
            Timers(engine.store).set(f"agent {name}", engine.store.clock.now())

        daemon.until(lambda: daemon.output.count("  ended  ") == 2)

        daemon.until(lambda: "the disk is full" in daemon.output)
    assert (daemon.output.count("the disk is full"), "Traceback" in daemon.output) == (1, False)


@pytest.mark.sqlite_only
def test_a_job_that_cannot_be_queued_is_one_line_and_starts_later(wloop):
    with (
        wloop.engine() as engine,
        Daemon(wloop, through=SCRIPTED) as daemon,
        closing(sqlite3.connect(wloop.home / "state/jobs.db")) as queues,
    ):
        queues.execute(
            """CREATE TRIGGER full BEFORE INSERT ON workflow_status
            BEGIN SELECT RAISE(ABORT, 'the disk is full'); END"""
        )
        Timers(engine.store).set("agent a", engine.store.clock.now())
        daemon.until(lambda: "their database failed: the disk is full" in daemon.output)
        queues.execute("DROP TRIGGER full")

        daemon.until(lambda: "  ended  " in daemon.output)
    assert (daemon.output.count("the disk is full"), "Traceback" in daemon.output) == (1, False)
