"""Runs an intent by hand, and takes the person on to its question and its drafts."""

import sys
import termios
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from wloop.api import Refused
from wloop.cli.deciding import decide, report
from wloop.cli.output import ask, confirm, dollars, interactive, say, say_json, tell
from wloop.cli.progress import TerminalProgress
from wloop.cli.views.draft import show_draft
from wloop.cli.views.gate import show_gate
from wloop.cli.views.turn import answer_form, intake_json, show_question, turn_json
from wloop.outbox.draft import APPROVED, OPEN, Draft
from wloop.outbox.wording import expect_sent
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.services import background, gate_words, requests
from wloop.services.actors import person
from wloop.services.approval import problems_behind
from wloop.services.declared import Declared
from wloop.services.engine import Engine
from wloop.turns.history import Turn
from wloop.turns.joining import follow
from wloop.turns.requests import Request, RunnerName
from wloop.turns.runner import ENDED_WELL


def run_intent(
    declared: Declared,
    intent: Intent,
    target: str,
    inputs: Mapping[str, InputValue],
    guidance: str,
    *,
    as_json: bool,
    agent: str = "",
    runner: RunnerName | None = None,
    workspace: str = "",
    no_wait: bool = False,
    no_brief: bool = False,
) -> None:
    with Engine(declared) as engine:
        request = requests.by_hand(
            engine,
            intent,
            target,
            inputs=inputs,
            guidance=guidance,
            agent=agent,
            runner=runner,
            workspace=workspace,
        )
        if not _wants_another(engine, request, interactive() and not as_json):
            return
        if no_wait:
            _queue(engine, request, no_brief=no_brief, as_json=as_json)
        else:
            conclude(engine, run(engine, request, as_json=as_json, no_brief=no_brief), as_json)


def run(engine: Engine, request: Request, *, as_json: bool, no_brief: bool = False) -> Turn:
    _warn_of_problems(engine, request.intent)
    with TerminalProgress() as progress:
        if interactive() and not as_json:
            request = replace(request, confirm=progress.confirm)
        work = partial(engine.runner.run, progress=progress)
        if not request.intent.manifest.intake or request.resumes:
            return work(request)
        intake = engine.intakes.accept(request, skip_brief=no_brief, queue=False)
        return engine.intakes.run(intake.id, lambda: request, work)


def conclude(engine: Engine, turn: Turn, as_json: bool) -> None:
    """Show how the turn ended. Raises if it failed, or if a draft that was released is stuck."""
    asking = interactive() and not as_json
    if turn.state == "started" and asking:
        with TerminalProgress() as progress:
            turn = follow(turn, engine.turns, progress)
    if turn.state == "started":
        hint = f"Turn {turn.id} is running. To follow it: wloop turn show {turn.id} --follow"
        say_json(turn_json(engine, turn)) if as_json else say(hint)
        return
    while not as_json:
        _present(engine, turn)
        if not (asking and turn.state == "asked" and ask_for_answer(engine, turn, turn.question)):
            break
        if said := handed_over(engine, engine.turns.get(turn.id)):
            say(said)
            return
        turn = run(engine, requests.resuming(engine, engine.turns.get(turn.id)), as_json=False)
    unsent = sorted(engine.drafts.find(APPROVED, turn=turn.id), key=lambda draft: draft.position)
    if as_json:
        say_json(turn_json(engine, turn))
    else:
        _present_results(engine, turn, asking)
    if turn.state not in ENDED_WELL:
        going_on = f", or `wloop turn continue {turn.id}`" if engine.answers.waits(turn) else ""
        raise Refused(turn.state, f"{turn.summary}; see `wloop turn show {turn.id}`{going_on}")
    for draft in unsent:
        expect_sent(draft)


def handed_over(engine: Engine, turn: Turn, guidance: str = "", agent: str = "") -> str:
    """What to say, if it is another machine that resumes it."""
    if not engine.machine:
        return ""
    from wloop.desk.questions import hand_over

    return hand_over(engine, turn, guidance, person(), agent)


def ask_for_answer(engine: Engine, turn: Turn, question: Mapping[str, Any] | None) -> bool:
    """Whether the person gave one. It is stored."""
    form = answer_form(question).replace("ANSWER", "in your own words")
    _forget_keys()
    while text := ask(f"Your answer ({form}; Enter to answer later):"):
        try:
            engine.answers.answer(turn, question, text, person())
        except Refused as error:
            if error.code != "bad_answer":
                raise
            tell(str(error))
        else:
            return True
    return False


def _warn_of_problems(engine: Engine, intent: Intent) -> None:
    for problem in problems_behind(engine.declared, intent):
        say((f"Running as bundled, because of {problem}", "yellow"), err=True)
    for problem in engine.declared.profile.all_problems:
        if problem.file.endswith("gates.toml"):
            say((f"No rule of gates.toml applies, because of {problem}", "yellow"), err=True)
        elif "prompts/headless." in problem.file and "headless" in intent.manifest.runners:
            say((f"The bundled wrapper stands in, because of {problem}", "yellow"), err=True)


def _wants_another(engine: Engine, request: Request, asking: bool) -> bool:
    """A turn costs money, and an earlier one may already have done the work."""
    name = request.intent.name
    waiting = engine.drafts.find(OPEN, unit=str(request.unit), proposer=f"intent:{name}")
    waiting = [draft for draft in waiting if draft.turn_state != "started"]
    for draft in waiting:
        tell(f"Draft {draft.id} from an earlier {name} is still in the outbox.")
    return not (waiting and asking) or confirm("Run the agent again?")


def _queue(engine: Engine, request: Request, *, no_brief: bool, as_json: bool) -> None:
    _warn_of_problems(engine, request.intent)
    request.check_lengths()
    engine.declared.config.agent(request.agent)
    intake = engine.intakes.accept(request, skip_brief=no_brief, queue=True)
    background.run_intakes(engine, intake)
    for pause in engine.pauses.current():
        tell(f"Note: {pause}. What that holds back starts with `wloop resume{pause.arguments}`.")
    if as_json:
        say_json(intake_json(intake))
    else:
        say(f"Intake {intake.id} is accepted. To follow it: wloop intake {intake.id}")


def _present(engine: Engine, turn: Turn) -> None:
    if turn.state in ENDED_WELL:
        cost = dollars(turn.usd, turn.estimated)
        say((f"Turn {turn.id} {turn.state}", "bold"), f" ({cost}): {turn.summary}")
    if (turn.record or {}).get("suspicious"):
        say(("The agent suspects a prompt injection in what it read.", "red"))
    show_gate(gate_words.of_turn(engine, turn.id))
    if turn.question:
        show_question(turn.question)


def _present_results(engine: Engine, turn: Turn, asking: bool) -> None:
    drafts = [
        draft
        for earlier in reversed(engine.turns.thread(turn)[1:])
        for draft in engine.drafts.find(["held"], turn=earlier.id)
    ]
    drafts += engine.drafts.find(["held", "dry_run", "sent", *APPROVED], turn=turn.id)
    drafts.sort(key=lambda draft: draft.position)
    if turn.state == "asked":
        say(f"To answer: wloop turn answer {turn.id} {answer_form(turn.question)}")
    elif turn.state not in ENDED_WELL:
        if drafts:
            unfinished = (
                f"Turn {turn.id} ended {turn.state}, so what it proposed may be unfinished."
            )
            say((unfinished, "yellow"))
    elif turn.gate:
        say(f"It left out the record that it owes. To ask for it: wloop turn continue {turn.id}")
    elif any(map(engine.drafts.leads, drafts)):
        pass
    elif turn.result and engine.workspaces.find(turn.workspace).kind != "review":
        say(f"To see its changes and merge them: wloop land {turn.id}")
    elif not drafts:
        say("It proposed nothing.")
    for draft in drafts:
        if draft.members[0].id == draft.id:
            say()
            _present_draft(engine, draft, asking)


def _present_draft(engine: Engine, draft: Draft, asking: bool) -> None:
    if draft.state == "held" and asking:
        _forget_keys()
        decide(engine, draft)
        return
    show_draft(engine, draft)
    if draft.state == "sent":
        report(draft)
        say(f"Released by {draft.decided_by}")
    elif draft.state == "held":
        say(f"Nothing is sent until you run: wloop outbox approve {draft.id}")
        say(f"To change it first: wloop outbox edit {'ID' if draft.group else draft.id}")


def _forget_keys() -> None:
    """Keys that were pressed while the agent worked answer no question."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
