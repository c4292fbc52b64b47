"""`wloop loop`: an agent works in rounds until a goal is verified."""

from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wloop.api import Refused
from wloop.cli.output import (
    AsJson,
    Latest,
    expect_quoted,
    how_many,
    new_app,
    open_engine,
    option,
    say,
    say_json,
    say_table,
    tell,
    when,
)
from wloop.cli.views.loop import loop_json, show_end, show_loop
from wloop.cli.views.run import Full, listed_state
from wloop.lang.amounts import money
from wloop.lang.text import one_line
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.profile.workflows.tasks import Task
    from wloop.runs.orders import Audience
    from wloop.runs.reports import RunReport
    from wloop.services.engine import Engine

app = new_app(help="Have an agent work in rounds until a goal is verified.")

EXITS = {"done": 0, "overspent": 3, "exhausted": 4, "stalled": 5, "impossible": 6, "stopped": 130}
Id = Annotated[str, typer.Argument(metavar="ID", help="A loop's id, or the start of it.")]


def _dollars(usd: float | None) -> float | None:
    if usd is not None and not 0 < usd < inf:
        raise typer.BadParameter("it must be more than 0")
    return usd


@app.command(
    epilog="Exit status: 0 done, 1 error, 3 overspent, 4 exhausted, 5 stalled, 6 impossible, "
    "130 stopped.",
    context_settings={"allow_extra_args": True},
)
def run(
    ctx: typer.Context,
    goal: Annotated[
        str | None, typer.Argument(metavar="GOAL", help="What must be true at the end.")
    ] = None,
    config: Annotated[
        Path | None, option("FILE", "A loop.toml or loop.py. Flags win over it.")
    ] = None,
    execute: Annotated[
        str | None, option("PROMPT", "What to do each round. By default, the goal.")
    ] = None,
    verify: Annotated[
        str | None, option("PROMPT", "What a judge must find. With no --check, the goal.")
    ] = None,
    check: Annotated[
        list[str] | None, option("COMMAND", "A command that must exit 0. May be repeated.")
    ] = None,
    protect: Annotated[
        list[str] | None, option("GLOB", "Files that a round may not touch. May be repeated.")
    ] = None,
    context: Annotated[
        str | None, option("fresh|continue", "Each round's session. By default, fresh.")
    ] = None,
    max_rounds: Annotated[int | None, option("N", "The most rounds. By default, 8.")] = None,
    max_usd: Annotated[float | None, option("USD", "The most to spend. By default, 5.")] = None,
    stall: Annotated[
        int | None, option("N", "End after N rounds with no progress. By default, 3; 0 is never.")
    ] = None,
    timeout: Annotated[
        str | None, option("DURATION", "For each turn and each check, such as 30m.")
    ] = None,
    agent: Annotated[str | None, option("NAME", "The agent that works.")] = None,
    model: Annotated[str | None, option("NAME", "The model that it uses.")] = None,
    repo: Annotated[
        str | None,
        typer.Option(
            "--repo", metavar="REPO", help="owner/name or a path. By default, the current one."
        ),
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Work in the directory itself, not in a clone.")
    ] = False,
    session: Annotated[str | None, option("ID", "Go on in this conversation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Work on a goal until its checks pass or a judge agrees."""
    from wloop.services import loops

    expect_quoted(ctx, "GOAL")
    flags = _given(
        goal=goal,
        execute=execute,
        verify=verify,
        check=check or None,
        protect=protect or None,
        context=context,
        max_rounds=max_rounds,
        max_usd=max_usd,
        stall=stall,
        timeout=timeout,
        agent=agent,
        model=model,
        repo=repo,
        in_place=in_place or None,
        session=session,
    )
    try:
        order, functions = loops.define(config, flags, person())
    except Refused as error:
        if error.code == "usage":
            ctx.fail("\n".join(map(one_line, error.message.split("\n"))))
        raise
    if order.repo == "." and not order.in_place:
        _expect_repository()
    with open_engine() as engine:
        _watch(engine, lambda audience: engine.asked.run(order, audience, functions), as_json)


@app.command("list")
def list_loops(limit: Latest = None, as_json: AsJson = False) -> None:
    """List loops, newest first."""
    with open_engine() as engine:
        found = [
            engine.asked.report(it.id)
            for it in engine.runs.find(kind="loop", limit=how_many(limit, as_json))
        ]
    if as_json:
        say_json([loop_json(report) for report in found])
    elif not found:
        tell("No loop has run yet. To start one: wloop loop run GOAL --check COMMAND")
    else:
        say_table(["LOOP", "STARTED", "STATE", "ROUNDS", "COST", "GOAL"], map(_row, found))


@app.command()
def show(id: Id, full: Full = False, as_json: AsJson = False) -> None:
    """Show how a loop ended, and why each round did."""
    with open_engine() as engine:
        report = engine.asked.report(engine.asked.find(id, "loop").id)
        task = _task(engine, report)
    say_json(loop_json(report)) if as_json else show_loop(report, task, full=full)


@app.command()
def stop(id: Id, as_json: AsJson = False) -> None:
    """Stop a loop once its running turn has finished."""
    with open_engine() as engine:
        found = engine.asked.find(id, "loop")
        engine.asked.stop(found.id, person())
        report = engine.asked.report(found.id)
        live = [turn for turn in engine.turns.latest(1, run=found.id) if turn.state == "started"]
    if as_json:
        say_json(loop_json(report))
    elif report.state != "running":
        say(f"Loop {report.id} is {report.state}. To go on: wloop loop resume {report.id}")
    elif live:
        say(f"Loop {report.id} stops once its running turn has finished.")
        say(f"To kill that turn now: wloop turn stop {live[0].id}")
    else:
        say(f"Loop {report.id} stops before its next turn.")


@app.command()
def resume(
    id: Id,
    max_rounds: Annotated[
        int | None, option("N", "The most rounds, with those so far.", min=1)
    ] = None,
    max_usd: Annotated[
        float | None, option("USD", "The most to spend, with what is spent.", callback=_dollars)
    ] = None,
    stall: Annotated[
        int | None, option("N", "End after N rounds with no progress; 0 is never.", min=0)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a loop that was interrupted or fell short."""
    from wloop.services import loops

    caps = _given(max_rounds=max_rounds, max_usd=max_usd, stall=stall)
    with open_engine() as engine:
        found = engine.asked.find(id, "loop")
        functions = loops.functions_of(found)
        _watch(engine, lambda to: engine.asked.resume(found.id, to, functions, **caps), as_json)


def _watch(engine: "Engine", work: Callable[["Audience"], "RunReport"], as_json: bool) -> None:
    from wloop.cli.run_progress import Watcher

    with Watcher(engine.asked.report) as watcher:
        report = work(watcher)
    say_json(loop_json(report)) if as_json else show_end(report, _task(engine, report))
    raise typer.Exit(EXITS.get(report.state, 1))


def _expect_repository() -> None:
    from wloop.workspaces import local

    try:
        top = local.top(".")
    except Refused as error:
        if error.code != "no_repository":
            raise
        ways = "name one with --repo, or work in this directory with --in-place"
        raise Refused(error.code, f"{error.message}; {ways}") from None
    if top != Path.cwd().resolve():
        tell(f"Note: the agent and the checks start at the top of a clone of {one_line(top)}.")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _task(engine: "Engine", report: "RunReport") -> "Task":
    task = engine.runs.get(report.id).graph.steps[0].task
    assert task
    return task


def _row(it: "RunReport") -> list[object]:
    state = listed_state(it)
    return [it.id, when(it.started_at), state, len(it.steps[0].rounds), money(it.usd), it.name]
