"""`wloop workflow`: graphs of steps, and their runs."""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.commands import workflow_gate
from wloop.cli.output import (
    AsJson,
    Latest,
    expect_quoted,
    how_many,
    new_app,
    open_engine,
    say,
    say_json,
    say_table,
    tell,
    when,
)
from wloop.cli.views.run import Full, listed_state
from wloop.lang.amounts import money
from wloop.lang.problems import LoadError
from wloop.lang.suggest import did_you_mean
from wloop.lang.text import clip
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.profile.workflows.workflow import Workflows
    from wloop.runs.orders import Audience
    from wloop.runs.reports import RunReport
    from wloop.services.engine import Engine

app = new_app(help="See your workflows, run them, and follow their runs.")

STOP_SECONDS = 10
Id = Annotated[str, typer.Argument(metavar="ID", help="A run's id, or the start of it.")]


@app.command("list")
def list_workflows(as_json: AsJson = False) -> None:
    """List the workflows: those that run when asked, and those that run on units."""
    from wloop.cli.views.workflow import show_workflows
    from wloop.services.declared import Declared

    show_workflows(Declared().workflows, as_json=as_json)


@app.command()
def show(
    which: Annotated[str, typer.Argument(metavar="NAME|ID", help="A workflow, or a run's id.")],
    full: Full = False,
    as_json: AsJson = False,
) -> None:
    """Draw a workflow's graph, or that of a run with how each step did."""
    from wloop.cli.views.workflow import design_json, show_design, show_run

    with open_engine() as engine:
        known = engine.declared.workflows
        if it := known.asked.get(which) or known.loaded.get(which):
            say_json(design_json(it)) if as_json else show_design(it, full=full)
            return
        if which in known.problems:
            raise LoadError(known.problems[which])
        try:
            report = engine.asked.report(engine.asked.find(which, "workflow").id)
        except Refused as error:
            if error.code != "not_found" or re.fullmatch("[0-9a-f]{4,}", which):
                raise
            raise _unknown(known, "workflow or run", which) from None
    say_json(asdict(report)) if as_json else show_run(report, full=full)


@app.command(context_settings={"allow_extra_args": True})
def run(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A workflow with no provider.")],
    request: Annotated[
        str, typer.Argument(metavar="REQUEST", help="What it is asked for. - reads stdin.")
    ] = "",
    repo: Annotated[
        str,
        typer.Option(
            "--repo",
            metavar="REPO",
            help="owner/name or a path. By default the workflow's, or else the current one.",
        ),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Run a workflow, and follow it to its end."""
    expect_quoted(ctx, "REQUEST")
    with open_engine() as engine:
        workflow = engine.asked.workflow(name)
        text = _from_stdin() if request == "-" else request
        repo = repo or workflow.repo or _current_repository()
        order = engine.asked.order(workflow, text, person(), repo=repo)
        if not repo:
            tell("There is no repository here, so each step starts in an empty directory.")
        _watch(engine, lambda audience: engine.asked.run(order, audience), as_json)


@app.command()
def runs(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Only this workflow's.")] = "",
    limit: Latest = None,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    with open_engine() as engine:
        found = engine.runs.find(
            kind="workflow", limit=how_many(limit, as_json), **({"name": name} if name else {})
        )
        if name and not found and name not in _names(engine.declared.workflows):
            raise _unknown(engine.declared.workflows, "workflow", name)
        reports = [engine.asked.report(each.id) for each in found]
    if as_json:
        say_json([asdict(report) for report in reports])
    elif not reports:
        tell(f"{name} has not run yet." if name else "No workflow has run yet.")
    else:
        say_table(
            ["RUN", "STARTED", "WORKFLOW", "STATE", "STEPS", "COST", "FOR"], map(_row, reports)
        )


@app.command()
def stop(id: Id, as_json: AsJson = False) -> None:
    """Stop a run, and kill its turns."""
    with open_engine() as engine:
        found = engine.asked.find(id, "workflow")
        engine.asked.stop(found.id, person(), kill=True)
        deadline = time.monotonic() + STOP_SECONDS
        while not engine.runs.get(found.id).ended_at and time.monotonic() < deadline:
            time.sleep(0.05)
        report = engine.asked.report(found.id)
    if as_json:
        say_json(asdict(report))
    elif report.ended_at:
        say(f"Run {report.id} of {report.name} is {report.state}, and spent {money(report.usd)}.")
    else:
        say(f"Run {report.id} is still stopping. To see it: wloop workflow show {report.id}")


@app.command()
def resume(id: Id, as_json: AsJson = False) -> None:
    """Go on here with a run that is blocked or has lost its process."""
    with open_engine() as engine:
        found = engine.asked.find(id, "workflow")
        _watch(engine, lambda audience: engine.asked.resume(found.id, audience), as_json)


def _watch(engine: "Engine", work: Callable[["Audience"], "RunReport"], as_json: bool) -> None:
    from wloop.cli.run_progress import GraphWatcher
    from wloop.cli.views.workflow import show_run

    with GraphWatcher(engine.asked.report) as watcher:
        report = work(watcher)
    say_json(asdict(report)) if as_json else show_run(report, brief=True)
    raise typer.Exit({"done": 0, "stopped": 130}.get(report.state, 1))


def _from_stdin() -> str:
    from wloop.runs.orders import MAX_REQUEST

    # Enough for a request that is too long to be refused, whatever its characters.
    return sys.stdin.buffer.read(4 * MAX_REQUEST + 8).decode("utf-8-sig", errors="replace")


def _current_repository() -> str:
    here = Path.cwd()
    return next((str(path) for path in (here, *here.parents) if (path / ".git").exists()), "")


def _names(known: "Workflows") -> list[str]:
    return [*known.asked, *known.loaded, *known.problems]


def _unknown(known: "Workflows", what: str, name: str) -> Refused:
    return Refused("not_found", f"there is no {what} {name}{did_you_mean(name, _names(known))}")


def _row(it: "RunReport") -> list[object]:
    done = f"{sum(step.state == 'done' for step in it.steps)}/{len(it.steps)}"
    state = listed_state(it)
    about = it.unit or clip(it.request, 40)
    return [it.id, when(it.started_at), it.name, state, done, money(it.usd), about]


app.command()(workflow_gate.url)
app.command()(workflow_gate.gate)
