"""A graph outlives the command that started it, and the daemon that took it over."""

import time

import pytest

from tests.support.daemon import PATIENCE_SECONDS, Daemon
from tests.support.spaces import repository
from tests.support.spending import price

NEEDS = {
    "plan": [],
    "left": ["plan"],
    "right": ["plan"],
    "join": ["left", "right"],
    "last": ["join"],
}
STEP = """
[[step]]
id = "{id}"
needs = {needs}
goal = "Finish"
instruction = "You are step {id}."
checks = [{{ command = "test -f {id}.txt" }}]
"""
# `right` fails its first round, and hangs once in its second. `join` hangs once in its first.
AGENT = """
import pathlib, re, time
step = re.search(r"You are step (\\w+)", PROMPT)[1]
tried, hung = pathlib.Path(f"{step}.tried"), pathlib.Path(f"{step}.hung")
if step == "right" and not tried.exists():
    tried.touch()
elif step in ("right", "join") and not hung.exists():
    hung.touch()
    time.sleep(600)
else:
    pathlib.Path(f"{step}.txt").write_text(step)
"""


@pytest.mark.both_stores
def test_no_finished_step_or_round_runs_again_after_two_kills(wloop):
    def hangs(step):
        return list(wloop.home.glob(f"state/workspaces/*/{step}.hung"))

    def states():
        return dict(wloop.sql("SELECT step, state FROM wloop_steps ORDER BY attempt"))

    def board():
        return [(it["step"], it["kind"], it["round"]) for it in wloop.json("status")["rows"]]

    repo = repository(wloop.user / "code")
    wloop.agent(AGENT)
    steps = "".join(STEP.format(id=id, needs=needs) for id, needs in NEEDS.items())
    wloop.write(
        "profile/workflows/five/workflow.toml", f'summary = "Five"\nmax_parallel = 2\n{steps}'
    )

    with wloop.start("workflow", "run", "five", "Go", "--repo", str(repo)) as command:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (hangs("right") and states().get("left") == "done"):
                assert command.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            ((run,),) = wloop.sql("SELECT id FROM wloop_runs")
            assert board() == [("right", "working", 2)]
            assert "is still running" in wloop.run("land", run, code=1).err
        finally:
            command.kill()
    assert board() == [("right", "interrupted", 2)]
    # A scripted agent reports no cost, so its turns so far are given one.
    with wloop.engine() as engine:
        for turn in engine.turns.latest(None):
            price(engine, turn.id, 0.25)

    with Daemon(wloop) as daemon:
        daemon.until(lambda: hangs("join"))
    assert board() == [("join", "interrupted", 1)]
    with Daemon(wloop) as daemon:
        daemon.until(lambda: wloop.sql("SELECT id FROM wloop_runs WHERE ended_at IS NOT NULL"))

    with wloop.engine() as engine:
        report = engine.asked.report(run)
        turns = sorted((it.step, it.round, it.state) for it in engine.turns.latest(None))
    assert (report.state, report.usd) == ("done", 1.0)
    assert {it.id: [each.outcome for each in it.rounds] for it in report.steps} == {
        **{id: ["done"] for id in NEEDS},
        "right": ["continue", "done"],
    }
    assert turns == [
        ("join", 1, "done"),
        ("join", 1, "interrupted"),
        ("last", 1, "done"),
        ("left", 1, "done"),
        ("plan", 1, "done"),
        ("right", 1, "done"),
        ("right", 2, "done"),
        ("right", 2, "interrupted"),
    ]
