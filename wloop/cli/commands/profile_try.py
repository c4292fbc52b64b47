"""`wloop profile try`: the instructions that a turn on a real unit would get."""

from collections.abc import Mapping
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.commands.profile_show import guide_json, say_guide, warn_of_problems
from wloop.cli.intents import WithIntentFlags, offered
from wloop.cli.output import AsJson, say_json
from wloop.lang.text import visible
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.profile.manifest import Input
    from wloop.services.declared import Declared

DEFAULT_INTENT = "review"


class Command(WithIntentFlags):
    def inputs(self, declared: "Declared", args: list[str]) -> Mapping[str, "Input"]:
        if args in (["-h"], ["--help"]):
            return {}
        found = offered(declared.turn_intent(_named_intent(args)), "cli", "try")
        return {name: each for name, each in found.items() if each.flag != "--intent"}


def _named_intent(args: list[str]) -> str:
    name = DEFAULT_INTENT
    words = takewhile(lambda word: word != "--", args)
    for word in words:
        if word == "--intent":
            name = next(words, name)
        elif word.startswith("--intent="):
            name = word.partition("=")[2]
    return name


def try_intent(
    ctx: typer.Context,
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The unit's URL or key.")],
    guidance: Annotated[
        list[str] | None, typer.Argument(metavar="GUIDANCE", help="As for the intent's command.")
    ] = None,
    name: Annotated[
        str, typer.Option("--intent", metavar="NAME", help="Its flags are accepted too.")
    ] = DEFAULT_INTENT,
    as_json: AsJson = False,
) -> None:
    """Print the instructions for a real unit. No agent runs and no turn is stored."""
    from wloop.cli.progress import TerminalProgress
    from wloop.services.engine import Engine
    from wloop.turns.requests import Request

    declared, inputs = ctx.obj
    intent = declared.turn_intent(name)
    warn_of_problems(declared, [name])
    with Engine(declared) as engine, TerminalProgress() as progress:
        unit = engine.find.unit_for(intent, target)
        text = " ".join(guidance or ())
        request = Request(intent=intent, unit=unit, origin=person(), inputs=inputs, guidance=text)
        situation = engine.runner.planner.preview(request, progress)
    guide, instructions = guide_json(intent.guide(situation)), intent.render(situation)
    if as_json:
        say_json({"id": name, "unit": str(unit), **guide, "instructions": instructions})
    else:
        say_guide(guide, err=True)
        print(visible(instructions), end="")
