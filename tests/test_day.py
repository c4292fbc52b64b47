"""A working day on GitHub, with a real daemon."""

import hashlib
import hmac
import json
from pathlib import Path

import pytest

from tests.support.addressing import TOOLS
from tests.support.daemon import Daemon
from tests.support.pulls import CHANGE, REVIEW

AGENT = """
import os, time
if " for address " in PROMPT.partition("\\n")[0]:
    assert "FAILED test_total" in PROMPT
    commit("other.py", text="fixed", message="Fix the total")
    push()
    propose({"body": "The total is fixed."}, "comment")
else:
    while not os.path.exists("late.py") and not os.path.exists("go"):
        time.sleep(0.02)
    sh("rm -f go")
    propose(REVIEW)
end()
"""
SOON = """
[[workflows.{}.gates.approval.rule]]
when = 'gate.kind == "plan"'
mode = "delay"
window = "0.2s"
"""


@pytest.mark.needs("bwrap")
def test_a_whole_day(wloop, github, repo):
    wloop.agent(TOOLS + AGENT, REVIEW=REVIEW)
    wloop.configure({"sweep.fast": "1h", "cleanup.workspace_grace": "0s"})
    soon = map(SOON.format, ("review-first-round", "review-follow-up", "address"))
    wloop.write("config.toml", "".join([(wloop.home / "config.toml").read_text(), *soon]))
    wloop.env["GITHUB_WEBHOOK_SECRET"] = "shared"
    old = repo.open_pull(CHANGE, number=1)
    old.request_review("reviewer")
    mine = repo.open_pull({"other.py": "mine\n"}, number=2, author="reviewer")

    def turns(pull):
        query = "SELECT intent, state, head FROM wloop_turns WHERE unit = 'github:acme/api#{}'"
        return wloop.sql(query.format(pull.number) + " ORDER BY started_at")

    def at_rest():
        return not wloop.sql("SELECT id FROM wloop_runs WHERE state IN ('pending', 'running')")

    def synced():
        return wloop.sql("SELECT synced_at FROM wloop_sources WHERE provider = 'github'")

    def next_sync():
        before = synced()
        wloop.sql("DELETE FROM wloop_timers WHERE name = 'sync github'")
        daemon.until(lambda: synced() != before)

    def approve(pull):
        (row,) = [it for it in wloop.json("status")["rows"] if it["url"] == pull.url]
        assert (row["state"], row["kind"]) == ("needs_you", "approval")
        wloop.run(*row["next"].split()[1:], "--yes", code=0)

    with Daemon(wloop) as daemon:
        daemon.until(lambda: synced() not in ([], [(None,)]))

        # A request for review, which a webhook tells of.
        theirs = repo.open_pull(CHANGE, number=3)
        theirs.request_review("reviewer")
        body = json.dumps({"repository": {"full_name": "acme/api"}, "pull_request": {"number": 3}})
        signature = hmac.new(b"shared", body.encode(), hashlib.sha256).hexdigest()
        headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": f"sha256={signature}"}
        assert daemon.http.post("/webhooks/github", content=body, headers=headers).is_success
        first = theirs.head
        daemon.until(lambda: turns(theirs) == [("review", "started", first)])

        # A push in mid-review: its round waits for that turn, and its draft replaces the stale one.
        theirs.push({"late.py": "late\n"})
        second = theirs.head
        next_sync()
        daemon.until(lambda: wloop.sql("SELECT 1 FROM wloop_steps WHERE state = 'blocked'"))
        Path(wloop.json("turn", "show")["workspace_path"], "go").touch()
        daemon.until(at_rest)
        assert turns(theirs) == [("review", "done", first), ("review", "done", second)]
        assert [it["state"] for it in wloop.json("outbox", "list", "--all")] == [
            "withdrawn",
            "held",
        ]
        assert github.writes == []
        approve(theirs)

        # A re-review, and a failing check on the person's own pull request.
        theirs.push({"later.py": "later\n"})
        mine.add_check("tests", "failure", log="FAILED test_total\n")
        broken = mine.head
        next_sync()
        daemon.until(at_rest)
        assert (turns(mine), mine.head) == ([("address", "done", broken)], broken)
        assert "later.py" in wloop.json("turn", "show", theirs.url)["instructions"]
        assert daemon.stop() == 0

    # Nothing is lost or repeated over a restart.
    with Daemon(wloop) as daemon:
        approve(theirs)
        approve(mine)
        assert [review.commit_id for review in theirs.reviews] == [second, theirs.head]
        assert (mine.head != broken, len(mine.comments)) == (True, 1)
        mine.add_check("tests", "success")
        next_sync()
        assert at_rest()

        # Both are merged, and what wloop made for them goes.
        paths = [Path(path) for (path,) in wloop.sql("SELECT path FROM wloop_workspaces")]
        assert [path.exists() for path in paths] == [True, True]
        mine.merge()
        theirs.merge()
        next_sync()
        wloop.sql("DELETE FROM wloop_timers WHERE name LIKE 'sweep %'")
        daemon.until(lambda: at_rest() and not any(path.exists() for path in paths))
        assert daemon.stop() == 0

    assert wloop.sql("SELECT id FROM wloop_sessions WHERE closed_at IS NULL") == []
    assert (turns(old), len(turns(theirs)), len(turns(mine))) == ([], 3, 1)
    assert [(it["state"], it["unit"]) for it in wloop.json("plan")] == [
        ("backlog", "github:acme/api#1")
    ]
    assert [row["url"] for row in wloop.json("status")["rows"]] == [old.url]
    assert {event["actor"] for event in wloop.json("log")} == {"person:tester"}
