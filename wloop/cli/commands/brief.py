"""`wloop brief`: a model's short preview of a unit."""

from typing import TYPE_CHECKING

from wloop.api import Refused, Unit
from wloop.cli.output import AsJson, Target, new_app, open_engine, say, say_block, say_json
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.profile.briefing import Briefing

app = new_app(help="See or renew the brief of a unit.")


@app.command()
def show(target: Target, as_json: AsJson = False) -> None:
    """Show a unit's brief. No model is called."""
    with open_engine() as engine:
        unit = engine.providers.find(target)
        briefing = engine.runner.planner.briefs.known(unit, engine.providers.read(unit))
    if not briefing.fields:
        raise Refused("no_brief", f"{unit} has no brief; `wloop brief refresh` writes one")
    _show(unit, briefing, as_json)


@app.command()
def refresh(target: Target, as_json: AsJson = False) -> None:
    """Have a new brief written, by one headless call."""
    from wloop.cli.progress import TerminalProgress
    from wloop.turns.requests import Request

    with open_engine() as engine, TerminalProgress() as progress:
        unit, planner = engine.providers.find(target), engine.runner.planner
        builder = planner.briefs.builder_of(unit)
        agent = engine.declared.config.settings.brief.agent
        request = Request(intent=builder, unit=unit, origin=person(), inputs={}, agent=agent)
        briefing = planner.briefs.make(planner.plan(request, progress), progress, again=True)
    _show(unit, briefing, as_json)


def _show(unit: Unit, briefing: "Briefing", as_json: bool) -> None:
    state = "current" if briefing.current else "outdated"
    if as_json:
        say_json({**briefing.fields, "id": str(unit), "state": state})
        return
    say((f"Brief of {unit}", "bold"), f"  {state}")
    for name, value in briefing.fields.items():
        if value not in (None, "", []):
            text = "\n".join(value) if isinstance(value, list) else str(value)
            say_block(text, f"{name:>14} │ ")
