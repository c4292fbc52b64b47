"""`wloop store`."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, new_app, open_engine, say, say_json
from wloop.services.actors import person, refuse_an_agent

if TYPE_CHECKING:
    from wloop.services.declared import Declared

LEAST_AGE = timedelta(days=7)
"""Caps, rates and the board's news look back no further."""
File = Annotated[Path, typer.Argument(metavar="FILE")]

app = new_app(help="Back up, restore, move or prune what wloop has stored.")


@app.command()
def backup(
    file: File,
    force: Annotated[bool, typer.Option("--force", help="Replace the file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write one consistent state of the store to a file. Daemons may go on working."""
    from wloop.store import backups

    with open_engine() as engine:
        refuse_an_agent(engine)
        rows = backups.write(engine.store, file, overwrite=force)
    if as_json:
        say_json({"id": str(file), "state": "written", "rows": rows})
    else:
        say(f"Wrote {_total(rows)} to {file}. It holds tokens, so keep it private.")


@app.command()
def restore(
    file: File,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a store that is not empty. It is kept.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the store's place. It starts paused, and sends nothing twice."""
    from wloop.services.upkeep import restoring

    done = restoring.restore(_declared(), file, person(), force=force)
    drafts, fires = done.doubts.drafts, done.doubts.fires
    if as_json:
        about = {"rows": done.rows, "drafts": drafts, "fires": fires, "tokens": done.tokens}
        about["ended_tokens"] = done.ended_tokens
        replaced = done.replaced and str(done.replaced)
        say_json({"id": str(file), "state": "restored", "replaced": replaced, **about})
        return
    say(f"Restored {_total(done.rows)} from {file}.")
    if done.replaced:
        say(f"What the store held is now in {done.replaced}.")
    if drafts or fires:
        say(f"Drafts ({len(drafts)}) and fires ({len(fires)}) that were open now wait for you.")
    if done.ended_tokens:
        say(f"Revoked or rotated since the backup, and still so: {', '.join(done.ended_tokens)}")
    if done.tokens:
        say(f"These tokens work; revoke any that should not: {', '.join(done.tokens)}")
    say("It is paused, since it does not know what was done after the backup. Next:")
    say("  wloop resume           lets turns start, but a person releases each draft and fire")
    say("  wloop resume --rules   once it has caught up, lets your rules release them again")


@app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="Of an empty PostgreSQL database.")],
    as_json: AsJson = False,
) -> None:
    """Move the store from SQLite to PostgreSQL. The old one is kept, but opens no more."""
    from wloop.services.upkeep.moving import move

    declared = _declared()
    name, rows = move(declared, url, person())
    if as_json:
        say_json({"id": name, "state": "copied", "rows": rows})
        return
    say(f"Copied {_total(rows)} to {name}, and counted them there.")
    say(f"The old store opens no more. Put this at the top of {declared.home.config}:")
    say(f'  database_url = "{name}"')
    say("with the password and options that you gave, and start the daemon.")


@app.command()
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="At least 7d.")] = "90d",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old events, transcripts, fires and directories that nothing needs."""
    from wloop.services.upkeep import pruning

    age = _age(older_than)
    with open_engine() as engine:
        refuse_an_agent(engine)
        removed = pruning.prune(engine, age, person(), dry_run=dry_run)
    if as_json:
        say_json({"id": "store", "state": "dry_run" if dry_run else "pruned", "removed": removed})
    else:
        say(f"{'Would remove' if dry_run else 'Removed'}: {pruning.told(removed)}.")


def _age(text: str) -> timedelta:
    from wloop.api.durations import parse

    try:
        if (age := parse(text)) >= LEAST_AGE:
            return age
    except ValueError:
        pass
    raise typer.BadParameter("give 7d or more, such as 30d", param_hint="--older-than")


def _declared() -> "Declared":
    """The store may be too damaged to say whether an agent is asking."""
    from wloop.services.declared import Declared
    from wloop.services.engine import Engine

    declared = Declared()
    with ExitStack() as stack:
        engine = None
        with suppress(Refused):
            engine = stack.enter_context(Engine(declared))
        if engine:
            refuse_an_agent(engine)
    return declared


def _total(rows: Mapping[str, int]) -> str:
    return f"{sum(rows.values()):,} rows"
