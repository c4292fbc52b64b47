"""`wloop turn`: what agents did."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wloop.cli.draft_view import draft_json
from wloop.cli.output import (
    AsJson,
    Limit,
    dollars,
    new_app,
    open_engine,
    say,
    say_block,
    say_json,
    say_table,
    tell,
    when,
)

if TYPE_CHECKING:
    from wloop.services.engine import Engine
    from wloop.turns.history import Turn

app = new_app(help="See what agents did.")

RESULT_LINES = 8


@app.command("list")
def list_turns(
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List turns, newest first."""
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
                        t.intent,
                        t.unit,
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
    as_json: AsJson = False,
) -> None:
    """Show a turn: how it ended, its cost, its drafts and its transcript."""
    with open_engine() as engine:
        turn = engine.find_turn(which)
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
    say((f"Turn {turn.id}", "bold"), f"  {turn.intent} of {turn.unit}  ", (turn.state, "bold"))
    for name, value in {
        **{key: value for key, value in (turn.record or {}).items() if key != "state"},
        "error": turn.error,
        "started": f"{when(turn.started_at)} by {turn.origin}",
        "agent": f"{turn.agent}, {dollars(turn.usd, turn.estimated)}",
        "sandbox": turn.confinement,
        "workspace": turn.workspace_path,
        "drafts": ", ".join(f"{draft.id} ({draft.state})" for draft in drafts),
    }.items():
        if value:
            say((f"{name:11}", "dim"), str(value))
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


def turn_json(engine: "Engine", turn: "Turn") -> dict[str, Any]:
    drafts = [draft_json(engine, draft) for draft in engine.drafts.find(turn=turn.id)]
    shown = {key: value for key, value in asdict(turn).items() if key != "instructions"}
    return {**shown, "summary": turn.summary, "drafts": drafts}


def _inside_a_turn() -> None:
    """Listed for the help. The entry point hands these to the turn's client before typer loads."""
    raise typer.BadParameter("put `turn end` or `turn call` first on the command line")


app.command("end", help="Inside a turn: say how it ended.")(_inside_a_turn)
app.command("call", help="Inside a turn: use an agent tool.")(_inside_a_turn)
