"""`wloop profile check`, once or after every edit."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.output import say, say_json, say_table, tell, when
from wloop.profile.home import Home

if TYPE_CHECKING:
    from wloop.lang.problems import Problem

States = dict[str, dict[str, str]]


def check(
    directory: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A profile to check in place of yours."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Check again after each edit, until Ctrl-C.")
    ] = False,
    as_json: Annotated[
        bool,
        typer.Option("--json", help="Print the problems as JSON; with --watch, a line each time."),
    ] = False,
) -> None:
    """Check the profile and config.toml, and print all problems."""
    from wloop.api import Refused

    home = Home.find()
    if directory:
        if not directory.is_dir():
            raise Refused("no_profile", f"{directory} is not a directory")
        home = replace(home, profile=directory.resolve())
    raise typer.Exit(bool(_watch(home, as_json) if watch else _once(home, as_json)))


def _once(home: Home, as_json: bool) -> list["Problem"]:
    states, problems = _examine(home)
    if as_json:
        say_json([asdict(problem) for problem in problems])
    else:
        _print(states, problems)
    return problems


def _watch(home: Home, as_json: bool) -> list["Problem"] | None:
    import watchfiles

    home.profile.mkdir(parents=True, exist_ok=True)
    problems = None
    with suppress(KeyboardInterrupt):
        # The first check waits for a timeout, by when the watch is set and no edit can be missed.
        for changes in watchfiles.watch(home.profile, rust_timeout=200, yield_on_timeout=True):
            if changes or problems is None:
                states, problems = _examine(home)
                if as_json:
                    print(json.dumps([asdict(problem) for problem in problems]), flush=True)
                else:
                    _print(states, problems)
                tell(f"Checked at {when(datetime.now().astimezone())}. Watching {home.profile}")
    return problems


def _examine(home: Home) -> tuple[States, list["Problem"]]:
    from wloop.services import checkup
    from wloop.services.declared import Declared

    declared = Declared(home, thorough=True)
    states = {
        "INTENT": checkup.standings(declared),
        "WORKFLOW": checkup.workflow_standings(declared),
        "AUTOMATION": checkup.automation_standings(declared),
        "PERSONA": checkup.persona_standings(declared),
    }
    for warning in checkup.warnings(declared):
        say((f"warning: {warning}", "yellow"), err=True)
    return states, checkup.all_problems(declared)


def _print(states: States, problems: list["Problem"]) -> None:
    for heading, rows in states.items():
        if rows:
            say_table([heading, "STATE"], rows.items())
            say()
    for problem in problems:
        say((str(problem), "red"))
    if not problems:
        say(("No problems.", "green"))
