"""For each block of output in the manual, what makes wloop print it in that page's world."""

import json
import re
from contextlib import chdir
from datetime import UTC, datetime
from itertools import takewhile

from tests.support.daemon import Daemon
from tests.support.intents import CHOICE
from tests.support.panes import eventually
from tests.support.pulls import REVIEW
from wloop.api import Unit

ASK_AUTHOR = """
    label = "Ask"
    summary = "Ask the author"
    workspace = "review"
    session = { strategy = "new", title = "ask" }
    headline.new = [{ line = "Ask" }]
    shortcut = "Q"
    action.when = "row.open && !pr.mine"
"""
AUDIT = """
    summary = "Release it"

    [[step]]
    id = "audit"
    goal = "It is audited."
    checks = [{ command = "test $(wc -l < mended) = 2 && sleep 120" }]
"""


def _why(world):
    world.wloop.write("profile/intents/ask-author/intent.toml", ASK_AUTHOR)
    world.wloop.write("profile/intents/ask-author/instructions.md.j2", "Ask.")
    return world.wloop.run("why", "acme/api#7", "ask-author", code=0).out


def _mistake(name, right, wrong):
    def check(world):
        path = world.wloop.home / "profile" / name
        path.write_text((text := path.read_text()).replace(right, wrong))
        said = world.wloop.run("profile", "check", code=1).out
        path.write_text(text)
        return said.replace(f"{world.wloop.home}/profile/", "")

    return check


def _live(world):
    world.wloop.run("review", "acme/api#7", code=0)
    with world.served.http.stream("GET", "/api/live", headers={"Last-Event-ID": "0"}) as stream:
        lines = list(takewhile(lambda line: line != "data: {}", stream.iter_lines()))
    return re.sub(r'(id: |"id":")\d+', r"\g<1>412", "\n".join([*lines, "data: {}"]))


def _board(world):
    wloop = world.wloop
    question = CHOICE | {"text": "Skip it on Windows?"}
    wloop.agent("end('asked', question=QUESTION, resume='Read.')", QUESTION=question)
    wloop.run("start", "Fix the flaky test", "--repo", "acme/api", code=0)
    wloop.agent("propose(REVIEW); end()", REVIEW=REVIEW)
    wloop.run("review", "acme/api#7", code=0)
    return wloop.run("status", code=0).out


def _loops(world):
    wloop = world.wloop
    wloop.run("outbox", "discard", "acme/api#7", code=0)
    wloop.run("task", "done", world.first("task", "list")(), code=0)
    wloop.run("untrack", "acme/api#7", code=0)
    wloop.agent("open('mended', 'a').write('once more\\n'); end()")
    with chdir(world.project):
        wloop.run("loop", "run", "Make the suite pass", "--check", "pytest", code=0)
    wloop.write("profile/workflows/release/workflow.toml", AUDIT)
    process = wloop.start("workflow", "run", "release", "--repo", world.project)
    try:
        eventually(lambda: "round 2: checks run" in wloop.run("status").out)
        # A script costs nothing.
        wloop.sql("DELETE FROM wloop_spend")
        wloop.sql(
            "INSERT INTO wloop_spend SELECT id, started_at, iif(step = 'audit', 0.09, 0.42), "
            "false, 1, 1 FROM wloop_turns"
        )
        return wloop.run("status", code=0).out
    finally:
        process.terminate()
        process.communicate()


def _daemon_log(world):
    with Daemon(world.wloop) as daemon:
        daemon.until("sync.synced  github")
        world.wloop.run("review", "acme/api#7", code=0)
        daemon.until("turn.started")
        return daemon.output.replace(" 1 read", " 12 read")


def _verdict(world):
    wloop = world.wloop
    wloop.agent("end(output={'verdict': 'hold'})")
    url = wloop.json("workflow", "url", "release")["url"]
    answer = json.dumps(wloop.json("workflow", "gate", url, code=1))
    return re.sub("[0-9a-f]{40}", "3f2a", answer)


def _transcript(world):
    pat, dana, eng = world.slack
    asked = f"<@{pat.id}> can you look at <https://ci.example/7|the failed uploads>?"
    ask = eng.say(dana, asked, at=datetime(2026, 9, 21, 14, 13, tzinfo=UTC))
    ask.react(dana, "eyes")
    ask.reply(pat, "On it.", at=datetime(2026, 9, 21, 14, 23, tzinfo=UTC))
    with world.wloop.engine() as engine:
        return engine.providers.read(Unit("slack", ask.key)).contents.replace(dana.id, "U02")


PRINTERS = {
    "actions.md": [_why],
    "agent-workflows.md": [
        _mistake("workflows/mend/workflow.toml", "handoff =", "needs = []\nhandoff =")
    ],
    "api.md": [_live],
    "board.md": [_board, _loops],
    "daemon.md": [_daemon_log],
    "release-gates.md": [_verdict],
    "slack.md": [_transcript],
    "tutorial.md": [_mistake("intents/risks/intent.toml", '"pr.mine"', '"pr.mien"')],
}
"""By page, in the order of its blocks."""
