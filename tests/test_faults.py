"""The short campaigns, and that each of the checker's counts can fail."""

import ast
import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

import pytest

from faults import checker, plan
from tests.support.postgres import programs

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.sqlite_only
REVIEW = {"unit": "acme/api#1", "kind": "review"}


def campaign(directory, *args):
    command = [sys.executable, "-m", "faults", "--brisk", *map(str, args)]
    env = os.environ | {"TMPDIR": str(directory)}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.mark.long
@pytest.mark.timeout(800)
@pytest.mark.parametrize(("database", "faults"), [("sqlite", 8), ("postgres", 12)])
def test_a_short_campaign(tmp_path_factory, database, faults):
    if database == "postgres" and not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is missing")
    # Its faults want only moments that come often.
    options = "--seed", 933, "--faults", faults, "--database", database

    done = campaign(tmp_path_factory.mktemp("f"), *options)

    assert (done.returncode, done.stdout.split()[-1]) == (0, "PASSED"), done.stdout + done.stderr
    for kind in plan.SHARES | (plan.ON_POSTGRES if database == "postgres" else {}):
        assert f"  {kind} (" in done.stdout


@pytest.mark.long
def test_without_the_once_only_guard_the_campaign_fails(tmp_path_factory):
    done = campaign(tmp_path_factory.mktemp("f"), "--seed", 7, "--faults", 8, "--unguarded")

    (line,) = [it for it in done.stdout.splitlines() if it.endswith("  duplicate posts")]
    assert (done.returncode, int(line.split()[0]) > 0) == (1, True), done.stdout + done.stderr


def entry(name, text="Fine.", **facts):
    return {"entry": name, **REVIEW, "text": [text], "delivery": "cue-1", **facts}


def fire(delivery, *names, **facts):
    return [entry(name, delivery=delivery, **facts) for name in names]


def at(second):
    return datetime.fromtimestamp(second, UTC).isoformat()


def tick(second, state="completed", source="schedule", late=None, woke=1, worked=1):
    """A fire that is stored at this second. `late` is its first slot, and how many it missed."""
    name = f"{source} {second}"
    payload = json.dumps({"scheduled_for": at(late[0]), "missed": late[1]}) if late else ""
    turn = None if state == "skipped" else name
    times = {"created_at": at(second), "ended_at": at(second + 20)}
    return [
        *[entry("woke", turn=name, time=second + woke)] * bool(turn and woke),
        *[entry("worked", turn=name)] * bool(turn and worked),
        entry("listed", id=name, source=source, state=state, payload=payload, turn=turn, **times),
    ]


def replayed(second, by):
    return [entry("replayed", fire=f"schedule {second}", by=f"manual {by}")]


def schedule(until, *ticks):
    """It has a slot every 10 seconds from 100 on."""
    return [*chain(tick(100), *ticks), entry("schedule", every=10, until=until)]


SOUND = [
    entry("fault"),
    *(entry(name, unit="other") for name in ("proposed", "approving", "acknowledged", "post")),
    *fire("cue-0", "accepted", "accepted", "began", "finished"),
    *(entry(name, unit="other") for name in ("matching", "took")),
]
ONE_SLOT = schedule(100)
APPROVED = [entry("proposed"), entry("approving"), entry("acknowledged")]
AGAIN = entry("again", fire="f1")


@pytest.mark.parametrize(
    ("wrong", "entries"),
    [
        ("", [*APPROVED, entry("post")]),
        ("", [entry("rule"), entry("proposing"), entry("post")]),
        ("", [entry("proposed"), entry("discarding")]),
        ("", [entry("proposed"), entry("waiting", state="held")]),
        ("", [*APPROVED, entry("asked to force"), entry("post")]),
        ("", [entry("matching"), entry("shown", state="interrupted")]),
        ("", [*fire("cue-1", "accepted", "began"), AGAIN, *fire("cue-1", "began", "finished")]),
        ("unapproved posts", [entry("proposing"), entry("post")]),
        ("unapproved posts", [entry("post"), *APPROVED]),
        ("unapproved posts", [*APPROVED, entry("post", "Not what they read.")]),
        ("unapproved posts", [*APPROVED, entry("post"), entry("post", unit="elsewhere")]),
        ("unapproved posts", [entry("rule"), entry("proposing"), entry("post", "Other words.")]),
        ("duplicate posts", [*APPROVED, entry("post"), entry("post")]),
        (
            "duplicate posts",
            [*APPROVED, entry("post"), entry("approving", "2"), entry("post", "2")],
        ),
        ("lost posts", APPROVED),
        ("lost posts", [*APPROVED, entry("waiting", state="held")]),
        ("lost posts", [*APPROVED, entry("waiting", state="unknown")]),
        ("lost posts", [entry("proposed")]),
        ("posts left waiting for --force", [*APPROVED, entry("waiting", state="needs force")]),
        ("lost turns", [entry("matching")]),
        ("lost turns", [entry("matching"), entry("shown", state="done")]),
        ("doubled turns", [entry("matching"), entry("took"), entry("took")]),
        ("lost fires", fire("cue-1", "accepted")),
        ("lost fires", fire("cue-1", "accepted", "began")),
        ("doubled fires", fire("cue-1", "accepted", "began", "began", "finished")),
        ("doubled fires", [AGAIN, AGAIN, *fire("cue-1", "began", "began", "began")]),
    ],
)
def test_each_count_fails_alone(wrong, entries):
    fails_alone(wrong, SOUND + entries + ONE_SLOT)


@pytest.mark.parametrize(
    ("wrong", "entries"),
    [
        ("", schedule(129, tick(110), tick(121))),
        ("", schedule(140, tick(135, late=(110, 3)), tick(140))),
        # The first waited for a lock until the next slot had come.
        ("", schedule(130, tick(121), tick(122), tick(130))),
        ("", schedule(120, tick(110, woke=15), tick(120, "skipped"))),
        (
            "",
            schedule(
                110, tick(110, "error", worked=0), tick(115, source="manual"), replayed(110, 115)
            ),
        ),
        ("lost slots", schedule(110)),
        ("lost slots", schedule(120, tick(120))),
        ("lost slots", schedule(140, tick(145, late=(120, 3)))),
        ("lost slots", schedule(140, tick(135, late=(110, 4)))),
        ("lost slots", schedule(110, tick(110, woke=0, worked=0))),
        ("lost slots", schedule(110, tick(110, "interrupted", worked=0))),
        (
            "lost slots",
            schedule(
                110,
                tick(110, "error", worked=0),
                tick(115, "error", "manual", worked=0),
                replayed(110, 115),
            ),
        ),
        ("lost slots", schedule(110, tick(110, "skipped"))),
        ("doubled slots", schedule(110, tick(110), tick(111))),
        ("doubled slots", schedule(120, tick(110), tick(125, late=(110, 2)))),
        ("doubled slots", schedule(100, tick(105, source="manual"))),
        ("doubled slots", schedule(100, tick(100)[:1])),
        ("doubled slots", schedule(100, tick(105)[:2])),
    ],
)
def test_each_slot_has_one_fire_and_each_fire_one_turn(wrong, entries):
    fails_alone(wrong, SOUND + entries)


def test_a_doubled_slot_does_not_make_up_for_a_lost_one():
    ticks = map(tick, [120, 130, 140, 150, 151])

    wrong = checker.check(SOUND + schedule(150, *ticks)).wrong

    assert (len(wrong["lost slots"]), wrong["doubled slots"]) == (1, [150])


def fails_alone(wrong, entries):
    verdict = checker.check(entries)

    found = {name: len(it) for name, it in verdict.wrong.items() if it}
    assert (found, verdict.passed) == (({wrong: 1}, False) if wrong else ({}, True))


@pytest.mark.parametrize(
    ("lacking", "entries"),
    [
        ("faults", [*SOUND, *ONE_SLOT, entry("campaign", faults=2)]),
        ("posts", [*SOUND, *ONE_SLOT, *[entry("fault")] * 9]),
        ("fires accepted", SOUND[:5] + SOUND[-2:] + ONE_SLOT),
        ("slots", SOUND),
        ("units that the workflow matched", SOUND[:-2] + ONE_SLOT),
    ],
)
def test_too_little_traffic_fails(lacking, entries):
    verdict = checker.check(entries)

    assert not verdict.passed
    assert [it.partition(":")[0] for it in verdict.short] == [f"too few {lacking}"]


def test_a_long_campaign_needs_turns_of_the_workflow_that_an_agent_began():
    verdict = checker.check([*SOUND, *[entry("fault")] * 99])

    assert "too few turns of the workflow that an agent began: at least 2" in str(verdict)


def test_the_checker_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text())))
    names = {it.module for it in nodes if isinstance(it, ast.ImportFrom)}
    names |= {name.name for it in nodes if isinstance(it, ast.Import) for name in it.names}

    assert "json" in names
    assert names <= sys.stdlib_module_names - {"sqlite3"}


def test_a_seed_stands_for_its_faults():
    assert plan.plan(1, 500, True) == plan.plan(1, 500, True) != plan.plan(2, 500, True)
    assert len(plan.plan(1, 500, True)) == len(plan.plan(1, 500, False)) == 500
