"""Runs an intent by hand, and takes the person on to its drafts."""

import sys
import termios
from collections.abc import Mapping
from functools import partial
from typing import Any

from wloop.api import Refused, Unit
from wloop.cli.deciding import decide, expect_sent, report
from wloop.cli.draft_view import show_draft
from wloop.cli.output import ask, dollars, interactive, person, say, say_block, say_json, tell
from wloop.cli.progress import TerminalProgress
from wloop.cli.turn import turn_json
from wloop.outbox.drafts import APPROVED, OPEN, Draft
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.services.catalog import require_offered
from wloop.services.declared import Declared
from wloop.services.engine import Engine
from wloop.turns.history import Turn
from wloop.turns.planning import Request
from wloop.turns.runner import ENDED_WELL


def run_intent(
    declared: Declared,
    intent: Intent,
    target: str,
    *,
    inputs: Mapping[str, InputValue],
    guidance: str,
    agent: str,
    as_json: bool,
) -> None:
    asking = interactive() and not as_json
    with Engine(declared) as engine:
        if engine.stands_in(intent):
            for problem in declared.profile.problems[intent.name]:
                say((f"Running as bundled, because of {problem}", "yellow"), err=True)
        for problem in (p for p in declared.profile.all_problems if p.file.endswith("gates.toml")):
            say((f"No rule of gates.toml applies, because of {problem}", "yellow"), err=True)
        runner = engine.runner
        unit = engine.locate(intent, target)
        if not _wants_another(engine, intent, unit, asking):
            return
        request = Request(
            intent=intent,
            unit=unit,
            origin=person(),
            inputs=inputs,
            guidance=guidance,
            agent=agent,
            admit=partial(require_offered, engine, intent, unit),
        )
        with TerminalProgress() as progress:
            turn = runner.run(request, progress)
        unsent = engine.drafts.find(APPROVED, turn=turn.id)
        if as_json:
            say_json(turn_json(engine, turn))
        else:
            _present(engine, turn, asking)
    if turn.state not in ENDED_WELL:
        raise Refused(turn.state, f"{turn.summary}; see `wloop turn show {turn.id}`")
    for draft in unsent:
        expect_sent(draft)


def _wants_another(engine: Engine, intent: Intent, unit: Unit, asking: bool) -> bool:
    """A turn costs money, and an earlier one may already have done the work."""
    waiting = engine.drafts.find(OPEN, unit=str(unit), proposer=f"intent:{intent.name}")
    for draft in waiting:
        tell(f"Draft {draft.id} from an earlier {intent.name} is still in the outbox.")
    return not (waiting and asking) or ask("Run the agent again? [y/N]").lower() in ("y", "yes")


def _present(engine: Engine, turn: Turn, asking: bool) -> None:
    drafts = engine.drafts.find(["held", "dry_run", "sent", *APPROVED], turn=turn.id)
    succeeded = turn.state in ENDED_WELL
    if succeeded:
        say(
            (f"Turn {turn.id} {turn.state}", "bold"),
            f" ({dollars(turn.usd, turn.estimated)}): {turn.summary}",
        )
    elif drafts:
        say(
            (f"Turn {turn.id} ended {turn.state}, so what it proposed may be unfinished.", "yellow")
        )
    if turn.record and "question" in turn.record:
        _show_question(turn.record["question"], suspicious=turn.record.get("suspicious", False))
    elif succeeded and not drafts:
        say("It proposed nothing.")
    for draft in drafts:
        say()
        _present_draft(engine, draft, asking)


def _present_draft(engine: Engine, draft: Draft, asking: bool) -> None:
    if draft.state == "held" and asking:
        # Keys that were pressed while the agent worked answer no question.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        decide(engine, draft)
        return
    show_draft(engine, draft)
    if draft.state == "sent":
        report(draft)
        say(f"Released by {draft.decided_by}")
    elif draft.state == "held":
        say(f"Nothing is sent until you run: wloop outbox approve {draft.id}")
        say(f"To change it first: wloop outbox edit {draft.id}")


def _show_question(question: Mapping[str, Any], *, suspicious: bool) -> None:
    if suspicious:
        say(("The agent suspects a prompt injection in what it read.", "red"))
    say(("It asks:", "bold"))
    say_block(question["text"], "  │ ")
    for option in question.get("options", ()):
        posts = " (publishes)" if option.get("publishes") else ""
        say((f"  [{option['id']}]", "cyan"), f" {option['label']}{posts}: {option['consequence']}")
    if question.get("publishes"):
        say("A yes would publish.")
    if recommended := question.get("recommend"):
        say(f"It recommends: {recommended}")
