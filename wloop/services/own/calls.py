"""One call of an agent tool, on a toolbox that is built for it from the turn's rows."""

import sqlalchemy as sa

from wloop.api import Reading, Refused, TurnContext
from wloop.jobs.claims import Claim
from wloop.profile.automations.automation import ME
from wloop.services.engine import Engine
from wloop.services.own.callers import Caller
from wloop.services.own.life import OwnTurns
from wloop.services.own.starting import crew
from wloop.store import schema
from wloop.turns.history import Turn
from wloop.turns.plan import Plan
from wloop.turns.requests import Request
from wloop.turns.tools.assignment import Json
from wloop.turns.tools.toolbox import Toolbox
from wloop.watches import callers
from wloop.watches.callers import WATCH_TOOLS
from wloop.watches.tools import WatchTools
from wloop.workspaces.entering import Placement
from wloop.workspaces.rows import source

OFFLINE = ("turn_end", "draft_withdraw", "task_post")
"""These work while the unit's service is down."""


def call_tool(engine: Engine, caller: Caller, turn_id: str, name: str, arguments: Json) -> Json:
    own, arguments = OwnTurns(engine), dict(arguments)
    named = str(arguments.pop("turn", None) or "")
    if _is_a_watch_tool(own, caller, turn_id or named, name):
        return WatchTools(engine.watches, callers.Caller(name=ME)).call(name, arguments)
    turn = _find(own, caller, turn_id or named)
    if not turn.id.startswith(named):
        raise Refused("wrong_turn", f"this is turn {turn.id}, not {named}")
    with own.hold(turn.id) as claim:
        try:
            answer = _call(own, claim, _reachable(engine, turn.id), name, arguments)
        finally:
            own.settle(claim, turn.id)
    if name != "turn_end":
        return answer
    turn, intent = engine.turns.get(turn.id), engine.declared.turn_intent(turn.intent or "")
    engine.runner.attach_url(intent, turn)
    engine.runner.release(intent, turn, lambda _: None)
    drafts = [{"id": it.id, "state": it.state} for it in engine.drafts.find(turn=turn.id)]
    return {**answer, "drafts": drafts}


def _is_a_watch_tool(own: OwnTurns, caller: Caller, turn_id: str, name: str) -> bool:
    """They need no turn, but one that is named must be the person's. There a plugin's name wins."""
    if name not in WATCH_TOOLS:
        return False
    registry = own.engine.declared.registry
    theirs = registry.programs.get(name) or registry.tools.get(name)
    turns = [_find(own, caller, turn_id)] if turn_id else own.of(caller) if theirs else []
    going = (turn for turn in turns if _may_go_on(own.engine, turn))
    return not (theirs and any(turn.target.provider == theirs.provider for turn in going))


def _call(own: OwnTurns, claim: Claim, turn: Turn, name: str, arguments: Json) -> Json:
    """A question stays open until a new record has been accepted."""
    engine, ending = own.engine, name == "turn_end"
    own.keep_alive(turn.id, own.owner(turn))
    tools = toolbox(engine, turn, claim, _reading(engine, turn, name, arguments))
    if ending:
        # Inside the transaction below, the refusal would undo the reading.
        tools.expect_nothing_unread()
    with claim.write():
        # The person answers and dismisses without the claim.
        turn = _reachable(engine, turn.id)
        if ending and turn.state == "asked":
            engine.turns.gates.close(turn.id, "superseded", "wloop")
        if turn.state != "started" and (ending or not turn.record):
            own.reopen(claim, turn)
        if ending:
            answer = tools.call(name, arguments)
            own.end(claim, turn, answer["state"], None)
            return answer
    return tools.call(name, arguments)


def toolbox(engine: Engine, turn: Turn, claim: Claim, reading: Reading | None = None) -> Toolbox:
    """With no reading, it is good for the tools that need none."""
    unit, placement = turn.target, placement_of(engine, turn)
    reading = reading or Reading(title="", basis=turn.basis or "")
    intent = engine.declared.turn_intent(turn.intent or "")
    host = engine.providers.host("provider", unit.provider)
    plan = Plan(
        request=Request(intent=intent, unit=unit, origin=turn.origin, inputs={}, runner="own"),
        context=TurnContext(host=host, unit=unit, reading=reading, checkout=placement.checkout),
        placement=placement,
        inputs=turn.inputs,
        crew=crew(engine, turn.agent),
        briefing=engine.runner.planner.briefs.known(unit, reading),
    )
    return engine.runner.starter.toolbox(plan, turn.id, claim)


def placement_of(engine: Engine, turn: Turn) -> Placement:
    row = engine.store.rows(sa.select(schema.workspaces).filter_by(id=turn.workspace))[0]
    return Placement(source(row), row.repo or "")


def _find(own: OwnTurns, caller: Caller, turn_id: str) -> Turn:
    if turn_id:
        turn = own.engine.turns.get(turn_id)
        if turn.runner != "own":
            raise Refused("not_own", f"that works only inside a turn: wloop ran turn {turn.id}")
        if own.owner(turn) not in ("", caller.session):
            raise Refused("wrong_session", f"turn {turn.id} belongs to another agent session")
        return turn
    theirs = own.of(caller)
    running = [turn for turn in theirs if turn.state == "started"]
    going = running or [turn for turn in theirs if _may_go_on(own.engine, turn)] or theirs[:1]
    if len(going) > 1:
        listed = ", ".join(f"{turn.id} ({turn.intent} of {turn.unit})" for turn in going)
        raise Refused("ambiguous", f"say which turn: {listed}")
    if not going:
        fix = "name yours with --turn, or start one with `wloop instructions`"
        raise Refused("no_turn", f"that works only inside a turn; {fix}")
    return going[0]


def _may_go_on(engine: Engine, turn: Turn) -> bool:
    """Its person may come back to a turn that asked or lapsed, unless another took its place."""
    if turn.state == "started":
        return not engine.turns.stopped_by(turn.id)
    lapsed = turn.state in ("unrecorded", "interrupted", "done") and not turn.record
    if not (lapsed or turn.state == "asked"):
        return False
    if turn.state == "done":
        return True
    newest = engine.turns.latest(1, unit=turn.unit, intent=turn.intent)[0]
    return engine.answers.waits(turn) and (turn.state == "asked" or newest.id == turn.id)


def _reachable(engine: Engine, turn_id: str) -> Turn:
    turn = engine.turns.get(turn_id)
    if not _may_go_on(engine, turn):
        state = "stopped" if turn.state == "started" else turn.state
        raise Refused("turn_ended", f"turn {turn.id} has already ended, as {state}")
    return turn


def _reading(engine: Engine, turn: Turn, tool: str, arguments: Json) -> Reading | None:
    record = arguments.get("record", arguments)
    # A ledger is checked against the people of a reading.
    if tool in OFFLINE and not (isinstance(record, dict) and "ledger" in record):
        return None
    unit = turn.target
    reading = engine.providers.read(unit)
    moved = reading.basis != turn.basis and not engine.providers.holds_units(unit.provider)
    if moved and tool == "draft_propose":
        fix = f"run `wloop instructions {turn.intent} {unit}` again, and work from what it prints"
        raise Refused("unit_moved", f"{unit.key} has changed since this turn started; {fix}")
    return reading
