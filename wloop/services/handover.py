"""Hands a session to the person. While they have it, that is a turn like any other."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic import JsonValue

from wloop.agents import terminal
from wloop.api import Reading, Refused, TurnContext
from wloop.jobs.stored import stored_reading
from wloop.services.actors import person
from wloop.services.requests import resuming
from wloop.store.schema import sessions, units, workspaces
from wloop.turns.crews import Crew
from wloop.turns.errands import Errand
from wloop.turns.history import Turn
from wloop.turns.job import Silence
from wloop.turns.pauses import Pauses
from wloop.turns.plan import Plan
from wloop.turns.processes.watchdog import NO_CAPS
from wloop.turns.terminal import INSTRUCTIONS, attend
from wloop.workspaces.rows import exists

if TYPE_CHECKING:
    from wloop.services.engine import Engine


class _Unpaused(Pauses):
    """A pause holds back what runs unwatched, and is often why a person wants to look."""

    def check(self, *scopes: str) -> None:
        return


class _Unread(Mapping[str, JsonValue]):
    """A unit's data, for a tool that needs it once its provider can be reached again."""

    def __init__(self, read: Callable[[], Reading]) -> None:
        self._read = cache(read)

    def __getitem__(self, key: str) -> JsonValue:
        return self._read().data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._read().data)

    def __len__(self) -> int:
        return len(self._read().data)


def converse(engine: "Engine", session: str) -> Turn:
    turn = _turn_to_resume(engine, session)
    if not os.isatty(0):
        raise Refused("no_terminal", "a conversation can only be opened on a terminal")
    crew = _crew(engine, turn)
    if not turn.intent:
        return _attend_step(engine, turn, crew)
    request = replace(resuming(engine, turn), runner="terminal", guidance="")
    placement = engine.placer.look_up(turn.workspace)
    context = TurnContext(
        host=engine.providers.host("provider", request.unit.provider),
        unit=request.unit,
        reading=_reading(engine, turn),
        checkout=placement.checkout,
    )
    inputs = {name: each.zero for name, each in request.intent.manifest.inputs.items()}
    inputs |= request.inputs
    plan = Plan(request=request, context=context, placement=placement, inputs=inputs, crew=crew)
    return engine.runner.attend(plan)


def _attend_step(engine: "Engine", turn: Turn, crew: Crew) -> Turn:
    """It is no round, so the step's result and its run's spend stay as they were."""
    placement = engine.placer.look_up(turn.workspace)
    with engine.placer.enter(placement, None, "", tell=lambda _: None) as space:
        errand = Errand(
            prompt=INSTRUCTIONS,
            title=turn.session_name,
            origin=person(),
            crew=crew,
            space=space,
            caps=NO_CAPS,
            headless=False,
            attended=True,
            session=turn.session,
            row={"resumes": turn.id},
        )
        return engine.flows.parts.errands.run(
            errand,
            Silence(),
            lambda job, _: attend(job, crew.driver, engine.sessions),
            lambda _: None,
        )


def _turn_to_resume(engine: "Engine", session: str) -> Turn:
    turns, ours = engine.turns.latest(None, session=session), engine.sessions.newest(id=session)
    if not (turns and ours):
        raise Refused("not_found", f"wloop has started no session {session}")
    newest = turns[0]
    engine.whereabouts.expect(engine.whereabouts.of_turn(newest.id), f"session {session[:8]}")
    if newest.state == "started" and newest.runner == "terminal":
        raise Refused("busy", f"that session is already open in a terminal, as turn {newest.id}")
    if newest.state == "started":
        ways = (
            f"`wloop turn show {newest.id} --follow`, or end it with `wloop turn stop {newest.id}`"
        )
        raise Refused("turn_running", f"turn {newest.id} is running there; watch it with {ways}")
    if newest.runner == "headless":
        raise Refused("no_conversation", f"turn {newest.id} was headless, and left no conversation")
    if (own := engine.store.row(workspaces, id=newest.workspace, kind="own")) is not None:
        way = f"`wloop loop run GOAL --session {session[:8]}` goes on with it"
        raise Refused("no_workspace", f"that loop worked in {own.path} itself; {way}")
    if not exists(space := engine.workspaces.row(newest.workspace)):
        raise Refused("no_workspace", f"its workspace {space.name} is gone; start a new turn")
    engine.workspaces.expect_released(space)
    if not ours.home.is_dir():
        raise terminal.gone()
    # A loop may have gone on in a unit's conversation, which still has that unit's tools.
    turns = [each for each in turns if each.intent] or turns
    newest = turns[0]
    return next((each for each in turns if each.runner != "terminal" or each.record), newest)


def _crew(engine: "Engine", turn: Turn) -> Crew:
    crew = replace(engine.crews, pauses=_Unpaused(engine.store)).ready(turn.agent)
    ((was,),) = engine.store.rows(sa.select(sessions.c.driver).filter_by(id=turn.session))
    if crew.driver.name != was:
        message = f"that conversation is the {was} driver's, which {turn.agent} no longer uses"
        raise Refused("no_conversation", message)
    if crew.driver.attend:
        return crew
    if not crew.agent.terminal:
        fix = f"set terminal under [agents.{turn.agent}] in config.toml"
        raise Refused("no_terminal", f"wloop knows no way to open {turn.agent} for you; {fix}")
    return replace(crew, driver=replace(crew.driver, attend=terminal.attend))


def _reading(engine: "Engine", turn: Turn) -> Reading:
    """The workspace stays as it is, so drafts are still written against what the turn read."""
    unit, basis = turn.target, turn.basis or ""
    try:
        return replace(engine.providers.read(unit), basis=basis)
    except Refused as error:
        (row,) = engine.store.rows(sa.select(units).filter_by(id=str(unit)))
        stored = stored_reading(engine.declared.registry.provider(unit.provider), row)
        if stored is None:
            raise
        return replace(
            stored,
            basis=basis,
            contents=f"It could not be read: {error}",
            data=_Unread(lambda: engine.providers.read(unit)),
        )
