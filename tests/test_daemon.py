"""`wloop serve`, as a person uses it."""

import hmac
import json
import signal
import socket
import threading
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.daemon import Daemon
from tests.support.pulls import CHANGE, REVIEW
from wloop.server.provider_route import MAX_BODY
from wloop.store.schema import pauses, sources
from wloop.store.timers import Timers

SECRET = "a-secret-of-the-webhooks"
RELEASE_REVIEWS = """
    [[approval.rule]]
    when = 'gate.kind == "draft" && draft.delivery == "review"'
    mode = "run"
"""
AGENT = """
    import os, time
    report(leaked=SECRET in str(os.environ))
    while "Take your time" in PROMPT and "Hurry" not in PROMPT:
        time.sleep(0.1)
    propose(REVIEW)
    end()
"""


@pytest.fixture
def other(repo):
    return repo.open_pull(CHANGE, number=8)


def signed(event, **payload):
    body = json.dumps({"repository": {"full_name": "acme/api"}, **payload}).encode()
    signature = f"sha256={hmac.new(SECRET.encode(), body, 'sha256').hexdigest()}"
    return {"content": body, "headers": {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}}


def searches(github):
    return sum(request.path == "/search/issues" for request in github.requests)


def turns(wloop):
    return dict(wloop.sql("SELECT unit, state FROM wloop_turns ORDER BY started_at"))


def processes_of(wloop):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if str(wloop.root / "agent.py").encode() in path.read_bytes() else []
    return found


def test_it_does_not_start_on_a_broken_config_or_a_busy_port(wloop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = wloop.run("serve", "--port", port).line
        assert f"port {port}: address already in use; choose another with --port" in line

        wloop.write("config.toml", "[plugins.github]\napi_ulr = ''")
        assert "did you mean api_url?" in wloop.run("serve", "--port", port).line


@pytest.mark.sqlite_only
def test_webhooks_reloads_and_a_crash(wloop, github, pull, other):
    wloop.env["GITHUB_WEBHOOK_SECRET"] = SECRET
    wloop.agent(AGENT, SECRET=SECRET, REVIEW=REVIEW)
    wloop.configure({"sweep.fast": "1h"})
    wloop.write("profile/intents/audit/intent.toml", '"\\u001b[2J" = 1')
    with wloop.engine() as engine, Daemon(wloop) as daemon:
        timers, post = Timers(engine.store), daemon.http.post
        daemon.until("sync.synced  github")
        assert "daemon.problem  intents/audit/intent.toml" in daemon.output
        assert "\x1b" not in daemon.output
        assert timers.get("daemon").value["url"] == daemon.url
        assert "intents/audit/" in timers.get("daemon").value["problems"][0]
        assert f"daemon: running at {daemon.url}" in wloop.run("doctor").out
        assert f"(process {daemon.process.pid})" in wloop.run("serve", "--port", 0).line
        assert daemon.http.get("/healthz").json() == {"state": "ok"}

        hook = signed("pull_request", pull_request={"number": 7})
        statuses = [
            post("/webhooks/github", **signed("ping")),
            post("/webhooks/github", content=hook["content"]),
            post("/webhooks/github", **hook | {"content": hook["content"] + b" "}),
            post("/webhooks/task", **hook),
            post("/webhooks/gitlab", **hook),
            daemon.http.get("/webhooks/github"),
            post("/webhooks/github", content=(b"x" * (MAX_BODY // 8) for _ in range(9))),
        ]
        assert [it.status_code for it in statuses] == [200, 401, 401, 404, 404, 405, 413]
        with socket.create_connection(("127.0.0.1", daemon.http.base_url.port)) as raw:
            head = f"POST /webhooks/github HTTP/1.1\r\nHost: x\r\nContent-Length: {MAX_BODY + 1}"
            raw.sendall(f"{head}\r\n\r\n".encode())
            assert raw.recv(100).startswith(b"HTTP/1.1 413")
        assert timers.get("webhook github") is None

        pull.request_review("reviewer")
        # Held back, so that however slowly the burst comes it is one.
        engine.store.update(sources, {}, wait_until=engine.store.clock.now() + timedelta(1))
        assert {post("/webhooks/github", **hook).status_code for _ in range(20)} == {202}
        assert timers.get("webhook github").due_at
        assert searches(github) == 3
        engine.store.update(sources, {}, wait_until=None)
        daemon.until(lambda: not timers.get("webhook github").due_at)
        daemon.until("unit.tracked  github:acme/api#7")
        assert searches(github) == 6

        (wloop.home / "profile/intents/audit/intent.toml").unlink()
        (wloop.home / "config.toml").write_text("agent = ")
        daemon.until("no rule releases a draft while there is a mistake in config.toml")
        (problem,) = timers.get("daemon").value["problems"]
        assert problem.startswith(f"{wloop.home}/config.toml:1:")
        wloop.configure({})
        daemon.until("daemon.reloaded  no problems")

        wloop.run("review", pull.url, "Take your time", "--no-wait", code=0)
        daemon.until(lambda: wloop.sql("SELECT 1 FROM wloop_entries WHERE text LIKE 'REPORT%'"))
        assert wloop.seen() == {"leaked": False}
        engine.pauses.add("agent:script", "wloop", "it is at its usage limit")
        wloop.run("review", other.url, "--no-wait", code=0)
        daemon.until(lambda: engine.intakes.get(2).error)
        daemon.kill()

    # The rows are enough: the turn is settled, the queue goes on, and GitHub is not asked early.
    with wloop.engine() as engine, Daemon(wloop) as daemon:
        daemon.until(lambda: not processes_of(wloop))
        attempts = wloop.sql("SELECT epoch FROM wloop_claims WHERE subject = 'intake 2'")
        assert attempts == [(1,)]
        engine.store.update(pauses, {}, until=engine.store.clock.now() + timedelta(seconds=1))
        daemon.until(lambda: turns(wloop).get("github:acme/api#8") == "done")
        assert turns(wloop)["github:acme/api#7"] == "interrupted"
        assert searches(github) == 6
        wloop.configure({"sweep.fast": "1s"})
        daemon.until(lambda: searches(github) > 6)
        assert daemon.stop() == 0
    assert "not running" in wloop.run("doctor").out


@pytest.mark.sqlite_only
def test_a_stop_finishes_a_send_and_interrupts_a_turn(wloop, github, pull, other):
    wloop.agent(AGENT, SECRET=SECRET, REVIEW=REVIEW)
    wloop.write("profile/gates.toml", RELEASE_REVIEWS)
    sending, interrupted = threading.Event(), threading.Event()
    github.on("POST", "/reviews$", lambda: (sending.set(), interrupted.wait(120)))
    with Daemon(wloop, "--json") as daemon:
        wloop.run("review", pull.url, "Take your time", "--no-wait", code=0)
        wloop.run("review", other.url, "--no-wait", code=0)
        daemon.until(lambda: sending.is_set() and len(turns(wloop)) == 2)

        daemon.process.send_signal(signal.SIGTERM)
        daemon.until(lambda: turns(wloop)["github:acme/api#7"] == "interrupted")
        interrupted.set()

        assert daemon.process.wait(90) == 0
        assert len(daemon.events("draft.sent")) == len(other.reviews) == 1
        assert daemon.events("turn.ended")[-1]["data"]["note"].startswith("the daemon was stopped")
        assert daemon.events("daemon.stopped")
        assert processes_of(wloop) == []
    assert wloop.json("turn", "continue", pull.url, "Hurry")["state"] == "done"
