"""The graph, the steps that need no agent, triggers and marks."""

import itertools
import threading
import time
from datetime import UTC, datetime

import pytest

from tests.support.pulls import CHANGE
from wloop.store.timers import Timers

NOTIFY = '[[step]]\nuse = "notify.self"\ntext = "{}"\n'
PROPOSE = """
[[step]]
use = "draft.propose"
purpose = "hello"
text = 'Hello, {{index .Facts "pr.author"}}.'
"""
SENDS = """
[[gates.approval.rule]]
when = 'draft.delivery == "comment" && draft.purpose == "hello"'
mode = "send"
"""


def notices(wloop):
    return [
        text
        for (text,) in wloop.sql("SELECT data ->> 'note' FROM wloop_events WHERE kind = 'notice'")
    ]


def test_a_gate_holds_only_the_steps_that_need_it(wloop, synced, repo):
    synced.write(
        "graph",
        """when = "pr.mine"
        step = [
            { id = "joined", needs = ["after", "beside"], use = "notify.self", text = "joined" },
            { id = "gate", needs = [], use = "gate.open", name = "review-diff" },
            { id = "after", use = "notify.self", text = "after" },
            { id = "beside", needs = [], use = "notify.self", text = "beside" },
        ]""",
    )
    yes, no = (repo.open_pull(CHANGE, author="reviewer") for _ in range(2))

    synced.sweep()

    assert notices(wloop) == ["beside", "beside"]
    assert {row["kind"] for row in wloop.json("status")["rows"]} == {"round_pending"}
    assert wloop.json("plan", "dismiss", no.url)[0]["state"] == "dismissed"
    assert wloop.json("plan", "apply", yes.url)[0]["state"] == "done"
    assert notices(wloop)[2:] == ["after", "joined"]
    synced.sweep()
    assert sorted(synced.runs()) == ["dismissed", "done"]
    assert "nothing for" in wloop.run("plan", "apply", yes.url).line


def test_a_workflows_draft_waits_is_not_repeated_and_is_withdrawn_when_moot(wloop, synced, repo):
    synced.write("greet", f'when = "!pr.draft"\ndrafts.withdraw.when = "pr.draft"\n{PROPOSE}')
    wloop.configure({"plugins.github.scope.watch": ["acme/api"]})
    pull = repo.open_pull(CHANGE, author="newcomer")

    def drafts_after(change):
        change()
        synced.sweep()
        return [
            state for (state,) in wloop.sql("SELECT state FROM wloop_drafts ORDER BY created_at")
        ]

    assert drafts_after(lambda: None) == ["held"]
    assert drafts_after(lambda: pull.add_comment("newcomer", "Anyone?")) == ["held"]
    assert drafts_after(lambda: pull.set_draft(True)) == ["withdrawn"]
    assert drafts_after(lambda: pull.set_draft(False)) == ["withdrawn", "held"]
    wloop.run("outbox", "approve", pull.url, "--yes", code=0)
    assert drafts_after(lambda: pull.add_comment("newcomer", "Thanks.")) == ["withdrawn", "sent"]
    assert sum("Hello, newcomer." in str(comment) for comment in pull.comments) == 1
    synced.skip(days=8)
    assert drafts_after(lambda: pull.add_comment("newcomer", "Well?"))[2:] == ["held"]


def test_a_crash_anywhere_in_a_run_neither_loses_nor_repeats_its_post(wloop, synced, repo):
    """The store is made to fail from its Nth commit on, as it does for a process that is dead."""
    synced.write("greet", f'when = "pr.mine"\n{SENDS}{PROPOSE}{NOTIFY.format("sent")}')

    class Died(BaseException):
        pass

    for count in itertools.count():
        pull, left = repo.open_pull(CHANGE, author="reviewer"), [count]

        def commit(_, left=left):
            if threading.current_thread() is threading.main_thread():
                left[0] -= 1
                if left[0] < 0:
                    raise Died

        with wloop.engine(synced.clock) as engine:
            unit = engine.providers.find(pull.url)
            with engine.flows.sweeper.syncing("github", []) as see:
                see(unit, engine.providers.read(unit), True)
        synced.crashing(commit, Died)
        synced.work(minutes=3)
        synced.work(minutes=3)
        assert (len(pull.comments), notices(wloop)) == (1, ["sent"] * (count + 1)), count
        if left[0] >= 0:
            break
    assert count > 5


def test_marks_tell_what_was_handled_and_limits_hold_the_rest(wloop, synced, repo):
    synced.write(
        "heads",
        """when = 'pr.mine && !handled("heads/head", pr.head)'
        marks.head = "pr.head"
        limits = { per_run = 1, cooldown = "1h" }
        """
        + NOTIFY.format('{{index .Facts \\"pr.slug\\"}}'),
    )
    first, _ = (repo.open_pull(CHANGE, author="reviewer", number=n) for n in (1, 2))

    synced.sweep()
    assert len(notices(wloop)) == 1
    first.add_comment("someone", "No new head.")
    synced.sweep()
    synced.sweep()
    assert sorted(notices(wloop)) == ["acme/api#1", "acme/api#2"]
    first.push({"other.py": "more\n"})
    synced.sweep()
    assert synced.plan() == [("heads", "blocked", "it ran here lately (limits.cooldown)")]
    synced.work(minutes=61)
    assert notices(wloop)[2:] == ["acme/api#1"]


def test_an_observer_and_the_plan_change_nothing(wloop, synced, repo):
    synced.write("look", 'when = "pr.mine"\nobserve = true\n' + NOTIFY.format("seen"))
    mine, theirs = repo.open_pull(CHANGE, author="reviewer"), repo.open_pull(CHANGE)
    synced.sweep()

    (item,) = wloop.json("plan")

    assert (item["state"], item["steps"], synced.runs()) == ("observed", ["notify.self"], [])
    assert ("look", "no_match", "its `when` does not hold") in synced.plan("--unit", theirs.url)
    assert "pr.mine" in wloop.run("why", theirs.url, "look", code=0).out
    assert "did you mean look" in wloop.run("plan", "--workflow", "lok").line
    assert "nothing was changed" in wloop.run("plan", "apply", "--all", code=1).err
    wloop.run("plan", "apply", item["id"], code=0)
    assert (notices(wloop), synced.plan()) == (["seen"], [])
    assert synced.plan("--unit", mine.url)[-1][:2] == ("look", "skipped")


def test_each_event_runs_once_even_if_another_read_saw_it_first(wloop, synced, github, repo):
    pull = repo.open_pull(CHANGE, author="reviewer")
    pull.add_comment("someone", "From before the workflow.")
    synced.sweep()
    kind = NOTIFY.format('{{index .Facts \\"trigger.event.kind\\"}}')
    synced.write("hear", f'when = "pr.mine"\ntrigger.on = ["comment", "merged"]\n{kind}')
    synced.sweep()

    pull.add_comment("someone", "One.")
    pull.add_comment("someone", "Two.")
    wloop.run("sync", code=0)
    assert [it[1] for it in synced.plan()] == ["run", "run"]
    synced.sweep()
    pull.add_comment("someone", "Too late.")
    pull.merge()
    wloop.run("why", pull.url, code=0)
    synced.sweep()
    synced.sweep()

    assert notices(wloop) == ["comment", "comment", "merged"]


def test_workflows_that_set_each_other_off_stop(wloop, flows):
    for name, on, verb in [("ping", "verb_next", "waiting"), ("pong", "verb_waiting", "next")]:
        step = f'[[step]]\nuse = "task.verb"\nverb = "{verb}"\n'
        flows.write(name, f'when = "true"\ntrigger.on = ["{on}"]\n{step}', "task")
    task = wloop.json("task", "new", "--title", "Go round")["id"]
    flows.sweep("task")

    wloop.run("task", "waiting", task, code=0)
    flows.work()

    assert wloop.sql("SELECT name, state FROM wloop_runs ORDER BY started_at") == [
        ("pong", "done"),
        ("ping", "done"),
    ]


def test_a_schedule_catches_up_once_and_not_when_it_is_new(wloop, synced, repo):
    repo.open_pull(CHANGE, author="reviewer")
    synced.write(
        "hourly", 'when = "pr.mine"\ntrigger.schedule = "0 * * * *"\n' + NOTIFY.format("hi")
    )
    synced.sweep()
    assert notices(wloop) == []

    synced.work(hours=14)
    assert notices(wloop) == ["hi"]
    synced.work(hours=1)
    assert notices(wloop) == ["hi", "hi"]


@pytest.fixture
def in_new_york(wloop):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", wloop.env.setdefault("TZ", "EST5EDT,M3.2.0,M11.1.0"))
        time.tzset()
        yield
    time.tzset()


def test_a_schedule_does_not_fall_due_in_the_past_when_the_clocks_go_back(
    wloop, flows, in_new_york
):
    flows.write("nightly", 'when = "true"\ntrigger.schedule = "30 1 * * *"\n' + NOTIFY.format("hi"))
    ten_past_one_again = datetime(2027, 11, 7, 6, 10, tzinfo=UTC)
    flows.clock.skipped += ten_past_one_again - flows.clock.now()

    flows.work()

    with wloop.engine(flows.clock) as engine:
        due_at = Timers(engine.store).get("workflow nightly").due_at
    assert due_at == datetime(2027, 11, 8, 6, 30, tzinfo=UTC)


def test_a_schedule_with_little_room_comes_round_to_every_unit(wloop, synced, repo):
    for number in (1, 2):
        repo.open_pull(CHANGE, author="reviewer", number=number)
    slug = NOTIFY.format("{{.Unit}}")
    synced.write(
        "daily", f'when = "true"\ntrigger.schedule = "0 9 * * *"\nlimits.per_run = 1\n{slug}'
    )
    synced.sweep()

    for _ in range(2):
        synced.work(days=1)

    assert sorted(notices(wloop)) == ["github:acme/api#1", "github:acme/api#2"]


@pytest.mark.both_stores
def test_a_label_is_news_and_a_run_can_be_stopped_whatever_the_config(wloop, flows, repo):
    waits = "gates.approval.mode = 'wait'\n"
    flows.write("tagged", f"when = '\"go\" in pr.labels'\n{waits}{NOTIFY.format('hi')}")
    pulls = [repo.open_pull(CHANGE, author="reviewer") for _ in range(2)]
    flows.sweep()
    for pull in pulls:
        pull.set_labels("go")
    flows.sweep()
    config = (wloop.home / "config.toml").read_text()

    wloop.write("config.toml", config + "oops")
    first, second = wloop.json("plan")
    assert (first["state"], second["state"]) == ("pending", "pending")
    assert wloop.json("plan", "dismiss", first["id"])[0]["state"] == "dismissed"

    wloop.write("config.toml", config + "workflows.tagged.enabled = false")
    assert wloop.json("plan") == []
    assert "switched off" in wloop.run("plan", "apply", second["id"]).line
    flows.sweep()
    assert sorted(flows.runs()) == ["dismissed", "withdrawn"]
