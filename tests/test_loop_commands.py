"""`wloop loop`, as a person types it."""

import pytest

from tests.support.panes import eventually
from tests.support.spaces import repository

pytestmark = pytest.mark.both_stores

COUNTS = """
import pathlib
file = pathlib.Path("count")
file.write_text(file.read_text() + "x")
print("I wrote \\x1b[2J[bold]one more.")
"""
TWO = r"printf 'only \033]0;title\007%s\n' $(cat count); test $(cat count) = xx"


@pytest.fixture
def project(wloop, monkeypatch):
    path = repository(wloop.root / "project", {"count": ""})
    monkeypatch.chdir(path)
    return path


def test_a_loop_runs_out_says_why_and_is_resumed(wloop, project):
    wloop.agent(COUNTS)
    assert wloop.json("loop", "list") == []
    assert "--limit" in wloop.run("loop", "list", "--limit", 10**25, code=2).err

    ran = wloop.run(
        "loop", "run", "Count \x1b[31mto two", "--check", TWO, "--max-rounds", 1, code=4
    )

    (listed,) = wloop.json("loop", "list")
    id = listed["id"]
    assert f"✗ Loop {id} exhausted after 1 round, no cost reported" in ran.out
    assert f"To go on: wloop loop resume {id} --max-rounds 2\n" in ran.out
    assert r"I wrote \x1b[2J[bold]one more." in ran.err
    wloop.sql("DELETE FROM wloop_spend")
    wloop.sql("INSERT INTO wloop_spend SELECT id, started_at, 5.25, false, 1, 1 FROM wloop_turns")
    shown = wloop.run("loop", "show", id[:4], code=0).out
    assert f"✗ Round 1  continue  $5.25 · files changed · turn {listed['turn']}\n" in shown
    assert "(exit 1)\n            │ only \\x1b]0;title\\x07x\n" in shown
    assert f"resume {id} --max-rounds 2 --max-usd 10.25\n" in shown
    table = wloop.run("loop", "list", code=0).out
    assert "\x1b" not in ran.out + ran.err + shown + table

    ended = wloop.json("loop", "resume", id, "--max-rounds", 2, "--max-usd", 10.25)

    assert (ended["id"], ended["state"], ended["usd"]) == (id, "done", 5.25)
    rounds = [(it["n"], it["outcome"], it["usd"], bool(it["detail"])) for it in ended["rounds"]]
    assert rounds == [(1, "continue", 5.25, True), (2, "done", 0, True)]
    assert ended == wloop.json("loop", "show", id)
    assert wloop.run("loop", "show", id).out.endswith(f"merge them: wloop land {id}\n")
    assert id in wloop.run("loop", "stop", id).line


def test_a_judge_ends_it_and_a_flag_comes_first(wloop, project):
    config = project / "loop.toml"
    config.write_text('goal = "Be perfect"\nexecute = { file = "count" }\n')
    (project / "count").write_text("Try.")
    wloop.agent(
        """
        if PROMPT.startswith("You are a judge"):
            print(json.dumps({"ok": False, "impossible": True, "reason": "Nobody is.\\n✓ done"}))
        else:
            open("count", "w").write("Give up."); end()
        """
    )

    ended = wloop.json("loop", "run", "--config", config, code=6)

    shown = wloop.run("loop", "show", ended["id"], code=0).out
    (flag,) = ended["flags"]
    assert shown.index(f"! {flag}") < shown.index("Be perfect")
    assert "judge       impossible\n            │ Nobody is.\n            │ ✓ done\n" in shown
    assert "impossible, flagged" in wloop.run("loop", "list").out


def test_a_newcomer_is_told_what_will_not_go_as_they_think(wloop, monkeypatch):
    wloop.agent("pass")
    project = repository(wloop.root / "project", {"README": ""})
    words = ("loop", "run", "Go", "--check", "true", "--protect", "REDME", "--protect", "README")
    monkeypatch.chdir(wloop.root)
    assert "--repo" in wloop.run(*words, code=1).line
    (project / "docs").mkdir()
    monkeypatch.chdir(project / "docs")

    ran = wloop.run(*words, code=0)

    assert [line for line in ran.err.splitlines() if line.startswith("Note:")][:2] == [
        f"Note: the agent and the checks start at the top of a clone of {project}.",
        "Note: REDME is protected, but no file matches it.",
    ]
    assert "README is protected" not in ran.err
    assert "It changed no file.\n" in ran.out


def test_stop_waits_for_the_turn_and_says_how_to_kill_it(wloop, project):
    wloop.agent("import time; time.sleep(600)")
    assert wloop.json("turn", "list") == []
    with wloop.start("loop", "run", "Wait", "--check", "false", "--repo", project) as process:
        try:
            (turn,) = eventually(lambda: wloop.json("turn", "list"))
            (loop,) = wloop.json("loop", "list")

            said = wloop.run("loop", "stop", loop["id"], code=0).out

            assert f"To kill that turn now: wloop turn stop {turn['id']}" in said
            assert "running in round 1" in wloop.run("loop", "show", loop["id"]).out
            wloop.run("turn", "stop", turn["id"], code=0)
            out, err = process.communicate()
        finally:
            process.terminate()
    assert (process.returncode, "Drafts" in err) == (130, False)
    assert f"To go on: wloop loop resume {loop['id']}\n" in out
    assert f"wloop loop show {loop['id']}" in wloop.run("workflow", "show", loop["id"]).line


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["run"], "GOAL"),
        (["run", "fix", "the", "tests"], "put quotes"),
        (["run", __file__], "--config"),
        (["run", "Go", "--verify", __file__], "verify = { file = "),
        (["run", "Go", "--context", "warm"], "--context"),
        (["run", "Go", "--timeout", "soon"], "--timeout"),
        (["resume", "abc", "--max-usd", "nan"], "--max-usd"),
    ],
)
def test_wrong_usage(wloop, args, named):
    assert named in wloop.run("loop", *args, code=2).err.splitlines()[-1]


def test_a_prompt_function_that_raises_is_placed(wloop, project):
    wloop.agent("pass")
    config = project / "loop.py"
    config.write_text("from wloop import Loop\nloop = Loop(goal=lambda it: it.previous.feedback)")

    ended = wloop.json("loop", "run", "--config", config, code=1)

    assert ended["reason"].endswith(f"no attribute 'feedback'\") at {config}:2")
