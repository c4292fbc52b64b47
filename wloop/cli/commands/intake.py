"""`wloop intake`: requests on their way to a turn."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, Limit, open_engine, say, say_json, say_table, tell, when
from wloop.cli.views.turn import intake_json
from wloop.services import daemon
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.services.engine import Engine
    from wloop.turns.intake import Intake

ACTIONS = ("list", "follow", "show", "without", "cancel", "run")
NUMBER = "[0-9]{1,15}"
POLL_SECONDS = 0.2


def intake(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[list | [follow|show|without|cancel|run] NUMBER]")
    ] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Follow, hurry or cancel a request that was made with --no-wait.

    A number alone follows it to the end of its turn. `without` lets it go on without a brief,
    and `run` runs one that is still in the queue, or with no number all, one after the other.
    """
    action, *rest = words or ["list"]
    action, rest = (action, rest) if action in ACTIONS else ("follow", [action, *rest])
    number = {"list": "", "run": f"({NUMBER})?"}.get(action, NUMBER)
    if not re.fullmatch(number, " ".join(rest)):
        raise typer.BadParameter(f"give a number, alone or after one of {', '.join(ACTIONS[1:])}")
    with open_engine() as engine:
        if action == "list":
            _list(engine.intakes.latest(limit), as_json)
        elif not rest:
            for each in engine.intakes.requeue():
                # What went wrong is on its row, and is no reason to leave out the next.
                with suppress(Refused):
                    _act(engine, "run", each.id)
            _list(engine.intakes.latest(limit), as_json)
        elif action == "follow":
            _follow(engine, int(rest[0]), as_json)
        else:
            _act(engine, action, int(rest[0]))
            found = engine.intakes.get(int(rest[0]))
            say_json(intake_json(found)) if as_json else say(_line(found))


def _act(engine: "Engine", action: str, number: int) -> None:
    from wloop.cli.progress import TerminalProgress
    from wloop.services.requests import run_intake

    if action == "without":
        engine.intakes.go_without_brief(number, person())
    elif action == "cancel":
        engine.intakes.move(number, "canceled", person())
    elif action == "run":
        with TerminalProgress() as progress:
            run_intake(engine, engine.intakes.get(number), progress)


def _line(intake: "Intake") -> str:
    detail = f": turn {intake.turn}" if intake.turn else f": {intake.error}" if intake.error else ""
    return f"Intake {intake.id}, {intake.intent} of {intake.unit}, is {intake.state}{detail}"


def _list(intakes: list["Intake"], as_json: bool) -> None:
    if as_json:
        say_json([intake_json(each) for each in intakes])
    elif not intakes:
        tell("Nothing has gone through intake yet.")
    else:
        say_table(
            ["INTAKE", "ASKED", "STATE", "INTENT", "UNIT", "TURN OR ERROR"],
            [
                (
                    it.id,
                    when(it.created_at),
                    it.state,
                    it.intent,
                    it.unit,
                    it.turn or it.error or "",
                )
                for it in intakes
            ],
        )


def _follow(engine: "Engine", number: int, as_json: bool) -> None:
    from wloop.cli.progress import TerminalProgress
    from wloop.cli.running import conclude
    from wloop.turns.intake import OPEN, PICKED_UP_WITHIN
    from wloop.turns.joining import follow

    told, patience = "", engine.store.clock.now() + PICKED_UP_WITHIN
    with TerminalProgress() as progress:
        while (found := engine.intakes.get(number)).state in OPEN and not found.error:
            if told != (told := _line(found)):
                progress.step(told)
            engine.store.clock.sleep(POLL_SECONDS)
            engine.intakes.recover()
            late = engine.store.clock.now() > patience and not daemon.alive(engine.store)
            if late and not engine.claims.held(f"intake {number}"):
                found = engine.intakes.get(number)
                break
        if not found.turn:
            raise Refused(found.state, _line(found))
        turn = follow(engine.turns.get(found.turn), engine.turns, progress)
    conclude(engine, turn, as_json)
