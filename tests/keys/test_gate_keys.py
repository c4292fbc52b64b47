"""Changing a key of gates.toml or records.toml changes what wloop does."""

import json
from datetime import timedelta

import pytest

from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE
from tests.support.terminal_client import client, piloted
from wloop.api import Refused
from wloop.desk import acting, board, questions, workflows
from wloop.items.ops import Op
from wloop.runs.graph import Graph
from wloop.services import agenda

ASK = """
label = "Ask"
summary = "Ask one question"
provider = ["task", "github"]
workspace = "linked_else_main"
session = { strategy = "new", title = "ask" }
headline.new = [{ line = "Ask" }]
action = {}
[record]
states = ["done", "asked"]
"""
ASKED = {"state": "asked", "summary": "Hm.", "resume": "."}
ASKED |= {"question": {"kind": "free", "text": "Why?"}}
DONE = {"state": "done", "summary": "Done."}
OF_DRAFTS = """
drafts.comment = "A word on {{.unit.ref}}."
effects."pr.nudged" = "It counts as a nudge."
[gates.draft]
label = "Proposed"
text = "Is this for {{.unit.ref}}?"
intents.approve = { label = "Ship", summary = "Post it.", note = "All see it.", confirm = "Sure?" }
intents.bin = { status = "rejected", label = "Bin it", confirm = "For good?" }
"""
SHOWN = ["Proposed", "Is this for acme/api#", "A word on acme/api#", "It counts as a nudge."]
SHOWN += ["Ship: Post it. All see it."]
OF_QUESTIONS = """
[gates.question]
label = "Query"
text = "Answer with care."
intents.tell = { status = "answered", answer = true, label = "Tell", confirm = "Really?" }
intents.carry = { status = "answered", label = "Carry on", summary = "It guesses." }
intents.dismiss = { label = "Forget", note = "{{.unit.ref}} stays.", confirm = "Forget it?" }
"""
STEP = 'when = "true"\n[[step]]\nuse = "gate.open"\nname = "review-diff"\n'


class Person:
    """Works on turns of their own, so that no agent has to run."""

    def __init__(self, wloop):
        self.wloop = wloop
        wloop.agent("end()")
        wloop.write("profile/intents/ask/instructions.md.j2", '{% include "record" %}')
        self.define("")

    def define(self, more):
        effects = '\n[drafts]\nallowed_effects = ["pr.nudged"]'
        self.wloop.write("profile/intents/ask/intent.toml", ASK + more + effects)

    def gates(self, text):
        self.wloop.write("profile/gates.toml", text)

    def task(self):
        return self.wloop.json("task", "new", "--title", "A task")["id"]

    def call(self, turn, tool, arguments):
        file = self.wloop.write("arguments.json", json.dumps(arguments))
        said = self.wloop.run("turn", "call", tool, "--turn", turn, "--file", file, code=0)
        return json.loads(said.out)

    def turn(self, unit, record=ASKED):
        turn = self.wloop.json("instructions", "ask", unit)["id"]
        self.call(turn, "turn_end", record)
        return turn

    def draft(self, pull):
        turn = self.wloop.json("instructions", "ask", pull.url)["id"]
        comment = {"delivery": "comment", "payload": {"body": "Hello."}, "effects": ["pr.nudged"]}
        draft = self.call(turn, "draft_propose", comment)["id"]
        self.call(turn, "turn_end", DONE)
        return draft

    def reasons(self):
        return [it["reason"] for it in self.wloop.json("status")["rows"]]

    def row(self):
        with self.wloop.engine() as engine:
            (line,) = board.rows(engine)
            return line, {it.id: it for it in line.actions}

    def state_of(self, task):
        return self.wloop.json("task", "show", task)["category"]


@pytest.fixture
def me(wloop):
    return Person(wloop)


def test_a_drafts_gate_is_worded_on_the_command_line_and_the_board(wloop, me, pull):
    draft = me.draft(pull)
    assert "Draft\n" not in (plain := wloop.run("outbox", "show", draft, code=0).out)
    assert me.reasons() == ["a comment is drafted"]

    me.gates(OF_DRAFTS)
    shown = wloop.run("outbox", "approve", draft, stdin="n\n", code=1)

    assert [(it in plain, it in shown.out) for it in SHOWN] == [(False, True)] * len(SHOWN)
    assert "Sure? Send it?" in shown.err
    assert me.reasons() == ["Proposed: a comment is drafted"]
    assert wloop.run("profile", "check", code=0).err == ""

    me.gates('gates.draft.card_says = "Read {{.unit.ref}}"')
    assert me.reasons() == [f"Read acme/api#{pull.number}"]

    pull.push({"other.py": "new\n"})
    wloop.run("why", pull.url, code=0)
    assert me.reasons()[0].endswith("(a comment is drafted, but it has changed since)")


def test_the_cockpit_words_and_translates_a_gate_as_text(wloop, me, pull, served):
    draft, turn = me.draft(pull), me.turn(me.task())
    me.gates(OF_DRAFTS + OF_QUESTIONS.replace("Really?", '<b>\\"Really?'))
    served.reload()

    of_draft = served.http.get(f"/outbox/draft/{draft}").text
    of_question = served.http.get(f"/outbox/question/{turn}").text

    buttons = ['data-label="Ship"', 'data-confirm="Sure?"', "Bin it", 'data-confirm="For good?"']
    assert [it for it in (*SHOWN, *buttons) if it not in of_draft] == []
    buttons = [">Tell<", 'data-confirm="&lt;b&gt;&#34;Really?"', "Carry on", "Forget it?"]
    assert [it for it in ("Query", "Answer with care.", *buttons) if it not in of_question] == []

    wloop.write(
        "profile/locales/pt/gates.toml",
        """
        drafts.comment = "Sobre {{.unit.ref}}."
        effects."pr.nudged" = "Conta."
        gates.draft = { label = "Proposta", text = "Serve?", intents.approve.label = "Enviar" }
        """,
    )
    wloop.configure({"ui.locale": "pt"})
    served.reload()

    words = served.http.get(f"/api/drafts/{draft}").json()["gate"]
    assert (words["label"], words["text"]) == ("Proposta", "Serve?")
    assert words["notes"] == [f"Sobre acme/api#{pull.number}.", "Conta."]
    assert words["choices"]["approve"]["label"] == "Enviar"
    assert "Proposta: a comment is drafted" in served.http.get("/api/rows").text
    assert "Proposed: a comment is drafted" in me.reasons()


@piloted
async def test_the_terminal_client_words_a_gate_and_asks_first(wloop, github, me, pull):
    me.draft(pull)
    me.gates(OF_DRAFTS)

    async with client(wloop, (120, 40)) as person:
        await person.press("g", "o")
        await person.sees(*SHOWN, "Bin it")
        await person.decide("a")
        await person.sees("Sure?")

    assert github.writes == []


def test_a_questions_choices_are_worded_on_its_row(wloop, me):
    turn = me.turn(me.task())
    assert me.row()[1]["dismiss"].label == "Dismiss"

    me.gates(OF_QUESTIONS)
    line, actions = me.row()

    assert line.reason == "Query: ask asks: Why?"
    assert (actions["answer"].label, actions["answer"].confirm) == ("Tell", "Really?")
    assert (actions["continue"].label, actions["continue"].summary) == ("Carry on", "It guesses.")
    assert actions["dismiss"].note.endswith(" stays.")
    assert "Query\nAnswer with care.\n" in wloop.run("turn", "show", turn, code=0).out
    with wloop.engine() as engine, pytest.raises(Refused, match=r"Forget it\?"):
        acting.act(engine, line.id, "dismiss", {}, "person:tester")


def test_a_steps_gate_is_worded_in_the_plan(wloop, me, flows):
    flows.sweep("task")
    me.task()
    flows.write("look", STEP, "task")
    flows.sweep("task")
    assert flows.plan() == [("look", "pending", "the gate review-diff is open")]

    me.gates(
        'gates.review-diff = { label = "Look", text = "Seen?", intents.approve.label = "Yes" }'
    )
    line, actions = me.row()

    assert flows.plan() == [("look", "pending", "Look: Seen?")]
    assert line.reason.startswith("Look: Seen?: look waits for you")
    assert actions["plan_apply"].label == "Yes"
    with wloop.engine() as engine:
        assert [it.reason for it in workflows.planned(engine)] == ["Look: Seen?"]


def test_an_event_withdraws_the_question_and_the_step_that_close_with_it(wloop, me, flows):
    flows.sweep("task")
    task = me.task()
    wloop.run("task", "set", task, "area", "before", code=0)
    flows.write("look", 'key = ["task.id"]\n' + STEP, "task")
    flows.sweep("task")
    turn = me.turn(task)
    me.gates('gates.question.closes_with = ["verb_set", "turn.ended"]')
    assert wloop.json("turn", "show", turn)["state"] == "asked"

    wloop.run("task", "set", task, "area", "after", code=0)

    assert wloop.json("turn", "show", turn)["state"] == "replaced"
    assert flows.runs() == ["running"]

    me.gates('gates.review-diff.closes_with = "task.verb_set"')
    wloop.run("status", code=0)

    assert flows.runs() == ["withdrawn"]


def test_what_a_run_logs_itself_does_not_close_its_gate(wloop, me, flows):
    flows.sweep("task")
    me.task()
    gate = '[[step]]\nid = "{}"\nneeds = []\nuse = "gate.open"\nname = "review-diff"\n'
    flows.write("look", 'when = "true"\n' + gate.format("a") + gate.format("b"), "task")
    me.gates('gates.review-diff.closes_with = "gate.resolved"')
    flows.sweep("task")

    with wloop.engine() as engine:
        first, _ = engine.runs.open_gates()
        Graph(engine.runs).release(engine.runs.get(first.run), first, "person:tester")
    wloop.run("status", code=0)

    assert flows.runs() == ["running"]


def test_a_turns_own_ledger_does_not_withdraw_its_draft(wloop, me, pull):
    draft = me.draft(pull)
    me.gates('gates.draft.closes_with = "item.created"')

    def state_after_an_item(by_own_turn):
        with wloop.engine() as engine:
            held = engine.drafts.get(draft)
            fields = {"kind": "todo", "summary": f"Ask {by_own_turn}"}
            op = Op.model_validate({"op": "create", "fields": fields})
            engine.items.apply(held.target, [op], "intent:ask", held.turn if by_own_turn else None)
        return wloop.state(draft)

    assert [state_after_an_item(True), state_after_an_item(False)] == ["held", "withdrawn"]


def test_an_event_withdraws_a_draft_unless_a_person_has_edited_it(wloop, github, me, repo):
    pulls = [repo.open_pull(CHANGE) for _ in range(2)]
    plain, edited = map(me.draft, pulls)
    part = wloop.json("outbox", "show", edited)["parts"][0]["name"]
    wloop.run("outbox", "edit", edited, "--part", part, "--text", "Mine.", code=0)
    me.gates('gates.draft.closes_with = ["unit.muted", "draft.proposed", "turn.ended"]')
    assert wloop.state(plain) == "held"

    for pull in pulls:
        wloop.run("track", pull.url, code=0)
        wloop.run("mute", pull.url, code=0)

    assert (wloop.state(plain), wloop.state(edited)) == ("withdrawn", "held")
    assert github.writes == []


@pytest.mark.both_stores
def test_a_gate_ends_its_task_once_and_only_from_when_the_rule_is_there(wloop, me, flows):
    earlier, task = me.task(), me.task()
    wloop.run("turn", "dismiss", me.turn(earlier), code=0)
    turn = me.turn(task)
    me.gates('gates.question.ends_task.dismissed = "dropped"')

    wloop.run("turn", "dismiss", turn, code=0)

    assert (me.state_of(earlier), me.state_of(task)) == ("inbox", "dropped")

    wloop.run("task", "next", task, code=0)

    assert me.state_of(task) == "ready"


@pytest.mark.parametrize("seconds", [-30, 30])
def test_a_gate_that_closes_by_another_clock_ends_its_task_once(wloop, me, seconds):
    turn, clock = me.turn(task := me.task()), SkippingClock()
    me.gates('gates.question.ends_task.dismissed = "dropped"')
    wloop.run("status", code=0)

    with wloop.engine(clock) as engine:
        clock.skipped = timedelta(seconds=seconds)
        questions.dismiss(engine, turn_id=turn, actor="person:tester", reason="")

    assert me.state_of(task) == "dropped"
    wloop.run("task", "next", task, code=0)
    assert me.state_of(task) == "ready"


def test_the_daemon_ends_a_task_as_soon_as_its_gate_is_approved(wloop, me, flows):
    flows.sweep("task")
    task = me.task()
    flows.write("look", STEP, "task")
    flows.sweep("task")
    me.gates('gates.review-diff.ends_task = { approved = "done", rejected = "dropped" }')

    with wloop.engine() as engine:
        agenda.perform(engine, agenda.SETTLE, "")
        (item,) = workflows.planned(engine)
        workflows.apply(engine, item.id, item.digest, "person:tester")
        (due,) = agenda.sources()["settling"](engine)
        assert due.at <= engine.store.clock.now()
        agenda.perform(engine, due.kind, due.subject)
        assert agenda.sources()["settling"](engine)[0].at > engine.store.clock.now()

    assert me.state_of(task) == "done"


def test_why_a_turn_is_due_or_refused_is_translated_for_clients(wloop, me):
    manifest = 'why = "It is time."\nrefuse = [{ when = "true", why = "Not now." }]' + ASK
    wloop.write("profile/intents/ask/intent.toml", manifest)
    translated = 'why = "Chegou a hora."\nrefuse = [{ why = "Ainda nada." }]'
    wloop.write("profile/locales/pt/intents/ask/intent.toml", translated)
    wloop.configure({"ui.locale": "pt"})

    said = wloop.json("why", task := me.task(), "ask")

    assert (said["due"], said["turn_refusal"]) == ("Chegou a hora.", "Ainda nada.")
    assert "Not now." in wloop.run("why", task, "ask", code=0).out
    with wloop.engine() as engine, pytest.raises(Refused, match="Ainda nada"):
        acting.act(engine, f"task:{task}", "ask", {}, "person:tester")


OWES = 'requires = "brief"\nmissing = "missing-record"'
GIVES = DONE | {"gives": {"goal": "Mend it.", "risk": "high", "size": "s", "kind": "fix"}}


def test_a_record_sets_the_properties_that_it_projects(wloop, me):
    me.define(OWES)
    wloop.write("profile/records.toml", 'records.brief.projects = { goal = "no", kind = "area" }')

    turn = me.turn(task := me.task(), GIVES)

    wanted = {"risk": "high", "effort": "s", "area": "fix"}
    assert wloop.json("task", "show", task)["props"] == wanted
    assert wloop.json("turn", "show", turn)["gate"] is None
    ((note,),) = wloop.sql("SELECT data ->> 'note' FROM wloop_events WHERE kind = 'task.unchanged'")
    assert "'no' is no property" in note


def test_a_record_replaces_an_earlier_records_property_but_not_a_persons(wloop, me):
    me.define(OWES)
    wloop.run("task", "set", task := me.task(), "risk", "it moves money", code=0)

    me.turn(task, GIVES)
    me.turn(task, DONE | {"gives": {"goal": "Mend it.", "risk": "low", "size": "m"}})

    assert wloop.json("task", "show", task)["props"] == {"risk": "it moves money", "effort": "m"}


def test_the_record_of_an_agent_that_is_no_writer_does_not_count(wloop, me):
    me.define(OWES)
    wloop.write("profile/records.toml", 'records.brief.writers = ["person"]')

    turn = me.turn(task := me.task(), GIVES)

    assert wloop.json("task", "show", task)["props"] == {}
    assert wloop.json("turn", "show", turn)["gate"] == "missing-record"
