"""The board, search and tasks, and doing what a row offers."""

import subprocess
from pathlib import Path

import pytest

from tests.support.pulls import CHANGE
from tests.support.spaces import repository
from wloop.api import Refused
from wloop.desk import acting, board, questions
from wloop.services import background, requests
from wloop.turns.job import Silence

UNIT, ME = "github:acme/api#7", "person:tester"
MANIFEST = """
label = "Ask"
summary = "Ask one question"
workspace = "linked_else_main"
session = { strategy = "new", title = "ask" }
headline.new = [{ line = "Ask" }]
brief = { wait = false }
record.states = ["done", "asked"]
"""


def write_intent(wloop, keys, name="ask"):
    wloop.write(f"profile/intents/{name}/intent.toml", MANIFEST + keys)
    text = '{{.Headline}} {{.Guidance}} {{template "record" .}}'
    wloop.write(f"profile/intents/{name}/instructions.md.tmpl", text)


@pytest.fixture(autouse=True)
def detached(monkeypatch):
    """The commands that would have gone on in the background, for the test to run."""
    commands = []
    monkeypatch.setattr(background, "detach", lambda *words: commands.append(words))
    monkeypatch.setattr(background, "run_intakes", lambda *_: None)
    return commands


def offered(row):
    return {action.id for action in row.actions if action.state == "offered"}


def shown(row, action_id):
    return next(action.digest for action in row.actions if action.id == action_id)


def refusal(engine, action, inputs=None, row=UNIT, **options):
    with pytest.raises(Refused) as raised:
        acting.act(engine, row, action, inputs or {}, ME, **options)
    return raised.value.code


def run_queue(engine):
    (intake,) = engine.intakes.requeue()
    return requests.run_intake(engine, intake, Silence())


@pytest.mark.both_stores
def test_rows_come_from_the_store_alone_and_match_a_fresh_reading(wloop, pull, monkeypatch):
    wloop.write("profile/intents/bad/intent.toml", "label = ")
    wloop.run("track", pull.url, code=0)
    fresh = {it["id"]: it for it in wloop.json("why", pull.url)}

    with wloop.engine() as engine:
        monkeypatch.setattr(engine.providers, "call", None)
        monkeypatch.setattr(engine.store, "write", None)
        monkeypatch.setattr(subprocess, "Popen", None)
        (row,) = board.rows(engine)
        assert board.overview(engine).counts[row.state] == 1
        assert board.tasks(engine) == []

    assert {it.id: (it.state, it.reason, it.note) for it in row.actions} == {
        it.id: tuple(fresh[it.id][key] for key in ("state", "reason", "note")) for it in row.actions
    }
    assert offered(row) == {"review", "nudge", "take_over", "pause", "mute", "untrack"}
    disabled = {it.id: it for it in row.actions if it.state == "disabled"}
    assert disabled.keys() == {"act", "address", "bad"}
    assert disabled["bad"].problems
    assert (row.actions[0].id, row.actions[0].primary) == ("review", True)
    assert (fresh["unmute"]["code"], fresh["unmute"]["shortcut"]) == ("unmute.why", "M")


def test_a_unit_is_found_tracked_muted_paused_and_taken_over(wloop, repo, pull):
    for number, title in [(8, "Cut 100% of a_b"), (9, "Cut 1000 of axb")]:
        wloop.run("why", repo.open_pull(CHANGE, number=number, title=title).url, code=0)

    with wloop.engine() as engine:

        def found(text):
            return [row.key.removeprefix("acme/api") for row in board.search(engine, text)]

        assert found("100%") == found("A_B cut") == ["#8"]
        assert sorted(found("acme/api cut")) == ["#8", "#9"]
        assert found(" ") == found("\\") == found("' OR 1=1 --") == []
        (unread,) = board.search(engine, pull.url)
        assert (unread.id, offered(unread)) == (UNIT, {"track"})
        assert refusal(engine, "mute") == refusal(engine, "mute", row="watch:1") == "not_found"
        for action, state, then in [
            ("track", "waiting", "untrack"),
            ("mute", "muted", "unmute"),
            ("unmute", "waiting", "mute"),
            ("pause", "waiting", "resume"),
            ("resume", "waiting", "pause"),
            ("untrack", "idle", "track"),
        ]:
            acting.act(engine, UNIT, action, {}, ME)
            row = board.row(engine, UNIT)
            assert (row.state, then in offered(row)) == (state, True)
            assert refusal(engine, action) == f"{action}.why"
        assert refusal(engine, "address") == "action.refuse[0]"
        assert refusal(engine, "take_over") == "unconfirmed"
        assert refusal(engine, "nonsense") == "not_offered"
        assert refusal(engine, "review", {"guidance": 1}) == "bad_input"
        assert refusal(engine, "review", {"other": ""}) == "bad_input"
        acting.act(engine, UNIT, "take_over", {}, ME, confirmed=True)
        assert board.row(engine, UNIT).actions[0].id == "address"
        pull.close()
        assert "nudge" in {it.id for it in board.row(engine, UNIT).actions}
        assert refusal(engine, "nudge") == "not_offered"


@pytest.mark.needs("bwrap")
def test_an_intent_is_queued_once_answered_and_cleared_away(wloop, pull):
    write_intent(wloop, "[action]")
    wloop.agent("end('asked', resume='Asked.', question={'kind': 'free', 'text': 'Which?'})")
    wloop.run("track", pull.url, code=0)

    with wloop.engine() as engine:
        acting.pause(engine, ME, "lunch")
        assert "queued" in acting.act(engine, UNIT, "ask", {}, ME).message
        assert refusal(engine, "ask") == "busy"
        acting.act(engine, UNIT, "intake_cancel", {}, ME)
        assert acting.resume(engine, ME).message == "Resumed."
        acting.act(engine, UNIT, "ask", {"guidance": "Be brief."}, ME)
        turn = run_queue(engine)
        assert (turn.state, turn.origin, turn.guidance) == ("asked", ME, "Be brief.")
        row = board.row(engine, UNIT)
        assert (row.turn, row.actions[0].id, row.verbs["dismiss"]) == (turn.id, "answer", "dismiss")
        assert acting.act(engine, UNIT, "open", {}, ME).command == f"wloop open {turn.id}"
        assert refusal(engine, "answer", {"text": "Unseen."}) == "changed"
        asked = questions.question(engine, turn.id).digest
        acting.act(engine, UNIT, "answer", {"text": "The first."}, ME, digest=asked)
        assert engine.turns.get(turn.id).answer["text"] == "The first."
        assert run_queue(engine).resumes == turn.id
        earlier = shown(row, "dismiss")
        assert refusal(engine, "dismiss", digest=earlier) == "changed"
        assert refusal(engine, "continue", digest=earlier) == "changed"
        acting.act(engine, UNIT, "continue", {}, ME)
        again = run_queue(engine)
        assert again.resumes not in (None, turn.id)
        acting.act(
            engine, UNIT, "dismiss", {}, ME, digest=shown(board.row(engine, UNIT), "dismiss")
        )
        assert refusal(engine, "continue") == "continue.why"
        Path(again.workspace_path, "unlanded").write_text("work")
        with pytest.raises(Refused, match=r"^review-api-7 has untracked files"):
            acting.act(engine, UNIT, "remove", {}, ME, confirmed=True)
        removed = acting.act(engine, UNIT, "remove_force", {}, ME, confirmed=True)
        assert "Its work is saved" in removed.message
        assert refusal(engine, "remove_force") == "remove_force.why"

        acting.act(engine, UNIT, "nudge", {}, ME)
        pull.close()
        with pytest.raises(Refused):
            run_queue(engine)
        assert board.rows(engine)[0].reason.startswith("nudge did not start: ")


@pytest.mark.needs("bwrap")
def test_a_round_is_guided_and_run_or_skipped(wloop, flows, repo, pull, detached):
    for each in (pull, repo.open_pull(CHANGE, number=8)):
        each.request_review("reviewer")
    wloop.agent("report(prompt=PROMPT[:19_000]); end()")
    flows.sweep()

    with wloop.engine() as engine:
        assert refusal(engine, "guide", {"text": " "}) == "no_guidance"
        assert refusal(engine, "guide", {"text": "x" * 20_001}) == "too_long"
        acting.act(engine, UNIT, "guide", {"text": "Mind the locks."}, ME)
        acting.act(engine, UNIT, "run_now", {}, ME)
        acting.act(engine, "github:acme/api#8", "skip", {}, ME)
    (command,) = detached
    wloop.run(*command, code=0)

    assert sorted(flows.runs("review-first-round")) == ["dismissed", "done"]
    assert "Mind the locks." in wloop.seen()["prompt"]
    with wloop.engine() as engine:
        assert refusal(engine, "run_now") == "run_now.why"
        assert acting.act(engine, UNIT, "run.open", {}, ME).run == command[-1]
        assert acting.act(engine, UNIT, "run.transcript", {}, ME).turn == engine.find.turn(UNIT).id


def test_a_plan_without_a_turn_is_applied(wloop, flows, pull, detached):
    steps = '[[step]]\nuse = "task.set"\nprop = "priority"\nvalue = 1\n'
    flows.write("rank", "when = \"task.state == 'inbox'\"\n" + steps, "task")
    task = f"task:{wloop.json('task', 'new', '--title', 'Old')['id']}"
    flows.sweep("task")

    with wloop.engine() as engine:
        assert board.tasks(engine)[0].verbs["approve"] == "plan_apply"
        assert refusal(engine, "plan_guide", {"text": "x"}, task) == "plan_guide.why"
        acting.act(engine, task, "plan_apply", {}, ME)
    wloop.run(*detached[0], code=0)

    assert flows.runs("rank") == ["done"]


def test_verbs_go_to_the_best_intent_and_else_to_the_provider(wloop, pull):
    plain = f"task:{wloop.json('task', 'new', '--title', 'Plain')['id']}"
    holder = f"task:{wloop.json('task', 'new', '--title', 'Holds', '--attach', pull.url)['id']}"
    fresh = {"approve": "verb.approve", "delegate": "act", "dismiss": "verb.dismiss"}

    with wloop.engine() as engine:
        verbs = {row.id: row.verbs for row in board.tasks(engine)}
        assert verbs == {plain: fresh, holder: fresh | {"delegate": "review"}}
        acting.act(engine, holder, "review", {}, ME)
        assert [(it.intent, it.unit) for it in engine.intakes.latest(2)] == [("review", UNIT)]
        acting.act(engine, plain, "verb.approve", {}, ME)
        assert board.row(engine, plain).kind == "next"
        assert refusal(engine, "verb.approve", row=plain) == "not_offered"
        acting.act(engine, holder, "verb.dismiss", {}, ME)
        assert [row.id for row in board.tasks(engine)] == [plain]
    for verb in ("delegate", "dismiss"):
        write_intent(wloop, f'provider = "any"\nverb = "{verb}"\n[action]', f"my-{verb}")
    with wloop.engine() as engine:
        (row,) = board.tasks(engine)

    assert row.verbs == {"delegate": "my-delegate", "dismiss": "my-dismiss"}
    assert offered(row) >= set(row.verbs.values())


@pytest.mark.needs("bwrap")
def test_loops_and_watches_link_to_what_they_are_about(wloop, monkeypatch):
    monkeypatch.chdir(repository(wloop.root / "project", {"count": ""}))
    wloop.agent("print('Tried.')")
    wloop.run("loop", "run", "Go", "--check", "false", "--max-rounds", 1, code=4)

    with wloop.engine() as engine:
        watch = engine.watches.add("me", "custom", "It rains", notify="me")
        engine.watches.trigger(watch.id, "me", "It does.")
        loop, watched = board.rows(engine, "detail")
        assert (watched.watch, watched.provider, watched.actions) == (watch.id, "", [])
        assert board.row(engine, loop.id) == loop
        assert acting.act(engine, loop.id, "run.open", {}, ME).run == loop.run != ""
        turn = acting.act(engine, loop.id, "run.transcript", {}, ME).turn
        assert engine.turns.get(turn).run == loop.run
        assert refusal(engine, "mute", row=loop.id) == "not_offered"


def test_a_take_over_by_an_input_is_logged_as_the_teammates(wloop, pull):
    mine = 'inputs.mine = { type = "bool", flag = "--mine", help = "Adopt", before = "take_over" }'
    write_intent(wloop, f'action.when = "row.open"\n{mine}')
    wloop.run("track", pull.url, code=0)
    with wloop.engine() as engine:
        acting.act(engine, UNIT, "ask", {"mine": True}, "person:ana")
        assert [it.actor for it in engine.events(5, "unit.adopted")] == ["person:ana"]
        assert engine.intakes.latest(1)[0].request["origin"] == "person:ana"
