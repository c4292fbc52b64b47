"""`wloop pause` and `wloop resume`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.output import AsJson, open_engine, say, say_json
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.services.engine import Engine

What = Annotated[
    str, typer.Argument(metavar="[UNIT|REPO]", help="Only this one. By default, everything.")
]
OneAgent = Annotated[str, typer.Option(metavar="NAME", help="Only this agent.")]
Rules = Annotated[
    bool, typer.Option("--rules", help="Only the release of drafts and fires without a person.")
]


def pause(
    what: What = "",
    agent: OneAgent = "",
    reason: Annotated[str, typer.Option(help="Why, for whoever is refused.")] = "",
    rules: Rules = False,
    as_json: AsJson = False,
) -> None:
    """Let no new turn start. Running turns go on, and drafts can still be decided."""
    with open_engine() as engine:
        engine.pauses.add(_scope(engine, what, agent, rules), person(), reason)
        _show(engine, as_json)
        if not as_json and (running := engine.turns.latest(None, state="started")):
            say(f"Still running, until `wloop turn stop`: {', '.join(it.id for it in running)}")


def resume(
    what: What = "", agent: OneAgent = "", rules: Rules = False, as_json: AsJson = False
) -> None:
    """Lift a pause, and start what was queued behind it."""
    from wloop.services import controls

    with open_engine() as engine:
        scope = _scope(engine, what, agent, rules) if what or agent or rules else ""
        lifted, queued = controls.resume(engine, scope, person())
        if lifted and not as_json:
            say("Resumed.")
        _show(engine, as_json)
        if queued and not as_json:
            say(f"Trying the queue again: intake {', '.join(str(it.id) for it in queued)}")


def _scope(engine: "Engine", what: str, agent: str, rules: bool) -> str:
    from wloop.services.controls import scope_named
    from wloop.turns.pauses import EVERYTHING, RULES

    if rules and (what or agent):
        raise typer.BadParameter("--rules is for every unit and agent, so give it alone")
    if what and agent:
        raise typer.BadParameter("give --agent or a unit or repository, not both")
    if not (what or agent):
        return RULES if rules else EVERYTHING
    return scope_named(engine, what, agent)


def _show(engine: "Engine", as_json: bool) -> None:
    pauses = engine.pauses.current()
    if as_json:
        say_json([{"id": each.scope, "state": "paused", **asdict(each)} for each in pauses])
        return
    for each in pauses:
        say(f"{each}; to go on, run: wloop resume{each.arguments}")
    if not pauses:
        say("Nothing is paused.")
