"""`wloop event`."""

import sys
from typing import Annotated

import typer

from wloop.cli.output import AsJson, new_app, open_engine, say, say_json
from wloop.cli.views.watch import attend, report, summary
from wloop.services.actors import person

app = new_app(help="Feed in the events that watches wait for.")
Type = Annotated[str, typer.Argument(metavar="TYPE", help="One of `wloop watch types`.")]


@app.command()
def emit(
    type: Type,
    data: Annotated[str, typer.Option(metavar="JSON", help="An object, or - for stdin.")] = "{}",
    key: Annotated[str, typer.Option(help="A second event with this key is ignored.")] = "",
    as_json: AsJson = False,
) -> None:
    """Store an event, and trigger the watches that it matches."""
    from wloop.services import daemon
    from wloop.watches.inputs import MAX_DATA, read_object

    values = read_object(sys.stdin.buffer.read(MAX_DATA + 1) if data == "-" else data, "--data")
    with open_engine() as engine:
        event = engine.watching.matcher.emit(type, values, person(), key)
        triggered = event.triggered
        if event.type == "custom" and not daemon.alive(engine.store):
            from wloop.cli.progress import TerminalProgress

            with TerminalProgress() as progress:
                triggered = triggered + engine.watching.judge_all(progress)
        state = "duplicate" if event.duplicate else "stored"
        if as_json:
            told = {"id": event.id, "state": state, "type": event.type}
            say_json(told | {"triggered": [report(watch) for watch in triggered]})
        elif triggered:
            for watch in triggered:
                say("Triggered ", (watch.id, "bold"), f": {summary(watch)}")
        elif event.duplicate:
            say("An event with this key is stored already.")
        elif event.type == "custom" and engine.watching.is_judging():
            say("Stored. Custom watches are yet to be judged against it.")
        else:
            say("Stored. It triggered no watch.")
        attend(engine, triggered)


@app.command()
def url(
    type: Type,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the token.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the URL that takes events of a type, with its token."""
    with open_engine() as engine:
        found = engine.watching.url(type, person(), rotate=rotate)
    if as_json:
        say_json({"type": type, "url": found})
    else:
        print(found)
