"""Carries out what a row offers, and pauses, resumes and syncs."""

from collections.abc import Mapping

from wloop.api import Refused
from wloop.board import verbs
from wloop.board.actions import Action, Catalog
from wloop.board.lines import Line
from wloop.board.rows import Row
from wloop.desk import board, questions
from wloop.desk.built_in import carry_out
from wloop.desk.shapes import Outcome
from wloop.desk.views import actions_of, held_rows
from wloop.jobs.calls import call
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.services import background, controls, requests
from wloop.services import catalog as service
from wloop.services.engine import Engine
from wloop.turns.pauses import EVERYTHING, scopes_of


def act(
    engine: Engine,
    row_id: str,
    action_id: str,
    inputs: Mapping[str, str | bool | int],
    actor: str,
    *,
    confirmed: bool = False,
    warned: bool = True,
    digest: str = "",
) -> Outcome:
    """An intent or a verb is judged on the unit as it is now; the rest needs no service.

    A client that has shown no warning says so with `warned`, and has to confirm one.
    `digest` is the action's as it was shown. `answer` needs it to be that of the question.
    """
    intent = engine.declared.profile.intents.get(action_id)
    verb = action_id.startswith(verbs.PREFIX)
    line, row = _found(engine, row_id, afresh=bool(intent or verb), adding=action_id == "track")
    held = held_rows(engine, [row_id]).get(row_id) if row and row.provider.verbs else None
    action = Catalog(None, actions_of(engine, line, row, held)).request(action_id)
    if intent and held and action.target:
        return act(
            engine, action.target, action_id, inputs, actor, confirmed=confirmed, warned=warned
        )
    given = _checked(action, inputs)
    if action.id == "answer":
        return questions.answer(engine, action.target, digest, str(given.get("text", "")), actor)
    if digest and digest != action.digest:
        raise Refused("changed", f"{action.id} is no longer about what you saw; look again")
    if not confirmed and (asks := f"{'' if warned else action.warning} {action.confirm}".strip()):
        raise Refused("unconfirmed", asks)
    if row and intent:
        return _start(engine, row, intent, given, actor)
    if row and verb:
        return _fulfil(engine, row, action.verb)
    return carry_out(engine, row, action, str(inputs.get("text", "")), actor)


def pause(engine: Engine, actor: str, reason: str = "") -> Outcome:
    engine.pauses.add(EVERYTHING, actor, reason)
    return Outcome(message="Paused. No new turn starts; running ones go on.")


def resume(engine: Engine, actor: str, scope: str = "") -> Outcome:
    """`scope` is a pause's id. With none, that of everything is lifted, and those that expire."""
    lifted, _ = controls.resume(engine, scope, actor)
    return Outcome(message="Resumed." if lifted else "That was not paused.")


def sync(engine: Engine) -> Outcome:
    results = controls.sync(engine, list(engine.declared.registry.providers))
    controls.expect_synced(results)
    units, events = sum(it.units for it in results), sum(it.events for it in results)
    return Outcome(message=f"Synced: read {units}, new events {events}.")


def _found(engine: Engine, row_id: str, *, afresh: bool, adding: bool) -> tuple[Line, Row | None]:
    provider = row_id.partition(":")[0]
    if provider not in engine.declared.registry.providers:
        return board.line(engine, row_id), None
    row = service.stored_rows(engine, [row_id]).get(row_id)
    if row is None and not adding:
        board.line(engine, row_id)
    if afresh or row is None:
        unit = row.unit if row else engine.providers.locate(provider, row_id)
        row = service.row(engine, unit, engine.providers.read(unit))
    return board.unread(str(row.unit)), row


def _checked(action: Action, inputs: Mapping[str, str | bool | int]) -> dict[str, InputValue]:
    known = {each.name: each for each in action.inputs}
    for name, value in inputs.items():
        if name not in known:
            raise Refused("bad_input", f"{action.id} takes no input {name[:80]}")
        if type(value) is not (bool if known[name].type == "bool" else str):
            raise Refused("bad_input", f"{name} must be of the type {known[name].type}")
        if isinstance(value, str) and "\0" in value:
            raise Refused("bad_input", f"{name} holds a NUL character")
    return {name: it for name, it in inputs.items() if isinstance(it, str | bool)}


def _start(
    engine: Engine, row: Row, intent: Intent, given: Mapping[str, InputValue], actor: str
) -> Outcome:
    unit, manifest = str(row.unit), intent.manifest
    inputs = {
        name: given.get(name, each.zero)
        for name, each in manifest.inputs.items()
        if each.source == "user"
    }
    # The queue would refuse it too, but by then nobody is looking.
    locale = service.language(engine.declared)
    why = service.explained(engine.declared, intent, row, locale=locale).turn_refusal
    if why and not any(inputs.values()):
        raise Refused("refused", why)
    guidance = str(given.get("guidance", ""))
    request = requests.by_hand(engine, intent, unit, inputs=inputs, guidance=guidance, actor=actor)
    request.check_lengths()
    # It refuses if the default agent is not set up.
    engine.declared.config.agent("")
    with engine.store.write():
        doings = service.stored_rows(engine, [unit])[unit].doings
        running = (it for it in doings.turns if it.state == "started")
        if any(it.intent == intent.name for it in (*doings.intakes, *running)):
            raise Refused("busy", f"{intent.name} is already under way on {row.unit.key}")
        intake = engine.intakes.accept(request, skip_brief=False, queue=True)
    background.run_intakes(engine, intake)
    held = engine.pauses.over(*scopes_of(row.unit, row.reading))
    when = f"is queued, since {held}" if held else "is starting"
    return Outcome(message=f"{manifest.label} {when}.")


def _fulfil(engine: Engine, row: Row, name: str) -> Outcome:
    verb = next(each for each in row.provider.verbs if each.name == name)
    host = engine.providers.host("provider", row.provider.id)
    said = call(f"the {row.provider.id} provider", lambda: verb.run(host, row.unit))
    engine.providers.read(row.unit)
    return Outcome(message=said)
