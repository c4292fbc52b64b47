"""`wloop track`, `untrack`, `mute`, `unmute` and `take-over`."""

from dataclasses import asdict
from typing import Annotated

import typer

from wloop.cli.output import AsJson, Target, open_engine, say, say_json
from wloop.services.actors import person


def track(target: Target, as_json: AsJson = False) -> None:
    """Put a unit on the board, and keep it synced."""
    _change(target, "tracked", as_json)


def untrack(target: Target, as_json: AsJson = False) -> None:
    """Take a unit off the board. No sync brings it back."""
    _change(target, "untracked", as_json)


def mute(target: Target, as_json: AsJson = False) -> None:
    """Keep a unit synced, but out of sight."""
    _change(target, "muted", as_json)


def unmute(target: Target, as_json: AsJson = False) -> None:
    """Show a muted unit again."""
    _change(target, "unmuted", as_json)


def take_over(
    target: Target,
    undo: Annotated[bool, typer.Option("--undo", help="Give it back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Treat someone else's unit as your own, and track it."""
    _change(target, "released" if undo else "adopted", as_json)


def _change(target: str, what: str, as_json: bool) -> None:
    from wloop.services.tracking import SAID, change

    with open_engine() as engine:
        unit = engine.find.unit(target)
        change(engine, unit, what, person())
        tracking = engine.inventory.tracking(unit)
    if as_json:
        say_json({"id": str(unit), "state": what, **asdict(tracking)})
    else:
        say(f"{unit.key} {SAID[what]}.")
