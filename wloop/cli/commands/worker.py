"""`wloop worker`."""

import os
from typing import Annotated

import typer

from wloop.cli.output import AsJson, new_app, open_engine, say, say_json, say_table

app = new_app()


@app.callback(invoke_without_command=True, no_args_is_help=False)
def worker(
    ctx: typer.Context,
    parallel: Annotated[
        int | None,
        typer.Option(min=1, max=64, help="How many agents run here at once. Else turns.parallel."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each event as JSON.")] = False,
) -> None:
    """Take a share of a team's jobs on this machine. It needs database_url."""
    if ctx.invoked_subcommand is None:
        from wloop.cli.daemon_log import daemon_log
        from wloop.server import opening

        with daemon_log(as_json) as show:
            opening.work(parallel, show, os._exit)


@app.command("list")
def list_workers(as_json: AsJson = False) -> None:
    """Show the team's workers, and the jobs that wait for one."""
    from wloop.services import daemon, roll

    with open_engine() as engine:
        daemon.expect_team(engine.store.url)
        found, problems = roll.call(engine.store), roll.problems(engine.store)
    if as_json:
        say_json(found)
        return
    if not found:
        say("No worker is running; run: wloop worker")
        return
    columns = ["machine", "name", "state", "parallel", "running", "waiting", "profile"]
    say_table([it.upper() for it in columns], [[row[it] for it in columns] for row in found])
    for problem in problems:
        say((problem, "yellow"))
