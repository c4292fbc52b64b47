"""Runs an intent by hand, and takes the person on to its drafts."""

import sys
import termios
from collections.abc import Mapping

from wloop.api import Refused, Unit
from wloop.cli.deciding import decide
from wloop.cli.draft_view import show_draft
from wloop.cli.output import ask, dollars, interactive, person, say, say_json, tell
from wloop.cli.progress import TerminalProgress
from wloop.cli.turn import turn_json
from wloop.outbox.drafts import OPEN
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.services.declared import Declared
from wloop.services.engine import Engine
from wloop.turns.history import Turn
from wloop.turns.planning import Request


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
    for problem in declared.profile.problems.get(intent.name, ()):
        say((f"Running as bundled, because of {problem}", "yellow"), err=True)
    with Engine(declared) as engine:
        runner = engine.runner
        unit = engine.providers.locate(intent.provider.id, target)
        if not _wants_another(engine, intent, unit, asking):
            return
        request = Request(
            intent=intent, unit=unit, origin=person(), inputs=inputs, guidance=guidance, agent=agent
        )
        with TerminalProgress() as progress:
            turn = runner.run(request, progress)
        if as_json:
            say_json(turn_json(engine, turn))
        else:
            _present(engine, turn, asking)
    if turn.state not in ("done", "settled"):
        raise Refused(turn.state, f"{turn.summary}; see `wloop turn show {turn.id}`")


def _wants_another(engine: Engine, intent: Intent, unit: Unit, asking: bool) -> bool:
    """A turn costs money, and an earlier one may already have done the work."""
    waiting = engine.drafts.find(OPEN, unit=str(unit), proposer=f"intent:{intent.name}")
    for draft in waiting:
        tell(f"Draft {draft.id} from an earlier {intent.name} is still in the outbox.")
    return not (waiting and asking) or ask("Run the agent again? [y/N]").lower() in ("y", "yes")


def _present(engine: Engine, turn: Turn, asking: bool) -> None:
    drafts = engine.drafts.find(["held"], turn=turn.id)
    succeeded = turn.state in ("done", "settled")
    if succeeded:
        say(
            (f"Turn {turn.id} {turn.state}", "bold"),
            f" ({dollars(turn.usd, turn.estimated)}): {turn.summary}",
        )
    elif drafts:
        say(
            (f"Turn {turn.id} ended {turn.state}, so what it proposed may be unfinished.", "yellow")
        )
    if succeeded and not drafts:
        say("It proposed nothing.")
    for draft in drafts:
        say()
        if asking:
            # Keys that were pressed while the agent worked answer no question.
            termios.tcflush(sys.stdin, termios.TCIFLUSH)
            decide(engine, draft)
        else:
            show_draft(engine, draft)
            say(f"Nothing is sent until you run: wloop outbox approve {draft.id}")
            say(f"To change it first: wloop outbox edit {draft.id}")
