"""`wloop instructions`: a turn in the session, or the shell, that runs this command."""

from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.intents import WithIntentFlags, offered
from wloop.cli.output import AsJson, say_json
from wloop.cli.views.turn import turn_json
from wloop.lang.text import visible

if TYPE_CHECKING:
    from wloop.profile.manifest import Input
    from wloop.services.declared import Declared


class Command(WithIntentFlags):
    def inputs(self, declared: "Declared", args: list[str]) -> Mapping[str, "Input"]:
        name = _named_intent(args)
        return offered(declared.turn_intent(name), "instructions") if name else {}


def _named_intent(args: list[str]) -> str:
    words = takewhile(lambda word: word != "--", args)
    for word in words:
        if word == "--turn":
            next(words, "")
        elif not word.startswith("-"):
            return word
    return ""


def instructions(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="INTENT", help="Its flags are accepted after it.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The unit's URL or key.")] = "",
    guidance: Annotated[
        list[str] | None, typer.Argument(metavar="GUIDANCE", help="As for the intent's command.")
    ] = None,
    turn_id: Annotated[
        str, typer.Option("--turn", metavar="ID", help="Print this turn's instructions again.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Start a turn in your own agent's session, and print its instructions."""
    from wloop.cli.commands.profile_show import warn_of_problems
    from wloop.cli.progress import TerminalProgress
    from wloop.services import requests
    from wloop.services.engine import Engine
    from wloop.services.own import preface, starting
    from wloop.services.own.callers import Caller

    declared, inputs = ctx.obj
    intent, added = declared.turn_intent(name), " ".join(guidance or ())
    if turn_id and (target or any(inputs.values())):
        raise typer.BadParameter("--turn goes with no target, flags or guidance")
    if not (turn_id or target):
        raise typer.BadParameter("give a TARGET, or --turn")
    warn_of_problems(declared, [name])
    with Engine(declared) as engine:
        if turn_id:
            turn = engine.turns.get(turn_id)
            if turn.intent != name:
                raise Refused("wrong_intent", f"turn {turn.id} is of {turn.intent}, not {name}")
        else:
            request = requests.by_hand(
                engine, intent, target, inputs=inputs, guidance=added, runner="own"
            )
            with TerminalProgress() as progress:
                turn = starting.start(engine, request, Caller.here(), progress)
            added = request.guidance
        text = preface.instructions(engine, turn, added)
        if as_json:
            say_json({**turn_json(engine, turn), "instructions": text})
        else:
            print(visible(text), end="")
