"""Starts a turn in the session that asks for one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from wloop.agents.own.homes import agent_in_use
from wloop.api import Refused, TurnContext, Workspace
from wloop.jobs.claims import Busy
from wloop.services.engine import Engine
from wloop.services.own.callers import Caller
from wloop.services.own.life import OPEN, OwnTurns
from wloop.store import schema
from wloop.turns import joining
from wloop.turns.crews import Crew
from wloop.turns.history import Turn
from wloop.turns.job import Progress
from wloop.turns.placing import OWNER_NAME, Placer, Tell
from wloop.turns.plan import Plan
from wloop.turns.requests import Request
from wloop.workspaces.entering import Placement
from wloop.workspaces.space import Space


class InPlace(Placer):
    """Fetches a unit's own commits, which drafts are checked against, but no mere repository."""

    def _by_builtin(self, builtin: Workspace, context: TurnContext, tell: Tell) -> Placement | None:
        return None if builtin.name == "given" else super()._by_builtin(builtin, context, tell)

    def _at(self, repo: str, main: bool, tell: Tell) -> Placement:
        named = not repo or OWNER_NAME.fullmatch(repo)
        return Placement(None, repo if named else os.path.realpath(os.path.expanduser(repo)))


def crew(engine: Engine, name: str) -> Crew:
    """Nothing is checked, since wloop does not run it."""
    config = engine.declared.config
    agent, driver = config.agent(name if name in config.agents else "")
    return Crew(agent=agent, driver=engine.declared.registry.drivers[driver], confinement="off")


def start(engine: Engine, request: Request, caller: Caller, progress: Progress) -> Turn:
    """A turn that the session has already is joined. One that is out of date is replaced."""
    own = OwnTurns(engine)
    request.check_lengths()
    with ExitStack() as stack:
        _claim(engine, request, stack)
        earlier = list(_same_work(engine, request))
        for turn in earlier:
            if _joins(own, request, turn, caller):
                _join(own, request, turn, caller)
                return turn
        placer = InPlace(
            engine.declared.config, engine.providers, engine.repositories, engine.workspaces
        )
        who = crew(engine, agent_in_use(engine.declared.config, caller.driver))
        plan = replace(engine.runner.planner, placer=placer).plan(request, progress, who)
        turn_id = engine.store.new_id(schema.turns, 12)
        claim = stack.enter_context(own.hold(turn_id))
        claims = [(turn, stack.enter_context(own.hold(turn.id))) for turn in earlier]
        # A mark without a turn is swept away, but a turn without a mark would have no hooks.
        own.keep_alive(turn_id, caller.session)
        with claim.write():
            for turn, theirs in claims:
                own.end(theirs, turn, "replaced", None)
            space = _space(engine, plan)
            session = engine.sessions.add(
                name=f"{request.intent.name} {request.unit.key}",
                title=request.intent.name,
                unit=str(request.unit),
                workspace=space.id,
                agent=who.agent.name,
                driver=caller.driver or who.driver.name,
                own_id=caller.session,
            )
            started = engine.runner.starter.start(plan, space, turn_id, claim, session).turn
        for turn, theirs in claims:
            own.settle(theirs, turn.id)
    return started


def _claim(engine: Engine, request: Request, stack: ExitStack) -> None:
    while True:
        try:
            stack.enter_context(engine.claims.hold(joining.subject(request)))
            return
        except Busy:
            ours = {"unit": str(request.unit), "intent": request.intent.name, "state": "started"}
            for turn in engine.turns.latest(None, **ours):
                if turn.runner != "own":
                    fix = f"follow it with `wloop turn show {turn.id} --follow`, or stop it"
                    raise Refused("busy", f"turn {turn.id} is doing this already; {fix}") from None
            engine.store.clock.sleep(joining.POLL_SECONDS)


def _same_work(engine: Engine, request: Request) -> Iterator[Turn]:
    ours = {"unit": str(request.unit), "intent": request.intent.name, "runner": "own"}
    for turn in engine.turns.latest(None, **ours):
        theirs = joining.subject(replace(request, inputs=turn.inputs))
        if turn.state in OPEN and theirs == joining.subject(request):
            yield turn


def _joins(own: OwnTurns, request: Request, turn: Turn, caller: Caller) -> bool:
    same = all((turn.inputs.get(name) or "") == (it or "") for name, it in request.inputs.items())
    if not same or own.owner(turn) != caller.session:
        return False
    return own.engine.providers.read(request.unit).basis == turn.basis


def _join(own: OwnTurns, request: Request, turn: Turn, caller: Caller) -> None:
    with own.hold(turn.id) as claim, claim.write():
        claim.store.log("turn.joined", turn.id, turn.unit, request.origin)
        if turn.state == "started":
            own.keep_alive(turn.id, caller.session)


def _space(engine: Engine, plan: Plan) -> Space:
    """The row only says where the person was. No part of wloop takes it for a workspace."""
    store, checkout, here = engine.store, plan.placement.checkout, Path.cwd()
    space = Space(
        id=store.new_id(schema.workspaces, 12),
        name=os.fsencode(here.name).decode(errors="replace"),
        path=here,
        objects=None,
        head=checkout.head if checkout else "",
        local="",
    )
    store.insert(
        schema.workspaces,
        id=space.id,
        kind="own",
        machine=engine.machine or None,
        path=os.fsencode(here).decode(errors="replace"),
        repo=plan.placement.repo or None,
        head=space.head or None,
        source=checkout and asdict(replace(checkout, authorization="")),
        created_at=store.clock.now(),
    )
    return space
