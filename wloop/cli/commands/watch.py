"""`wloop watch`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.output import AsJson, new_app, open_engine, option, say, say_json, say_table, tell
from wloop.cli.views.watch import attend, report, show_one, summary, tell_of_syncs

if TYPE_CHECKING:
    from wloop.watches.watch import Watch

app = new_app(help="Wait for something to happen, and be told when it does.")
ME = "me"
Id = Annotated[str, typer.Argument(metavar="ID", help="A watch's id, or how it starts.")]


@app.command()
def add(
    type: Annotated[str, typer.Argument(metavar="TYPE", help="One of `wloop watch types`.")],
    description: Annotated[str, typer.Argument(help="What it waits for, in words.")],
    data: Annotated[str, option("JSON", "Conditions: key, key_contains, min_key, max_key.")] = "",
    when: Annotated[str, option("CEL", "A predicate over the event, or the unit's facts.")] = "",
    unit: Annotated[str, typer.Option("--unit", metavar="UNIT", help="Watch its facts.")] = "",
    notify: Annotated[str, option("NAME", "The persona to wake, or me.")] = ME,
    action: Annotated[str, option("KIND", "notify wakes it; agent_task waits.")] = "notify",
    message: Annotated[str, option("TEMPLATE", "What it says, with {{key}} filled in.")] = "",
    expires: Annotated[str, option("WHEN", "Such as 7d, or an ISO time. By default never.")] = "",
    as_json: AsJson = False,
) -> None:
    """Add a watch."""
    from wloop.watches.inputs import read_object
    from wloop.watches.watch import ANY_EVENT

    conditions = read_object(data or "{}", "--data")
    with open_engine() as engine:
        watch = engine.watching.add_mine(
            type,
            description,
            notify=notify,
            conditions=conditions,
            when=when,
            unit=unit,
            action=action,
            template=message,
            expires=expires,
        )
        if watch.extra.get(ANY_EVENT) and not as_json:
            tell(f"With no --data or --when, any {watch.type} event triggers it.")
        for caveat in engine.watching.caveats(watch):
            tell(caveat)
        if watch.unit and watch.state == "pending" and not as_json:
            tell_of_syncs(engine)
        _say(watch, as_json)
        attend(engine, [watch])


@app.command("list")
def list_(
    everything: Annotated[bool, typer.Option("--all", help="Those that have ended too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the watches that are pending or triggered."""
    with open_engine() as engine:
        found = (engine.watches.find() if everything else engine.watches.open())[::-1]
    if as_json:
        say_json([report(watch) for watch in found])
    elif found:
        rows = [(it.id, it.state, it.type, it.notify, summary(it)) for it in found]
        say_table(("ID", "STATE", "TYPE", "NOTIFY", "WHAT"), rows)
    else:
        say("There are no watches." if everything else "No watch is open.")


@app.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show a watch, and what triggered it."""
    with open_engine() as engine:
        watch = engine.watches.get(id)
        if as_json:
            say_json(report(watch))
        else:
            show_one(watch, engine.watching.caveats(watch))


@app.command()
def trigger(
    id: Id,
    words: Annotated[str, typer.Argument(metavar="[MESSAGE]", help="As --message.")] = "",
    message: Annotated[str, option("TEXT", "What you saw. By default, its description.")] = "",
    data: Annotated[str, option("JSON", "Values for its {{key}} places.")] = "",
    as_json: AsJson = False,
) -> None:
    """Say that what a watch waits for has happened."""
    from wloop.watches.inputs import read_object

    values = read_object(data or "{}", "--data")
    with open_engine() as engine:
        said = message or words or engine.watches.get(id).description
        _say(watch := engine.watches.trigger(id, ME, said, values), as_json)
        attend(engine, [watch])


@app.command()
def complete(id: Id, as_json: AsJson = False) -> None:
    """Close a triggered watch that has been dealt with."""
    with open_engine() as engine:
        _say(engine.watches.complete(id, ME), as_json)


@app.command()
def cancel(id: Id, as_json: AsJson = False) -> None:
    """Close a watch that is no longer wanted."""
    with open_engine() as engine:
        _say(engine.watches.cancel(id, ME), as_json)


@app.command("import")
def import_(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where pending.json is.")],
    as_json: AsJson = False,
) -> None:
    """Import the intents and the activity of the intent-context plugin."""
    from wloop.watches.importing import import_directory

    with open_engine() as engine:
        done = import_directory(engine.watches, directory, ME)
    if as_json:
        say_json(asdict(done))
        return
    for note in done.notes:
        say(note)
    here = f" Already here: {done.skipped}." if done.skipped else ""
    say(f"Watches imported: {done.imported}. Lines of activity: {done.activity}.{here}")


@app.command()
def types(as_json: AsJson = False) -> None:
    """List the trigger types."""
    from wloop.profile.trigger_types import trigger_types
    from wloop.services.declared import Declared

    declared = Declared()
    found = trigger_types(declared.config, declared.registry)
    if as_json:
        say_json([{"id": name, "description": text} for name, text in found.items()])
    else:
        say_table(("TYPE", "DESCRIPTION"), found.items())


def _say(watch: "Watch", as_json: bool) -> None:
    if as_json:
        say_json(report(watch))
    else:
        say("Watch ", (watch.id, "bold"), f" is {watch.state}: {summary(watch)}")
