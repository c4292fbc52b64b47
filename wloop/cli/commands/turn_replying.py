"""`wloop turn answer | continue | dismiss | stop`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, interactive, open_engine, say, say_json
from wloop.cli.views.gate import show_gate
from wloop.cli.views.turn import answer_form, show_question, turn_json
from wloop.services.actors import person, refuse_an_agent
from wloop.services.outlines import AGENT_HELP

if TYPE_CHECKING:
    from wloop.services.engine import Engine
    from wloop.turns.history import Turn

Which = Annotated[
    str, typer.Argument(metavar="TURN", help="A turn's id, or its unit. By default, the only one.")
]
OtherAgent = Annotated[str, typer.Option(metavar="NAME", help=AGENT_HELP)]
# A mistyped id or address must not be taken for the answer.
NAMES_SOMETHING = re.compile(r"(t-)?(?=.*\d)[0-9a-f]{4,}|[a-z]+:\S+|\S+#\d+")
STOP_SECONDS = 60
POLL_SECONDS = 0.1


def answer(
    which: Which = "",
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="ANSWER", help="An option's id, yes or no, or your own words."),
    ] = None,
    agent: OtherAgent = "",
    as_json: AsJson = False,
) -> None:
    """Answer an agent's question, and let it go on."""
    from wloop.cli.running import ask_for_answer
    from wloop.services import gate_words

    with open_engine() as engine:
        refuse_an_agent(engine)
        turn, words = _turn_and_words(engine, which, words or [])
        engine.answers.expect_waiting(turn, running=True)
        question = engine.answers.question(turn)
        if words:
            engine.answers.answer(turn, question, " ".join(words), person())
        elif interactive() and not as_json:
            show_gate(gate_words.of_turn(engine, turn.id))
            if question:
                show_question(question)
            if not ask_for_answer(engine, turn, question):
                return
        else:
            form = f"wloop turn answer {turn.id} {answer_form(question)}"
            raise typer.BadParameter(f"give the answer, as in: {form}")
        turn = engine.turns.get(turn.id)
        if turn.answer:
            _resume(engine, turn, "", agent, as_json)
        else:
            _report(engine, turn, f"Turn {turn.id} has been left your answer.", as_json)


def go_on(
    which: Which = "",
    guidance: Annotated[
        list[str] | None, typer.Argument(help="Anything else that the agent should know.")
    ] = None,
    agent: OtherAgent = "",
    as_json: AsJson = False,
) -> None:
    """Resume a turn that asked, failed or broke off, without answering it."""
    with open_engine() as engine:
        turn, words = _turn_and_words(engine, which, guidance or [])
        engine.answers.expect_waiting(turn)
        _resume(engine, turn, " ".join(words), agent, as_json)


def dismiss(
    which: Which = "",
    reason: Annotated[str, typer.Option(help="Why, for the log.")] = "",
    as_json: AsJson = False,
) -> None:
    """Close a turn's question without an answer. Its drafts stay in the outbox."""

    with open_engine() as engine:
        turn = engine.answers.dismiss(engine.find.waiting_turn(which), person(), reason)
        _report(engine, turn, f"Turn {turn.id} no longer waits for you.", as_json)


def stop(which: Which = "", as_json: AsJson = False) -> None:
    """End a running turn. What it has done is kept, and it can be continued."""
    with open_engine() as engine:
        turn = _running(engine, which)
        engine.turns.stop(turn, person())
        for _ in range(int(STOP_SECONDS / POLL_SECONDS)):
            engine.turns.recover([turn])
            turn = engine.turns.get(turn.id)
            if turn.state != "started":
                _report(engine, turn, f"Turn {turn.id} has ended, as {turn.state}.", as_json)
                return
            engine.store.clock.sleep(POLL_SECONDS)
    raise Refused("busy", f"the wloop that runs turn {turn.id} has been told, but does not answer")


def _turn_and_words(engine: "Engine", first: str, rest: list[str]) -> "tuple[Turn, list[str]]":
    """The turn may be left out, in which case its place holds the first of the words."""

    prefix = len(first) >= 3 and engine.turns.any_starts(first)
    if not first or prefix or NAMES_SOMETHING.fullmatch(first) or list(engine.find.unit_ids(first)):
        return engine.find.waiting_turn(first), rest
    return engine.find.waiting_turn(""), [first, *rest]


def _running(engine: "Engine", which: str) -> "Turn":
    units = list(engine.find.unit_ids(which)) if which else []
    running = [
        it for it in engine.turns.latest(None, state="started") if not which or it.unit in units
    ]
    if len(running) > 1:
        raise Refused("ambiguous", f"say which turn: {', '.join(turn.id for turn in running)}")
    if not (running or which):
        raise Refused("not_running", "no turn is running")
    return running[0] if running else engine.find.turn(which)


def _resume(engine: "Engine", turn: "Turn", guidance: str, agent: str, as_json: bool) -> None:
    from wloop.cli.running import conclude, handed_over, run
    from wloop.services.requests import resuming

    if said := handed_over(engine, turn, guidance, agent):
        _report(engine, turn, said, as_json)
        return
    try:
        resumed = run(engine, resuming(engine, turn, guidance, agent), as_json=as_json)
    except Refused as error:
        kept = f"; your answer is kept for `wloop turn continue {turn.id}`" if turn.answer else ""
        raise Refused(error.code, f"{error}{kept}") from None
    conclude(engine, resumed, as_json)


def _report(engine: "Engine", turn: "Turn", text: str, as_json: bool) -> None:
    if as_json:
        say_json(turn_json(engine, turn))
    else:
        say(text)
