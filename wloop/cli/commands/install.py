"""`wloop install | uninstall`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.output import AsJson, say, say_json, say_table

if TYPE_CHECKING:
    from wloop.profile.rewriting import Change
    from wloop.services.own.installing import Step

Agents = Annotated[
    list[str] | None,
    typer.Option("--agent", metavar="NAME", help="Only this agent. It can be given again."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; write nothing.")]
UNCONFINED = (
    "A session of your own runs with your own credentials and in no sandbox of wloop's, so wloop "
    "cannot stop it from publishing."
)
TRUST = "Codex skips hooks until you trust them: start it, and review them with /hooks."


def install(agents: Agents = None, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Add wloop's hooks, tools and skills to your own Claude Code and Codex."""
    from wloop.services.declared import Declared
    from wloop.services.own import installing
    from wloop.services.own.callers import command_line

    declared = Declared()
    steps = installing.install(declared, agents or (), dry_run=dry_run)
    _report(steps, "written", dry_run, as_json)
    notes = [f"Each of them runs: {command_line(declared.home)}", UNCONFINED]
    notes += [TRUST] if any(step.home.driver == "codex" for step in steps) else []
    for note in notes:
        say(note, err=as_json)


def uninstall(agents: Agents = None, dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Remove what `wloop install` added."""
    from wloop.services.declared import Declared
    from wloop.services.own import installing

    steps = installing.uninstall(Declared(), agents or (), dry_run=dry_run)
    _report(
        [it for it in steps if it.change.after != it.change.before], "removed", dry_run, as_json
    )


def _report(steps: Sequence["Step"], edited: str, dry_run: bool, as_json: bool) -> None:
    """It shows none of a file's text, which may hold the person's keys."""
    rows = [
        {
            "agent": step.home.agent,
            "what": step.change.what,
            "state": _state(step.change, edited),
            "id": str(step.change.path),
        }
        for step in steps
    ]
    if as_json:
        say_json([row | {"dry_run": dry_run} for row in rows])
    elif not rows:
        say("There is nothing to remove.")
    else:
        header = ["AGENT", "WHAT", "WOULD BE" if dry_run else "STATE", "FILE"]
        say_table(header, [list(row.values()) for row in rows])
        if dry_run:
            say("This was a dry run: nothing was written.")


def _state(change: "Change", edited: str) -> str:
    if change.after == change.before:
        return "unchanged"
    return "removed" if change.after is None else edited
