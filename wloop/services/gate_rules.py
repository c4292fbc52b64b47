"""Carries out `closes_with` and `ends_task` of gates.toml. Both are read off the rows."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

import sqlalchemy as sa

from wloop.api import Refused, Unit
from wloop.jobs.links import unit_named
from wloop.lang.problems import LoadError
from wloop.profile.choices import NOES, closing_events
from wloop.profile.files import layers_of
from wloop.profile.gates import FILE, Gate, mentions
from wloop.store.database import Row
from wloop.store.schema import events, gates
from wloop.store.timers import Timers

if TYPE_CHECKING:
    from wloop.services.declared import Declared
    from wloop.services.engine import Engine

CURSOR = "gates that end tasks"
ACTOR = "rule:gates.toml"
SKEW = timedelta(minutes=1)
"""A gate is stamped by the clock of the machine that closes it, so each look overlaps the last."""
NAME = sa.func.coalesce(gates.c.name, gates.c.kind)
Endings = Mapping[str, Mapping[str, str]]
"""Done or dropped, by the name of a gate and the status that it closes with."""


def apply(engine: "Engine") -> None:
    """Safe to run twice, and after a crash."""
    named = _ruled(engine.declared)
    # A mistake in config.toml must not keep a person from their store.
    with suppress(LoadError):
        if named and engine.odd_one_out():
            return
        for name, gate in named.items():
            if gate.closes_with:
                _close_overtaken(engine, name, gate)
        _end_tasks(engine, _endings(named))


def tasks_to_end(engine: "Engine") -> bool:
    endings = _endings(_ruled(engine.declared))
    return bool(endings and not engine.odd_one_out() and _closed(engine, endings))


def _close_overtaken(engine: "Engine", name: str, gate: Gate) -> None:
    kinds = [
        kind for each in closing_events(gate, engine.declared.registry).values() for kind in each
    ]
    for row in engine.store.rows(sa.select(gates).where(NAME.in_([name]), gates.c.state == "open")):
        drafts = engine.drafts.behind(row.id)
        own = {row.turn, *(it.id for it in drafts), *(it.turn for it in drafts)}
        if kind := _news(engine, row, kinds, set(filter(None, own))):
            why = f"the gate {name} closes with {kind}"
            if not drafts:
                _supersede(engine, row, why)
            elif drafts[0].turn_state != "started":
                # One that a person has edited, or is deciding on, is theirs.
                with suppress(Refused):
                    engine.outbox.retire(drafts[0], ACTOR, why)


def _news(engine: "Engine", gate: Row, kinds: list[str], own: set[str]) -> str:
    """The kind of an event since it opened. What its own turn, run and drafts log is no news."""
    later = sa.select(events).filter_by(unit=gate.subject).where(events.c.at > gate.created_at)
    if not (found := engine.store.rows(later.where(events.c.kind.in_(kinds)))):
        return ""
    history = sa.select(events.c.kind, events.c.run).where(events.c.subject.in_(own))
    starts = ("draft.proposed", "turn.started")
    runs = {gate.run, *(it.run for it in engine.store.rows(history) if it.kind in starts)} - {None}
    for event in found:
        if own.isdisjoint((event.subject, str(event.data.get("turn")))) and event.run not in runs:
            return str(event.kind)
    return ""


def _supersede(engine: "Engine", gate: Row, why: str) -> None:
    from wloop.runs.graph import Graph

    with engine.store.write():
        if not engine.store.rows(sa.select(gates.c.id).filter_by(id=gate.id, state="open")):
            return
        if gate.run:
            Graph(engine.runs).end(engine.runs.get(gate.run), "withdrawn", ACTOR, why)
        elif gate.turn and (turn := engine.turns.get(gate.turn)).state != "started":
            engine.turns.replace(turn, ACTOR)
        elif gate.turn:
            engine.turns.gates.close(gate.turn, "superseded", ACTOR, gate.id)


def _end_tasks(engine: "Engine", endings: Endings) -> None:
    """A new rule starts from now, so that the gates of the past end no task."""
    store, timers = engine.store, Timers(engine.store)
    cursor = timers.get(CURSOR)
    if not endings:
        if cursor and not engine.declared.profile.problems.get(FILE) and not engine.odd_one_out():
            timers.remove(CURSOR)
        return
    if cursor and cursor.value["rules"] == endings and not _closed(engine, endings):
        return
    with store.write():
        closed = _closed(engine, endings)
        for gate in closed:
            dropped = _ending(endings[gate.known_as], gate.state) == "dropped"
            _end(engine, unit_named(gate.subject), gate.id, dropped=dropped)
        since = store.clock.now() - SKEW
        seen = [gate.id for gate in _closed_since(engine, since, list(endings))]
        timers.set(CURSOR, None, {"rules": endings, "since": since.isoformat(), "seen": seen})
    for task in {gate.subject for gate in closed}:
        # The board shows a unit as it was last read.
        with suppress(Refused):
            engine.providers.recall(unit_named(task))


def _end(engine: "Engine", task: Unit, gate: str, *, dropped: bool) -> None:
    engine.providers.keep(task, gate, lambda keeper: keeper.end(task.key, dropped=dropped))


def _closed(engine: "Engine", endings: Endings) -> list[Row]:
    """Since the last look, by the rules that were in force then and still are."""
    if (cursor := Timers(engine.store).get(CURSOR)) is None:
        return []
    names = [name for name, rule in endings.items() if cursor.value["rules"].get(name) == rule]
    since, seen = datetime.fromisoformat(cursor.value["since"]), set(cursor.value["seen"])
    providers = engine.declared.registry.providers.values()
    tasks = tuple(f"{it.id}:" for it in providers if it.verbs)
    return [
        gate
        for gate in _closed_since(engine, since, names)
        if gate.id not in seen
        and gate.subject.startswith(tasks)
        and _ending(endings[gate.known_as], gate.state)
    ]


def _closed_since(engine: "Engine", since: datetime, names: list[str]) -> list[Row]:
    query = sa.select(gates, NAME.label("known_as")).where(NAME.in_(names))
    return engine.store.rows(query.where(gates.c.decided_at > since).order_by(gates.c.decided_at))


def _ending(rule: Mapping[str, str], status: str) -> str:
    alike = NOES if status in NOES else ()
    return next((rule[each] for each in (status, *alike) if each in rule), "")


def _endings(named: Mapping[str, Gate]) -> Endings:
    return {
        name: {str(status): str(end) for status, end in gate.ends_task.items()}
        for name, gate in named.items()
        if gate.ends_task
    }


@lru_cache(maxsize=1)
def _ruled(declared: "Declared") -> Mapping[str, Gate]:
    """Most profiles have no such rule, and a command then need not load them."""
    layers = layers_of(declared.home.profile, declared.registry)
    return declared.profile.gates.named if mentions(layers, ("closes_with", "ends_task")) else {}
