"""Turns that workflows start."""

import shutil
from pathlib import Path

import pytest

import wloop_plugin_github
from tests.support.intents import write_ask
from tests.support.pulls import CHANGE, REVIEW
from wloop.turns.processes.process import Process

BUNDLED = Path(wloop_plugin_github.__file__).parent / "profile"
REVIEWS = "report(prompt=PROMPT[:19_000]); propose(PAYLOAD); end()"
ON_EVERYTHING = 'when = "pr.mine"\n[[step]]\nuse = "turn.start"\nintent = "review"\n'
SENDS = """
[[gates.approval.rule]]
when = 'draft.delivery == "review"'
mode = "send"
"""
pytestmark = pytest.mark.needs("bwrap")


def asked(repo, **options):
    pull = repo.open_pull(CHANGE, **options)
    pull.request_review("reviewer")
    return pull


def test_the_first_sync_launches_nothing_and_a_person_can(wloop, flows, repo):
    old, dropped, moved = (asked(repo, number=n) for n in (1, 2, 3))
    wloop.agent(REVIEWS, PAYLOAD=REVIEW)

    flows.sweep(then=3600)
    flows.sweep(then=2 * 86400)
    flows.sweep(then=3600)

    assert flows.turns() == []
    assert [state for _, state, _ in flows.plan()] == ["backlog"] * 3
    assert wloop.json("status")["backlog"] == 3
    assert wloop.json("plan", "dismiss", dropped.url)[0]["state"] == "dismissed"
    assert wloop.json("plan", "apply", old.url)[0]["state"] == "done"
    moved.push({"other.py": "more\n"})
    flows.sweep(then=59)
    assert [it[:2] for it in flows.plan()] == [("review-first-round", "pending")]
    assert "review-first-round is planned" in wloop.run("status").out
    flows.work(seconds=2)
    assert wloop.sql("SELECT unit, origin FROM wloop_turns ORDER BY started_at") == [
        (f"github:acme/api#{n}", "workflow:review-first-round") for n in (1, 3)
    ]
    assert [draft["state"] for draft in wloop.json("outbox", "list")] == ["held", "held"]
    assert flows.plan("--workflow", "review-first-round")[0][1] == "skipped"


def test_rounds_and_their_history_go_to_whichever_intent_holds_the_role(wloop, synced, repo):
    pull = asked(repo)
    wloop.agent("propose(PAYLOAD); end(summary='The bundled one looked.')", PAYLOAD=REVIEW)
    synced.sweep(then=61)
    wloop.run("outbox", "approve", pull.url, "--yes", code=0)
    shutil.copytree(BUNDLED / "intents/review", wloop.home / "profile/intents/my-review")
    wloop.write(
        "profile/intents/my-review/instructions.md.j2",
        "{{ Round }} {{ Planned }} {{ Trigger }} {{ FollowUpApproval }}\n"
        '{% include "why" %}{% include "history" %}{% include "record" %}',
    )
    wloop.agent("end()")

    pull.push({"other.py": "more\n"})
    synced.sweep(then=61)

    assert synced.turns() == [("review", "done"), ("my-review", "done")]
    instructions = wloop.json("turn", "show")["instructions"]
    assert "follow-up follow-up automated true" in instructions.lower()
    assert "The workflow review-follow-up started it" in instructions
    assert "The bundled one looked." in instructions

    # While it is broken the bundled one stands in, but no rule trusts that.
    wloop.write("profile/gates.toml", SENDS.replace("gates.", ""))
    with (wloop.home / "profile/intents/my-review/intent.toml").open("a") as manifest:
        manifest.write("[[[")
    wloop.agent(REVIEWS, PAYLOAD=REVIEW)
    pull.push({"other.py": "yet more\n"})
    synced.sweep(then=61)
    assert (synced.turns()[2:], len(pull.reviews)) == ([("review", "done")], 1)
    pull.close()
    synced.sweep()
    assert (
        wloop.json("status")["rows"][0]["reason"] == "a review is drafted, but it has ended since"
    )


@pytest.mark.both_stores
def test_a_round_that_has_lost_its_point_is_not_paid_for(wloop, synced, repo):
    closed, muted, paused = (asked(repo, number=n) for n in (1, 2, 3))
    wloop.agent("end()")
    synced.sweep()
    closed.close()
    wloop.run("mute", muted.url, code=0)
    wloop.run("pause", "acme/api", code=0)

    synced.work(seconds=61)

    assert synced.turns() == []
    ((_, state, reason),) = synced.plan()
    assert (state, reason.partition(";")[0]) == ("blocked", "acme/api is paused")
    (told,) = [it for it in wloop.json("why", paused.url) if it["code"] == "blocked"]
    assert (told["id"], told["predicates"][0]["holds"]) == ("workflow:review-first-round", True)
    wloop.run("resume", "acme/api", code=0)
    synced.work()
    assert sorted(synced.runs()) == ["done", "withdrawn", "withdrawn"]


def test_a_unit_that_cannot_be_read_starts_nothing_until_it_can(wloop, synced, github, repo):
    asked(repo)
    wloop.agent("end()")
    synced.sweep()
    github.fail("*", "", 503, times=None)

    for _ in range(4):
        synced.work(minutes=15)

    assert (synced.turns(), synced.plan()[0][1]) == ([], "blocked")
    github.heal()
    synced.work(minutes=3)
    assert synced.turns() == [("review", "done")]


def test_a_bot_that_answers_every_post_trips_the_cap_and_a_closed_one_gets_nothing(
    wloop, synced, repo
):
    """Field fault 17. Each sweep is a new engine, so the count is in the store."""
    pull = repo.open_pull(CHANGE, author="reviewer")
    synced.write("chat", ON_EVERYTHING + SENDS)
    wloop.configure({"turns.per_unit_per_day": 2})
    wloop.agent(REVIEWS, PAYLOAD=REVIEW)

    for number in range(4):
        synced.sweep()
        pull.add_comment("echo[bot]", f"Noted ({number}).")

    assert len(pull.reviews) == 2
    assert synced.plan() == [
        ("chat", "blocked", "the turns here of 24 hours are used up (turns.per_unit_per_day = 2)")
    ]
    pull.close()
    pull.add_comment("echo[bot]", "Still here.")
    synced.sweep(then=2 * 86400)
    assert (len(synced.turns()), synced.plan()) == (2, [])


def test_an_agent_that_always_fails_ends_at_a_gate(wloop, synced, repo):
    """Field fault 18."""
    pull = repo.open_pull(CHANGE, author="reviewer")
    synced.write("chat", ON_EVERYTHING)
    wloop.configure({"turns.failures_per_unit": 2})
    wloop.agent("sys.exit(3)")
    synced.skip(days=-9)

    for number in range(4):
        synced.sweep(then=2 * 86400)
        pull.add_comment("someone", f"Again ({number}).")

    assert synced.turns() == [("review", "failed")] * 2
    (gated,) = [it for it in wloop.json("plan") if it["state"] == "pending"]
    assert "turns.failures_per_unit" in gated["reason"]
    wloop.agent("end()")
    assert wloop.json("plan", "apply", gated["id"])[0]["state"] == "done"


@pytest.mark.parametrize(
    ("setting", "state"),
    [
        ({"turns.per_day": 1}, "blocked"),
        ({"turns.per_day_usd": 2}, "blocked"),
        ({"turns.per_day_tokens": 1_000}, "blocked"),
        ({"turns.per_unit": 1}, "pending"),
    ],
)
def test_each_budget_holds_the_next_turn_back(wloop, synced, repo, setting, state):
    pull = repo.open_pull(CHANGE, author="reviewer")
    synced.write("chat", ON_EVERYTHING)
    wloop.configure(setting)
    wloop.agent("end()")
    synced.sweep()
    wloop.sql("DELETE FROM wloop_spend")
    wloop.sql("INSERT INTO wloop_spend SELECT id, started_at, 2, false, 900, 100 FROM wloop_turns")

    pull.add_comment("someone", "Again.")
    synced.sweep()

    ((_, found, reason),) = synced.plan()
    assert (found, len(synced.turns())) == (state, 1)
    assert f"({next(iter(setting))}" in reason


@pytest.mark.parametrize(
    ("others", "applied", "state"), [(30, False, "done"), (31, False, "failed"), (31, True, "done")]
)
def test_turns_side_by_side_pass_the_days_dollars_by_no_more_than_one_could(
    wloop, synced, repo, monkeypatch, others, applied, state
):
    pull = repo.open_pull(CHANGE, author="reviewer")
    synced.write("chat", ON_EVERYTHING)
    wloop.configure({"turns.per_unit": 1 if applied else 2})
    wloop.agent("end()")
    synced.sweep()
    wloop.sql("DELETE FROM wloop_spend")
    wait = Process._wait

    def after_the_other_has_spent(process):
        first = "FROM wloop_turns ORDER BY started_at LIMIT 1"
        wloop.sql(f"INSERT INTO wloop_spend SELECT id, started_at, {others}, false, 9, 1 {first}")
        process._watchdog.check()
        return wait(process)

    monkeypatch.setattr(Process, "_wait", after_the_other_has_spent)
    pull.add_comment("someone", "Again.")
    synced.sweep()
    if applied:
        wloop.run("plan", "apply", wloop.json("plan")[0]["id"], code=0)

    _, (found, error) = wloop.sql("SELECT state, error FROM wloop_turns ORDER BY started_at")
    assert found == state
    assert ("over $30.00 in 24 hours" in (error or "")) == (state == "failed")


def test_the_config_is_laid_over_the_workflow_and_binds_a_turn_that_continues_it(
    wloop, synced, repo
):
    pull = repo.open_pull(CHANGE, author="reviewer")
    synced.write("chat", ON_EVERYTHING + SENDS + '[[step]]\nuse = "notify.self"\ntext = "Over."\n')
    config = (wloop.home / "config.toml").read_text
    wloop.agent(
        """
        if "Continue" in PROMPT:
            propose(PAYLOAD); end()
        else:
            end("asked", question={"kind": "confirm", "text": "Go on?"}, resume="Asked.")
        """,
        PAYLOAD=REVIEW,
    )
    wloop.write(
        "config.toml",
        config() + SENDS.replace("gates", "workflows.chat.gates").replace("send", "dry_run"),
    )
    synced.sweep()
    pull.add_comment("someone", "Meanwhile.")
    synced.sweep()
    assert [it[1] for it in synced.plan()] == ["waiting", "blocked"]
    wloop.run("plan", "dismiss", wloop.json("plan")[1]["id"], code=0)

    turn = wloop.json("turn", "answer", pull.url, "yes")
    synced.work()

    assert ([draft["state"] for draft in turn["drafts"]], pull.reviews) == (["dry_run"], [])
    assert synced.runs() == ["done", "dismissed"]
    assert [notice["text"] for notice in wloop.json("status")["notices"]] == ["Over."]


def test_without_bubblewrap_a_turn_on_someone_elses_code_waits_for_a_person(wloop, synced, repo):
    asked(repo)
    wloop.only_programs("git")
    wloop.agent("end()")

    synced.sweep(then=61)

    assert synced.turns() == []
    (row,) = wloop.json("status")["rows"]
    assert "without bubblewrap" in row["reason"]
    assert row["next"] == f"wloop plan apply {wloop.json('plan')[0]['id']}"


def test_a_failure_before_the_turn_gets_three_tries_and_then_a_person(wloop, synced, repo):
    asked(repo)
    wloop.configure({"agents.claude.command": ["no-such-program"]})

    synced.sweep(then=61)
    for _ in range(4):
        synced.work(minutes=3)

    assert wloop.sql("SELECT state FROM wloop_steps") == [("failed",)] * 3 + [("waiting",)]
    (item,) = wloop.json("plan")
    assert "turn.start failed" in wloop.run("plan", "apply", item["id"], code=1).err
    wloop.agent("end()")
    assert wloop.json("plan", "apply", item["id"])[0]["state"] == "done"


def test_a_run_goes_on_with_its_turn_but_not_on_a_unit_that_is_muted(wloop, synced, repo):
    write_ask(wloop, record='states = ["done"]')
    step = '[[step]]\nuse = "turn.start"\nintent = "ask"\n'
    synced.write(
        "twice", f'when = "pr.mine"\n{step}[[step]]\nuse = "notify.self"\ntext = "On."\n{step}'
    )
    wloop.configure({"turns.per_day": 1})
    pull = repo.open_pull(CHANGE, author="reviewer")
    wloop.agent("sys.exit(3)")
    synced.sweep()
    assert "twice failed" in wloop.json("status")["rows"][0]["reason"]

    wloop.agent("end()")
    wloop.run("turn", "continue", pull.url, code=0)
    synced.work()
    assert (len(wloop.json("status")["notices"]), synced.plan()[0][1]) == (1, "blocked")
    wloop.run("mute", pull.url, code=0)
    synced.work(days=2)

    assert (synced.runs(), len(synced.turns())) == (["withdrawn"], 2)
