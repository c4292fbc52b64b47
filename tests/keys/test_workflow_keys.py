"""The keys of workflows on units that no other test depends on. Each assertion is a key's."""

from datetime import timedelta

import pytest

from tests.keys.test_gate_keys import Person
from tests.support.asks import WITH_PEOPLE
from tests.support.pulls import CHANGE
from wloop.services import agenda

NOTIFY = '[[step]]\nuse = "notify.self"\ntext = "{}"\n'
ONCE = 'when = "true"\nkey = "task.id"\n'
PLANS = """rule = [{ when = 'gate.kind == "plan"', mode = "delay", window = "1h" }]"""


def notes(wloop, kind="notice"):
    query = f"SELECT data ->> 'note' FROM wloop_events WHERE kind = '{kind}' ORDER BY id"
    return [text for (text,) in wloop.sql(query)]


@pytest.fixture
def me(wloop, flows):
    flows.sweep("task")
    return Person(wloop)


def test_which_workflows_run_and_in_what_order(wloop, flows, me):
    own = {"a": "", "b": "order = 1\n", "off": "enabled = false\n", "c": "", "d": "", "e": ""}
    for name, keys in own.items():
        flows.write(name, ONCE + keys + NOTIFY.format(name), "task")
    flows.write("jinja", ONCE + 'templates = "jinja"\n' + NOTIFY.format("{{ 6 * 7 }}"), "task")
    wloop.configure({"workflows.c.enabled": False, "workflows.d.observe": True})
    wloop.configure({"workflows.e.only_when": "false"})
    task = me.task()

    flows.sweep("task")
    wloop.run("task", "next", task, code=0)
    flows.sweep("task")

    assert notes(wloop) == ["b", "a", "42"]
    assert "The workflow a." in wloop.run("workflow", "list", code=0).out


def test_whose_events_count_and_how_deep_a_chain_goes(wloop, flows, me):
    step = '[[step]]\nuse = "task.set"\nprop = "area"\nvalue = "home"'
    flows.write("first", f'when = "true"\ntrigger.on = "verb_new"\n{step}', "task")
    for name, key in {"any": "", "person": "actors = ['person']", "shallow": "depth = 1"}.items():
        head = f'when = "true"\n[trigger]\non = "verb_set"\n{key}\n'
        flows.write(name, head + NOTIFY.format(name), "task")
    flows.work()
    me.task()

    flows.work()

    assert notes(wloop) == ["any"]


def test_steps_move_a_task(wloop, flows, me):
    steps = [
        '{ use = "task.verb", verb = "waiting", on = "lee" }',
        '{ use = "task.verb", verb = "schedule", until = "2099-03-01 12:00" }',
    ]
    flows.write("move", f"{ONCE}step = [{', '.join(steps)}]", "task")
    task = me.task()

    flows.sweep("task")

    assert wloop.sql("SELECT data ->> 'on' FROM wloop_events WHERE kind = 'task.verb_waiting'") == [
        ("lee",)
    ]
    assert wloop.json("task", "show", task)["until"].startswith("2099-03-01")


def test_limits_for_a_day(wloop, flows, me):
    for name in ("per_day", "per_unit_per_day"):
        head = f'when = "true"\ntrigger.on = "verb_set"\nlimits.{name} = 1\n'
        flows.write(name.replace("_", "-"), head + NOTIFY.format(name), "task")
    flows.work()
    first, second = me.task(), me.task()

    for task, area in (first, "a"), (first, "b"), (second, "a"):
        wloop.run("task", "set", task, "area", area, code=0)
        flows.work()

    assert sorted(notes(wloop)) == ["per_day", "per_unit_per_day", "per_unit_per_day"]


@pytest.mark.parametrize("place", ["workflow.toml", "config.toml", "gates.toml"])
def test_an_approval_table_delays_plans_by_its_rule_and_steps_by_its_mode(wloop, flows, me, place):
    table = f'mode = "delay"\nwindow = "2h"\n{PLANS}\n'
    steps = '[[step]]\nuse = "gate.open"\nname = "look"\n' + NOTIFY.format("through")
    own = f"[gates.approval]\n{table}" * (place == "workflow.toml")
    flows.write("slow", ONCE + own + steps, "task")
    me.gates('gates.look.kind = "step"\n' + f"[approval]\n{table}" * (place == "gates.toml"))
    if place == "config.toml":
        config = (wloop.home / place).read_text()
        wloop.write(place, f"{config}[workflows.slow.gates.approval]\n{table}")
    me.task()

    flows.sweep("task")
    flows.work(minutes=59)
    assert flows.runs() == ["pending"]
    flows.work(minutes=1)
    flows.work(minutes=119)
    assert (flows.runs(), notes(wloop)) == (["running"], [])
    flows.work(minutes=1)
    assert notes(wloop) == ["through"]


def test_a_step_chooses_its_turns_intent_stage_and_runner_and_another_dismisses_it(
    wloop, flows, me
):
    wloop.configure({"sandbox.mode": "off"})
    manifest = wloop.home / "profile/intents/ask/intent.toml"
    line = manifest.read_text().replace('line = "Ask"', 'line = "Ask, {{.turn.planned}}"')
    manifest.write_text('runners = ["session", "headless"]' + line)
    wloop.write("profile/intents/ask/instructions.md.j2", '{{ Headline }}\n{% include "record" %}')
    wloop.agent('print(json.dumps({"record": {"state": "done", "summary": "Done."}}))')
    dismiss = '[[step]]\nuse = "turn.dismiss"\nreason = "Too late."\n'
    start = '[[step]]\nuse = "turn.start"\nintent = "ask"\nstage = "follow-up"\nrunner = "headless"'
    flows.write("again", f"{ONCE}limits.per_day = 1\n{dismiss}{start}", "task")
    me.turn(me.task())

    flows.sweep("task")

    turn = wloop.json("turn", "show")
    assert notes(wloop, "turn.dismissed") == ["Too late."]
    assert (turn["runner"], "Ask, follow-up" in turn["instructions"]) == ("headless", True)


def test_when_a_proposal_is_repeated_and_what_it_carries(wloop, flows, repo):
    def propose(name, keys, more="", purpose=""):
        head = f'when = "pr.mine"\n{more}\n[[step]]\nuse = "draft.propose"\n'
        flows.write(name, f'{head}text = "{name}"\npurpose = "{purpose or name}"\n{keys}')

    def held():
        return {it["payload"]["body"]: it for it in wloop.json("outbox", "list")}

    def news(**later):
        pull.push({"other.py": str(later)})
        flows.skip(**later)
        flows.sweep()

    flows.sweep()
    propose("usual", "")
    propose("usual-twin", "", purpose="usual")
    propose("sooner", 'repeat_after = "1h"')
    propose("sent", 'repeat_after = "1h"\nrepeat_after_sent = "forever"\neffects = ["pr.nudged"]')
    withdraws = 'drafts.withdraw = { when = "pr.draft", reason = "assigned" }'
    propose("taken", 'repeat_after = "30d"', withdraws)
    wloop.configure({"drafts.repeat_after": "1d"})
    pull = repo.open_pull(CHANGE, author="reviewer")
    flows.sweep()
    first = held()
    wloop.run("outbox", "approve", first["sent"]["id"], "--yes", code=0)
    for name in ("usual", "sooner"):
        wloop.run("outbox", "discard", first[name]["id"], code=0)

    news(hours=2)
    assert held().keys() == {"sooner", "taken"}
    news(hours=23)
    assert held().keys() == {"sooner", "taken", "usual"}
    assert wloop.sql("SELECT 1 FROM wloop_documents WHERE key LIKE '%nudge%'")

    wloop.configure({"workflows.taken.only_when": "false"})
    pull.set_draft(True)
    flows.sweep()
    assert any("assigned" in note for note in notes(wloop, "draft.withdrawn"))


def test_when_workspaces_are_looked_at_and_offered_for_removal(wloop, flows, me):
    wloop.configure({"sandbox.mode": "off", "sweep.slow": "3d", "cleanup.stale_workspace": "1d"})
    wloop.run("ask", me.task(), code=0)
    flows.work()

    flows.work(days=2)
    assert flows.runs("workspace-idle-no-pr") == []
    flows.work(days=2)
    assert flows.runs("workspace-idle-no-pr") == ["pending"]


def test_the_grace_of_a_finished_workspace(wloop, flows, pull):
    wloop.configure({"cleanup.workspace_grace": "30d"})
    Person(wloop)
    wloop.run("ask", pull.url, code=0)
    pull.merge()
    wloop.run("why", pull.url, code=0)

    flows.work(days=7)
    assert not any(flows.runs(f"workspace-{it}-finished") for it in ("review", "author"))
    flows.work(days=60)
    assert flows.runs("workspace-%-finished") == ["done"]


def test_a_step_names_a_role(wloop, flows, repo):
    flows.sweep()
    wloop.agent("pass")
    flows.write("role", 'when = "pr.mine"\nstep = [{ use = "turn.start", role = "pr.address" }]')
    repo.open_pull(CHANGE, author="reviewer")
    flows.sweep()
    assert [intent for intent, _ in flows.turns()] == ["address"]


def test_a_step_names_its_delivery(wloop, flows, install):
    two = 'deliveries=[reply, replace(reply, name="whisper")]'
    install("notes", WITH_PEOPLE.replace("deliveries=[reply]", two))
    wloop.configure({"plugins.notes.folder": str(wloop.write("notes/one", "Lunch?").parent)})
    step = '[[step]]\nuse = "draft.propose"\ndelivery = "whisper"\ntext = "Yes."'
    flows.write("quiet", f'when = "true"\nkey = "unit.ref"\n{step}', "note")
    flows.sweep("note")

    wloop.run("plan", "apply", "--all", "--yes", code=0)

    assert [it["delivery"] for it in wloop.json("outbox", "list")] == ["whisper"]


def test_how_soon_the_next_sync_is(wloop, flows):
    wloop.configure({"sweep.fast": "3h"})
    with wloop.engine(flows.clock) as engine:
        agenda.perform(engine, "sync", "task")
        (due,) = (it for it in agenda.sources()["syncs"](engine) if it.subject == "task")

    assert due.at > flows.clock.now() + timedelta(hours=2)
