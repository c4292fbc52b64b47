"""Decides on a held fire, follows a fire to its end, and says what came of it."""

import typer

from wloop.api import Refused
from wloop.automations.fires import Fire
from wloop.cli.output import ask, confirm, interactive, say, say_json, tell
from wloop.cli.progress import TerminalProgress
from wloop.cli.run_progress import GraphWatcher
from wloop.cli.views.fire import countdown, fire_json, outbox_json, show_fire
from wloop.lang.text import clip
from wloop.services import daemon
from wloop.services.actors import person
from wloop.services.engine import Engine
from wloop.turns import joining

POLL_SECONDS = 0.1
STYLES = {"completed": "green", "skipped": "", "held": "yellow", "queued": "yellow"}
"""The states that are no failure."""


def approve(engine: Engine, fire: Fire, *, yes: bool, digest: str, as_json: bool) -> None:
    if digest and digest != fire.digest:
        raise Refused("changed", f"fire {fire.id} does not have that digest; look again")
    if fire.state == "held" and not yes:
        show_fire(engine, fire, err=as_json)
        if not confirm("Run it?"):
            raise Refused("not_approved", f"fire {fire.id} was not approved, and stays held")
    fire = engine.firing.holds.approve(engine.firing.fires.get(fire.id), person())
    if not daemon.alive(engine.store):
        fire = attend(engine, fire)
    conclude(engine, fire, as_json)


def discard(engine: Engine, fire: Fire, reason: str, as_json: bool) -> None:
    if fire.state in ("held", "queued") and not reason and interactive():
        reason = ask("Why? (optional)")
    fire = engine.firing.holds.discard(engine.firing.fires.get(fire.id), person(), reason)
    say_json(outbox_json(engine, fire)) if as_json else say(f"Discarded fire {fire.id}.")


def attend(engine: Engine, fire: Fire) -> Fire:
    """Work on it here or, if the daemon has got to it first, watch that."""
    progress, watcher = TerminalProgress(), GraphWatcher(engine.asked.report)
    with watcher if fire.plan.workflow else progress:
        fire, followed = engine.firing.attend(fire, progress, watcher), False
        while daemon.alive(engine.store) and engine.firing.is_under_way(fire):
            if fire.turn and not followed:
                followed = bool(joining.follow(engine.turns.get(fire.turn), engine.turns, progress))
            engine.store.clock.sleep(POLL_SECONDS)
            fire = engine.firing.fires.get(fire.id)
    return fire


def conclude(engine: Engine, fire: Fire, as_json: bool) -> None:
    if as_json:
        say_json(fire_json(engine, fire))
    else:
        said = f"Fire {fire.id} of {fire.automation}: {fire.state}"
        detail = f": {clip(fire.detail, 600)}" if fire.detail else "."
        say((said, STYLES.get(fire.state, "red")), detail)
    if hint := _hint(engine, fire):
        tell(hint)
    raise typer.Exit(fire.state not in STYLES)


def _hint(engine: Engine, fire: Fire) -> str:
    if fire.state == "held":
        return f"{countdown(engine, fire)} To run it now: wloop outbox approve {fire.id}"
    if fire.state == "queued":
        if daemon.alive(engine.store):
            return f"The daemon runs it. To see how it went: wloop automation show {fire.id}"
        return "No daemon is running, so it waits; run: wloop serve"
    if fire.run:
        return f"To see its steps: wloop workflow show {fire.run}"
    if fire.turn and engine.turns.get(fire.turn).result:
        return f"It has made changes. To merge them: wloop land {fire.turn}"
    return f"To see what it did: wloop turn show {fire.turn}" if fire.turn else ""
