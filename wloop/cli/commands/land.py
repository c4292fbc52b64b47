"""`wloop land`: merge what an agent did into your own checkout."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from wloop.cli.output import (
    AsJson,
    confirm,
    open_engine,
    say,
    say_json,
    tell,
)
from wloop.services.actors import person

STYLES = {"+": "green", "-": "red", "@": "cyan"}


def land(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="A turn, unit, workspace, loop, run or RUN/STEP.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    repo: Annotated[
        str, typer.Option(metavar="PATH", help="The checkout, if not the one the work came from.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what an agent changed, and merge it into your checkout."""
    from wloop.services import landing

    asking = sys.stdin.isatty() and not yes

    def agree(offer: landing.Offer) -> bool:
        if asking or not as_json:
            for line in offer.diff.rstrip("\n").split("\n"):
                say((line.removesuffix("\r"), STYLES.get(line[:1], "")), err=as_json)
        for note in offer.notes:
            tell(note)
        return not asking or confirm(f"Merge this into {offer.place}?")

    with open_engine() as engine:
        done = landing.land(engine, id, repo, person(), agree)
    where = f"{done.branch or 'the detached HEAD'} of {done.repo}"
    if as_json:
        say_json(asdict(done))
    elif done.state == "landed":
        say(f"Landed {done.id} on {where}, which is now at {done.commit[:10]}.")
    elif done.state == "already_landed":
        say(f"{done.id} is already on {where}.")
    else:
        tell("Nothing was landed.")
    if done.state == "declined":
        raise typer.Exit(1)
