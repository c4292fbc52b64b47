"""`wloop machine list | give-up`."""

from dataclasses import asdict
from typing import Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, confirm, new_app, open_engine, say, say_json, say_table, tell
from wloop.services.actors import person, refuse_an_agent

app = new_app(help="List the machines of a team, and give up one that is gone.")


@app.command("list")
def list_machines(as_json: AsJson = False) -> None:
    """List the machines that share the store, and what only they have."""
    from wloop.services.giving_up import machines

    with open_engine() as engine:
        found = machines(engine)
    if as_json:
        say_json([asdict(it) for it in found])
        return
    say_table(
        ["MACHINE", "NAME", "STATE", "WORKSPACES", "WITH WORK", "SESSIONS", "DRAFTS", "RUNS"],
        [
            (
                it.id,
                f"{it.name} (this)" if it.this else it.name,
                it.state,
                *map(len, (it.workspaces, it.with_work, it.sessions, it.drafts, it.runs)),
            )
            for it in found
        ],
    )


@app.command("give-up")
def give_up(
    which: Annotated[str, typer.Argument(metavar="MACHINE", help="Its id or its name.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop waiting for a machine that is gone. No file of it is deleted."""
    from wloop.services import giving_up

    with open_engine() as engine:
        refuse_an_agent(engine)
        machine = giving_up.find_gone(engine, which)
        losses = {
            "Workspaces whose work stays behind": machine.with_work,
            "Sessions to close": [session[:8] for session in machine.sessions],
            "Drafts to discard, with those that follow them": machine.drafts,
            "Runs to stop": machine.runs,
        }
        for what, names in losses.items():
            if names:
                tell(f"{what}: {', '.join(names)}")
        if not (yes or confirm(f"Give up {machine.name} ({machine.id})?")):
            raise Refused("declined", f"{machine.id} was not given up")
        giving_up.give_up(engine, machine, person())
    if as_json:
        say_json(asdict(machine) | {"state": "given_up"})
    else:
        say(f"Gave up {machine.name} ({machine.id}). What waited for it goes on elsewhere.")
