"""`wloop automation`: work that starts by itself, and its fires."""

import re
import sys
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from typing import Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, Latest, how_many, new_app, open_engine, say, say_json, tell
from wloop.lang.text import visible
from wloop.services.actors import person, refuse_an_agent

app = new_app(help="See your automations, fire them, and look at their fires.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="An automation.")]
OnlyOf = Annotated[str, typer.Argument(metavar="NAME", help="Only this automation's.")]


@app.command("list")
def list_automations(as_json: AsJson = False) -> None:
    """List the automations, with their next times and last outcomes."""
    from wloop.cli.views.automation import show_automations

    with open_engine() as engine:
        show_automations(engine, as_json=as_json)


@app.command()
def show(
    which: Annotated[str, typer.Argument(metavar="NAME|ID", help="An automation, or a fire's id.")],
    as_json: AsJson = False,
) -> None:
    """Show an automation, or one fire with its prompt and payload."""
    from wloop.cli.views.automation import show_automation
    from wloop.cli.views.fire import fire_json, show_fire

    with open_engine() as engine:
        try:
            automation = engine.firing.automation(which)
        except Refused as error:
            if error.code != "no_automation" or not re.fullmatch("[0-9a-f]{4,}", which):
                raise
            found = engine.firing.fires.get(which)
            say_json(fire_json(engine, found)) if as_json else show_fire(engine, found)
        else:
            show_automation(engine, automation, as_json=as_json)


@app.command()
def fire(
    name: Name,
    payload: Annotated[
        str, typer.Option(metavar="TEXT", help="What the trigger carries. - reads stdin.")
    ] = "",
    now: Annotated[bool, typer.Option("--now", help="Do not hold it. The guard runs.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fire an automation as its trigger would, and follow the fire."""
    from wloop.automations.intake import MAX_PAYLOAD
    from wloop.cli import firing

    if payload == "-":
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 4).decode("utf-8-sig", errors="replace")
    with open_engine() as engine:
        if now:
            refuse_an_agent(engine)
        made = engine.firing.by_hand(name, payload, person() if now else None)
        firing.conclude(engine, firing.attend(engine, made), as_json)


@app.command()
def again(
    id: Annotated[str, typer.Argument(metavar="ID", help="A fire's id, or the start of it.")],
    as_json: AsJson = False,
) -> None:
    """Replay a fire that did not complete, with no guard and no hold."""
    from wloop.cli import firing

    with open_engine() as engine:
        refuse_an_agent(engine)
        made = engine.firing.again(engine.firing.fires.get(visible(id)), person())
        firing.conclude(engine, firing.attend(engine, made), as_json)


@app.command()
def discard(name: Name, as_json: AsJson = False) -> None:
    """Skip all of an automation's fires that are held or queued."""

    with open_engine() as engine:
        refuse_an_agent(engine)
        ids = engine.firing.holds.discard_all(name, person())
        if not ids:
            engine.firing.automation(name)
    if as_json:
        say_json([{"id": each, "state": "skipped"} for each in ids])
    else:
        say(f"Skipped {len(ids):,} of {name}'s fires. `wloop automation again ID` replays one.")


@app.command()
def runs(name: OnlyOf = "", limit: Latest = None, as_json: AsJson = False) -> None:
    """List fires, newest first."""
    from wloop.cli.views.fire import fire_json, show_fires

    with open_engine() as engine:
        fires, which = engine.firing.fires, {"automation": name} if name else {}
        if not re.fullmatch(r"[@\w-]*", name) or not (
            found := fires.find(limit=how_many(limit, as_json), **which)
        ):
            found = []
            if name and name not in engine.declared.automations.problems:
                engine.firing.automation(name)
        older = fires.count(**which) - len(found) if found else 0
        if as_json:
            say_json([fire_json(engine, each) for each in found])
        elif found:
            show_fires(found)
        else:
            tell(f"{name} has not fired yet." if name else "No automation has fired yet.")
    if older > 0:
        tell(f"There are {older:,} older ones; --limit shows more.")


@app.command("next")
def next_times(
    name: Name,
    after: Annotated[
        str,
        typer.Option(metavar="TIME", help="ISO 8601; with no offset, in the schedule's zone."),
    ] = "",
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Print the next times of a schedule."""
    from zoneinfo import ZoneInfo

    from wloop.jobs.cron import times
    from wloop.profile.automations.automation import Schedule

    given = _time(after) if after else None
    with open_engine() as engine:
        automation, start = engine.firing.automation(name), given or engine.store.clock.now()
    if not isinstance(schedule := automation.trigger, Schedule):
        raise Refused("no_schedule", f"the trigger of {name} is not a schedule")
    if not start.tzinfo:
        start = start.replace(tzinfo=ZoneInfo(schedule.tz)) if schedule.tz else start.astimezone()
    found = list(islice(times(schedule, start), count))
    if as_json:
        say_json(found)
    for each in () if as_json else found:
        say(each.isoformat(), (f"  {each:%a %Z}", "dim"))
    if not automation.enabled:
        tell(f"{name} is switched off, so it does not fire at these times.")


@app.command()
def url(
    name: Name,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the token.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a webhook's URL, with its token."""
    from wloop.services import webhooks

    with open_engine() as engine:
        found = webhooks.url(engine, name, person(), rotate=rotate)
    say_json({"name": name, "url": found}) if as_json else print(found)


@app.command()
def senders(name: OnlyOf = "", as_json: AsJson = False) -> None:
    """List who has written to your listeners lately, and the rules that would name them."""
    from wloop.automations.senders import Senders
    from wloop.cli.views.sender import show_senders

    with open_engine() as engine:
        known = engine.declared.automations.loaded
        automations = {name: engine.firing.automation(name)} if name else known
        found = Senders(engine.store).recent(name)
    say_json([asdict(each) for each in found]) if as_json else show_senders(found, automations)


def _time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        example = "2027-03-28, 2027-03-28T00:30 or 2027-03-28T00:30:00Z"
        raise typer.BadParameter(f"write it as in {example}", param_hint="--after") from None
    if not 1970 <= moment.year < 9000:
        raise typer.BadParameter("its year must be from 1970 to 8999", param_hint="--after")
    return moment
