"""`wloop turn`: what agents did, and what they wait for."""

from typing import Annotated

import typer

from wloop.cli.commands import turn_replying
from wloop.cli.output import (
    AsJson,
    Limit,
    dollars,
    new_app,
    open_engine,
    say,
    say_block,
    say_fields,
    say_json,
    say_table,
    tell,
    when,
)
from wloop.cli.views.gate import show_gate
from wloop.cli.views.turn import show_question, turn_json

app = new_app(help="See what agents did, and answer them.")

RESULT_LINES = 8


@app.command("list")
def list_turns(
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List turns, newest first."""
    from wloop.services.origins import work_of

    with open_engine() as engine:
        turns = engine.turns.latest(limit)
        if as_json:
            say_json([turn_json(engine, turn) for turn in turns])
        elif not turns:
            tell("No turn has run yet.")
        else:
            say_table(
                ["TURN", "STARTED", "STATE", "INTENT", "UNIT", "COST", "SUMMARY"],
                [
                    (
                        t.id,
                        when(t.started_at),
                        t.state,
                        *work_of(engine, t),
                        dollars(t.usd, t.estimated),
                        t.summary,
                    )
                    for t in turns
                ],
            )


@app.command()
def show(
    which: Annotated[
        str,
        typer.Argument(
            metavar="TURN",
            help="A turn's id, or a unit for its latest turn. By default, the latest.",
        ),
    ] = "",
    full: Annotated[
        bool, typer.Option("--full", help="Add the instructions and all tool output.")
    ] = False,
    follow: Annotated[bool, typer.Option("--follow", help="First watch it to its end.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a turn: how it ended, its cost, its drafts and its transcript."""
    from wloop.services import gate_words
    from wloop.services.origins import work_of

    with open_engine() as engine:
        turn = engine.find.turn(which)
        if follow:
            from wloop.cli.progress import TerminalProgress
            from wloop.turns import joining

            with TerminalProgress() as progress:
                turn = joining.follow(turn, engine.turns, progress)
        transcript = engine.turns.transcript(turn)
        if as_json:
            entries = [entry._asdict() for entry in transcript]
            say_json(
                {
                    **turn_json(engine, turn),
                    "instructions": turn.instructions,
                    "transcript": entries,
                }
            )
            return
        drafts = engine.drafts.find(turn=turn.id)
        question = engine.answers.question(turn)
        words = gate_words.of_turn(engine, turn.id)
        doing, on = work_of(engine, turn)
    record = {k: v for k, v in (turn.record or {}).items() if k not in ("state", "question")}
    say((f"Turn {turn.id}", "bold"), f"  {doing} of {on}  ", (turn.state, "bold"))
    fields = {
        **record,
        "answer": turn.answer and turn.answer["text"],
        "resumes": turn.resumes,
        "error": turn.error,
        "started": f"{when(turn.started_at)} by {turn.origin}",
        "agent": f"{turn.agent}, {dollars(turn.usd, turn.estimated)}",
        "session": turn.session_name,
        "sandbox": turn.confinement,
        "workspace": turn.workspace_path,
        "result": turn.result,
        "drafts": ", ".join(f"{draft.id} ({draft.state})" for draft in drafts),
    }
    say_fields(fields)
    show_gate(words)
    if question:
        show_question(question)
    say()
    if full:
        say_block(turn.instructions, "prompt │ ")
    for entry in transcript:
        lines = entry.text.rstrip().split("\n")
        if not full and entry.kind == "result" and len(lines) > RESULT_LINES:
            lines[RESULT_LINES:] = [f"… {len(lines) - RESULT_LINES} more lines"]
        say_block(
            "\n".join(lines), f"{entry.kind:>6} │ ", style="red" if entry.kind == "error" else ""
        )


def _inside_a_turn() -> None:
    """Listed for the help. The entry point hands these to the turn's client before typer loads."""
    raise typer.BadParameter("put `turn end` or `turn call` first on the command line")


app.command()(turn_replying.answer)
app.command("continue")(turn_replying.go_on)
app.command()(turn_replying.dismiss)
app.command()(turn_replying.stop)
app.command("end", help="Inside a turn: say how it ended.")(_inside_a_turn)
app.command("call", help="Inside a turn: use an agent tool.")(_inside_a_turn)
