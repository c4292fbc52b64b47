"""Questions, turns and held fires through the API: each decision starts its work once."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.firing.test_fires import Site
from tests.support.intents import ASKS_THEN_ENDS, CHOICE, CONFIRM, write_ask
from tests.support.pulls import CHANGE
from tests.support.serving import Served
from tests.support.spaces import repository
from wloop.api import Refused
from wloop.desk import outbox, questions, turns
from wloop.services import agenda, background, requests
from wloop.store.clock import SkippingClock

ME = "person:tester"
GREET = """when = "pr.mine"
key = "pr.slug"
step = [{ id = "hello", use = "turn.start", intent = "ask" }]
"""
TWO_POSTS = """
import time
for _ in range(2):
    call("task_post", {"text": "Go on?", "confirm": True})
print("x" * 20_007, flush=True)
time.sleep(100)
"""


@pytest.fixture
def detached(monkeypatch):
    """The commands that would have been started in the background."""
    commands = []
    monkeypatch.setattr(background, "detach", lambda *words: commands.append(words))
    return commands


def asked(wloop, pull, question):
    write_ask(wloop)
    wloop.agent(ASKS_THEN_ENDS, QUESTION=question)
    return wloop.json("ask", pull.url)["id"]


def in_tabs(served, path, **body):
    """The statuses and codes of three requests at once."""
    with ThreadPoolExecutor(3) as pool:
        answers = pool.map(lambda _: served.http.post(path, json=body), range(3))
        return sorted((it.status_code, it.json().get("code")) for it in answers)


def until(found):
    while not (value := found()):
        time.sleep(0.05)
    return value


def test_an_answer_from_several_tabs_resumes_the_turn_once_in_the_background(wloop, pull):
    turn = asked(wloop, pull, CHOICE)
    with Served(wloop) as served:
        get = lambda path: served.http.get(f"/api{path}").raise_for_status().json()  # noqa: E731
        question, answer = get(f"/turns/{turn}/question"), f"/api/turns/{turn}/answer"
        assert [(it["kind"], it["id"]) for it in get("/outbox")] == [("question", turn)]
        assert [it["id"] for it in question["options"]] == ["keep", "drop"]
        for digest, text, code in [
            ("0", "keep", "changed"),
            (question["digest"], "x", "bad_answer"),
        ]:
            assert (
                served.http.post(answer, json={"digest": digest, "text": text}).json()["code"]
                == code
            )

        answers = in_tabs(served, answer, digest=question["digest"], text="drop")

        assert answers == [(200, None), (409, "not_waiting"), (409, "not_waiting")]
        assert get("/outbox") == []
        later = until(lambda: get(f"/turns/{turn}/question")["next_turn"])
        until(lambda: not wloop.sql("select 1 from wloop_claims where owner is not null"))
        assert [(it["id"], it["state"]) for it in get("/turns")] == [
            (later, "done"),
            (turn, "answered"),
        ]
        detail = get(f"/turns/{later}")
        assert detail["why"] == f"It resumes turn {turn}, which tester answered: drop"
        assert "The person answered: drop" in detail["instructions"]
        assert get(f"/turns/{turn}")["why"] == "tester asked for it."


def test_an_answer_outlasts_the_processes_that_were_to_act_on_it(wloop, pull, detached):
    turn, clock = asked(wloop, pull, CONFIRM), SkippingClock()
    with wloop.engine(clock) as engine:
        shown = questions.question(engine, turn)
        assert [(it.id, it.recommended) for it in shown.options] == [("yes", True), ("no", False)]
        questions.answer(engine, turn, shown.digest, "no", ME)
        assert (detached, outbox.waiting(engine)) == ([("intake", "run", "1")], [])

        # Its process never came up.
        clock.sleep(61)
        assert [it.id for it in outbox.waiting(engine)] == [turn]
        assert questions.question(engine, turn).answer == "no"
        questions.go_on(engine, turn, "Be brief.", ME)

        # It dies on the way to the turn, twice.
        for state in ("accepted", "failed"):
            engine.intakes.move(2, "starting")
            engine.settle()
            assert engine.intakes.get(2).state == state
        assert "is gone" in questions.question(engine, turn).reason
        questions.go_on(engine, turn, "", ME)

        assert [it.subject for it in agenda.sources()["intakes"](engine)] == ["3"]
        for number in "1233":
            agenda.perform(engine, "intake", number)
        later, _ = engine.turns.latest(None)
        assert (later.state, later.resumes, later.guidance) == ("done", turn, "Be brief.")
        assert "The person answered: no" in later.instructions
        with pytest.raises(Refused, match="already continued"):
            questions.dismiss(engine, turn, ME)


def test_a_running_turn_is_answered_read_and_stopped(wloop, pull, detached):
    write_ask(wloop)
    wloop.agent(TWO_POSTS)
    with wloop.engine() as engine, ThreadPoolExecutor(1) as pool:
        request = requests.by_hand(
            engine, engine.declared.turn_intent("ask"), pull.url, inputs={}, guidance=""
        )
        number = engine.intakes.accept(request, skip_brief=True, queue=True).id
        running = pool.submit(agenda.perform, engine, "intake", str(number))
        turn = until(lambda: turns.latest(engine))[0].id
        try:
            (huge,) = until(
                lambda: [it for it in turns.transcript(engine, turn) if "xxx" in it.text]
            )
            shown = questions.question(engine, turn)
            questions.answer(engine, turn, shown.digest, "yes", ME)
            # The earlier post reads the same, and has not been looked at.
            with pytest.raises(Refused, match="look again"):
                questions.answer(engine, turn, shown.digest, "yes", ME)
            questions.dismiss(engine, turn, ME)
            assert (shown.can, outbox.waiting(engine)) == (["answer", "dismiss"], [])
        finally:
            turns.stop(engine, turn, ME)
        running.result()

        whole = turns.transcript(engine, turn)
        assert (huge.text, detached) == ("x" * 20_000 + "… (7 more characters)", [])
        assert turns.transcript(engine, turn, whole[0].id, 1) == whole[1:2]
        assert turns.transcript(engine, turn, whole[-1].id) == []
        detail = turns.detail(engine, turn)
        assert (detail.state, detail.can_stop, detail.question.text) == ("stopped", False, "")
        assert "continue" in detail.question.can


@pytest.mark.both_stores
def test_a_held_fire_runs_once_and_in_its_turn_without_a_daemon(wloop, detached):
    site = Site(wloop)
    site.write('hold = "10m"')
    first, second, third, fourth = (site.fire(payload) for payload in "abcd")
    with Served(wloop) as served:
        held = {
            it: served.http.get(f"/api/fires/{it}/held").json() for it in (first, second, third)
        }

        def approve(fire, of):
            body = {"digest": held[of]["digest"]}
            return served.http.post(f"/api/fires/{fire}/approve", json=body).json()

        assert (held[first]["prompt"], held[first]["payload"]) == ("Do the job.", "a")
        assert held[first]["due_at"]
        assert "No daemon is running" in held[first]["waits_for"]
        assert approve(first, of=second)["code"] == "changed"
        answers = in_tabs(served, f"/api/fires/{first}/approve", digest=held[first]["digest"])
        assert answers == [(200, None), (409, "not_held"), (409, "not_held")]
        assert "in the background" in approve(second, of=second)["message"]
        assert served.http.post(f"/api/fires/{fourth}/discard").is_success
        assert [it["id"] for it in served.http.get("/api/outbox").json()] == [third]

        for command in reversed(detached):
            wloop.run(*command, code=0)

        ran = [it["id"] for it in served.http.get("/api/turns").json()][::-1]
        assert ran == [
            served.http.get(f"/api/fires/{it}/held").json()["turn"] for it in (first, second)
        ]
        why = served.http.get(f"/api/turns/{ran[0]}").json()["why"]
        assert why.startswith(f"The automation job fired on its webhook (fire {first}).")
        wloop.run("pause", code=0)
        paused = approve(third, of=third)
        assert "wloop is paused" in paused["message"]
        assert (paused["command"], len(detached)) == ("wloop serve", 2)


def test_a_turn_says_which_workflow_or_loop_started_it(wloop, flows, github, repo, tmp_path):
    write_ask(wloop)
    wloop.agent("end()")
    flows.sweep()
    flows.write("greet", GREET)
    flows.sweep()
    repo.open_pull(CHANGE, author="reviewer")
    flows.sweep()
    with wloop.engine() as engine:
        (run,) = engine.runs.find(name="greet")
    project = repository(tmp_path / "project", {"a": ""})
    wloop.run("loop", "run", "Do it", "--check", "true", "--repo", project)

    with wloop.engine() as engine:
        loop, step = (turns.detail(engine, it.id) for it in turns.latest(engine))

    assert (step.run, loop.why) == (
        run.id,
        f"It is round 1 of loop {loop.run}. tester asked for it.",
    )
    assert step.why == (
        f"It is step hello of the workflow greet (run {run.id}): The workflow greet. "
        "The unit met its condition."
    )
