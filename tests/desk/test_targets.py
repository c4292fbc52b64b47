"""Actions on gates, briefs, drafts and fires, which hold only for what was shown."""

import pytest

from tests.desk.test_rows import ME, UNIT, detached, refusal, shown
from tests.support.intents import write_ask
from tests.support.pulls import CHANGE
from tests.turns.test_briefs import AGENT, BRIEF, briefs_made, until
from wloop.desk import acting, board

__all__ = ["detached"]
GATE = 'use = "gate.open", name = "review-diff"'


def test_a_second_click_does_not_open_the_next_gate(wloop, flows, repo):
    flows.write("gated", f'when = "pr.mine"\nstep = [{{ {GATE} }}, {{ id = "b", {GATE} }}]')
    repo.open_pull(CHANGE, number=7, author="reviewer")
    flows.sweep()

    with wloop.engine() as engine:
        acting.act(engine, UNIT, "plan_apply", {}, ME)
        flows.work()
        assert flows.plan()[0][1] == "pending"
        first = shown(board.row(engine, UNIT), "plan_apply")
        acting.act(engine, UNIT, "plan_apply", {}, ME, digest=first)
        flows.work()
        assert refusal(engine, "plan_apply", digest=first) == "changed"
        assert refusal(engine, "plan_dismiss", digest=first) == "changed"
        second = shown(board.row(engine, UNIT), "plan_dismiss")
        acting.act(engine, UNIT, "plan_dismiss", {}, ME, digest=second)
    flows.work()

    assert flows.runs("gated") == ["dismissed"]


@pytest.mark.needs("bwrap")
def test_a_run_at_a_gate_is_guided(wloop, flows, repo):
    write_ask(wloop)
    steps = f'[{{ {GATE} }}, {{ use = "turn.start", intent = "ask" }}]'
    flows.write("gated", f'when = "pr.mine"\nstep = {steps}')
    repo.open_pull(CHANGE, number=7, author="reviewer")
    wloop.agent("report(prompt=PROMPT); end()")
    flows.sweep()

    with wloop.engine() as engine:
        acting.act(engine, UNIT, "run_now", {}, ME)
        flows.work()
        acting.act(engine, UNIT, "plan_guide", {"text": "Mind the locks."}, ME)
        acting.act(engine, UNIT, "plan_apply", {}, ME)
        flows.work()
        entered = acting.act(engine, UNIT, "run.enter", {}, ME)
        assert entered.command == f"wloop open {engine.find.turn(UNIT).id}"

    assert "guidance=Mind the locks." in wloop.seen()["prompt"]


@pytest.mark.needs("bwrap")
def test_a_brief_is_done_without_and_written_anew(wloop, pull, detached):
    write_ask(wloop, 'intake = true\nprofile = "ask"')
    wloop.configure({"brief.enabled": True})
    wloop.agent(AGENT, BRIEF=BRIEF, SLOW=300)
    process = wloop.start("ask", pull.url)
    until(lambda: briefs_made(wloop) == ["started"])

    with wloop.engine() as engine:
        acting.act(engine, UNIT, "intake_without", {}, ME)
        process.communicate()
        assert process.returncode == 0
        wloop.agent(AGENT, BRIEF=BRIEF, SLOW=0)
        wloop.run("brief", "refresh", UNIT, code=0)
        acting.act(engine, UNIT, "brief_refresh", {}, ME)
    wloop.run(*detached[0], code=0)

    assert briefs_made(wloop).count("done") == 2


def test_a_draft_is_shown_and_only_sent_again_once_approved(wloop, github, pull, draft):
    with wloop.engine() as engine:
        assert acting.act(engine, UNIT, "draft.edit", {}, ME).draft == draft
        assert refusal(engine, "draft.retry") == "draft.retry.why"
        github.fail("POST", "/reviews$", 422)
        wloop.run("outbox", "approve", draft, "--yes", code=1)
        failed = shown(board.row(engine, UNIT), "draft.retry")
        assert refusal(engine, "draft.retry", digest="other", confirmed=True) == "changed"
        acting.act(engine, UNIT, "draft.retry", {}, ME, digest=failed, confirmed=True)
        assert refusal(engine, "draft.retry", digest=failed, confirmed=True) == "not_offered"

    assert len(pull.reviews) == 1


@pytest.mark.needs("bwrap")
def test_the_row_of_a_fire_leads_to_its_turn(wloop):
    wloop.agent("sys.exit(3)")
    alert = 'summary = "Look"\nprompt = "Find why."\ntrigger.schedule = "0 3 * * *"'
    wloop.write("profile/automations/alert.toml", alert)
    wloop.run("automation", "fire", "alert")

    with wloop.engine() as engine:
        (row,) = board.rows(engine, "detail")
        assert board.row(engine, row.id) == row
        turn = acting.act(engine, row.id, "run.transcript", {}, ME).turn

    assert wloop.sql("SELECT turn FROM wloop_fires") == [(turn,)]
