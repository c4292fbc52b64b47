"""`wloop why`: the state of each action and workflow on a unit, and what decided it."""

import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.commands.items import say_items
from wloop.cli.output import AsJson, open_engine, say, say_json

if TYPE_CHECKING:
    from wloop.board.actions import Action
    from wloop.board.explaining import Explanation
    from wloop.runs.explaining import Standing

COLOURS = {"offered": "green", "disabled": "yellow", "absent": "dim"}


def why(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="A URL, a key or PROVIDER:KEY.")],
    action: Annotated[
        str,
        typer.Argument(metavar="ACTION", help="Only this action or workflow.", show_default=False),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show why each action on a unit is offered or not, and each workflow runs or not."""
    from wloop.board.built_in import KINDS
    from wloop.board.explaining import Explanation
    from wloop.services import catalog as service

    with open_engine() as engine:
        declared = engine.declared
        found = engine.find.unit(unit)
        reading = engine.providers.read(found)
        row = service.row(engine, found, reading)
        items = engine.items.of(found)
        flows = [_of_workflow(each) for each in engine.flows.explain(found, reading)]
    locale = service.language(declared) if as_json else ""
    catalog = service.catalog(declared, row, locale=locale)
    explained = {
        name: service.explained(declared, intent, row, locale=locale)
        for name, intent in declared.profile.intents.items()
        if intent.manifest.user_facing
    }
    shown = [(each, explained.get(each.id, Explanation())) for each in catalog.actions] + flows
    if action:
        named = [each for each in shown if each[0].id in (action, f"workflow:{action}")]
        shown = named or [(catalog.get(action), Explanation())]
    if as_json:
        rows = [asdict(each) | asdict(explanation) for each, explanation in shown]
        say_json(rows[0] if action else rows)
        return
    say((str(found), "bold"), f"  {reading.title}")
    if items and not action:
        say()
        say_items(items)
        say(("`wloop items` corrects one.", "dim"))
    idle = [it for it, _ in shown if not action and it.id in KINDS and it.state == "disabled"]
    for each in shown:
        if each[0] not in idle:
            say()
            _show(*each)
    if idle:
        say()
    for it in idle:
        say((it.id, "bold"), ": ", ("disabled", "dim"), f", {it.reason} ", (f"({it.code})", "dim"))


def _of_workflow(standing: "Standing") -> tuple["Action", "Explanation"]:
    """In the shape of an action, which is offered if the workflow has something to run."""
    from wloop.board.actions import Action
    from wloop.board.explaining import Explanation, explained

    item = standing.item
    action = Action(
        id=f"workflow:{item.workflow}",
        label=item.workflow,
        summary=standing.summary,
        group="workflow",
        code=item.state,
        reason=item.told,
        note=f"item {item.id} of `wloop plan`" if item.id else "",
    )
    if not item.id or item.state in ("blocked", "skipped"):
        action = replace(action, state="disabled" if item.id else "absent")
    conditions = standing.conditions.items()
    # A provider may put the reason for a fact beside it.
    read = sorted(name for _, condition in conditions for name in condition.reads)
    reasons = (standing.facts.get(f"{name.rpartition('.')[0]}.reason") for name in read)
    if told := "; ".join(map(str, dict.fromkeys(filter(None, reasons)))):
        action = replace(action, reason=f"{action.reason} ({told})")
    return action, Explanation([explained(*each, standing.facts) for each in conditions])


def _show(action: "Action", explanation: "Explanation") -> None:
    marks = [
        "primary" if action.primary else "",
        action.shortcut and f"key {action.shortcut}",
        action.verb and f"verb {action.verb}",
    ]
    flows = action.group == "workflow"
    state = (action.code.replace("_", " ") if flows else action.state, COLOURS[action.state])
    say((action.id, "bold"), ": ", state, *(f", {mark}" for mark in marks if mark))
    if action.reason:
        say(f"  {action.reason} ", ("" if flows else f"({action.code})", "dim"))
    for name, text in [
        ("note", action.note),
        ("warning", action.warning),
        ("confirm", action.confirm),
        ("a turn would be due", explanation.due),
        ("a turn is refused", explanation.turn_refusal),
        ("drafts", ", ".join(action.drafts)),
        *(("problem", problem) for problem in action.problems),
    ]:
        if text:
            say((f"  {name}: ", "dim"), text)
    for predicate in explanation.predicates:
        say((f"  {predicate.key}: ", "dim"), *_valued(predicate.source, predicate.holds))
        for term in predicate.terms:
            if term.term != predicate.source.strip():
                say("    ", *_valued(term.term, term.value))


def _valued(term: str, value: object) -> list[str | tuple[str, str]]:
    text = json.dumps(value, ensure_ascii=False)
    return [" ".join(term.split()), (" is ", "dim"), (text, "bold")]
