"""Turns the board's lines into rows with their actions, from what is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa

from wloop.board.actions import Action, Catalog
from wloop.board.lines import Line
from wloop.board.rows import Row
from wloop.desk.shapes.board import RowView, Surface
from wloop.services import catalog as service
from wloop.services import gate_words
from wloop.services.engine import Engine
from wloop.store.schema import links, turns

OWN_KINDS = ("loop", "workflow", "fire", "turn", "automation", "watch")
"""What the id of a row starts with, if it is no unit's."""
VERBS = ("approve", "delegate", "dismiss")


def views(engine: Engine, lines: Sequence[Line], surface: Surface) -> list[RowView]:
    ids = [line.id for line in lines]
    rows = service.stored_rows(engine, ids)
    held = held_rows(engine, [key for key, row in rows.items() if row.provider.verbs])
    return [
        _view(line, row, actions_of(engine, line, row, held.get(line.id)), surface)
        for line in gate_words.on_board(engine, lines, translated=True)
        for row in [rows.get(line.id)]
    ]


def held_rows(engine: Engine, tasks: Sequence[str]) -> Mapping[str, Row]:
    """The first unit that each task was given to hold. What an agent reported does not count."""
    query = sa.select(links).where(links.c.source.in_(tasks), links.c.kind == "attached")
    newest_first = engine.store.rows(query.order_by(links.c.created_at.desc())) if tasks else []
    first = {link.source: link.target for link in newest_first}
    rows = service.stored_rows(engine, first.values())
    return {task: rows[unit] for task, unit in first.items() if unit in rows}


def actions_of(engine: Engine, line: Line, row: Row | None, held: Row | None) -> list[Action]:
    """In every state, and for every surface."""
    declared = engine.declared
    locale = service.language(declared)
    if row is None:
        return service.board(declared).unowned(_targets(engine, line), locale)
    actions = list(service.catalog(declared, row, locale=locale).actions)
    if held is None or held.provider.verbs:
        return actions
    # A task stands for what it holds, so that provider's intents vie for the task's verbs.
    own = {action.id for action in actions if action.state != "absent"}
    lent = {
        action.id: replace(action, target=str(held.unit), primary=False)
        for action in service.catalog(declared, held, locale=locale).actions
        if action.verb and action.rank >= 0 and action.state == "offered" and action.id not in own
    }
    return [lent.get(action.id, action) for action in actions]


def _targets(engine: Engine, line: Line) -> dict[str, str]:
    found = {"run.open": line.run or "", "run.transcript": line.turn}
    if line.id.partition(":")[0] in engine.declared.registry.providers:
        return {"track": line.id} if line.kind == "unread" else {}
    if line.run:
        query = sa.select(turns.c.id, turns.c.runner, turns.c.state).filter_by(run=line.run)
        query = query.filter_by(step=line.step) if line.step else query
        latest = engine.store.rows(query.order_by(turns.c.started_at.desc()).limit(10))
        found["run.transcript"] = latest[0].id if latest else ""
        talks = [it for it in latest if it.runner != "headless"]
        if talks and line.state != "running" and "open" in engine.declared.registry.commands:
            found["run.enter"] = talks[0].id
    return {name: target for name, target in found.items() if target}


def _view(line: Line, row: Row | None, actions: Sequence[Action], surface: Surface) -> RowView:
    best = (Catalog(None, actions).for_verb(verb) for verb in VERBS)
    verbs = {action.verb: action.id for action in best if action}
    keyed = verbs.values() if surface == "task" or (row and row.provider.verbs) else ()
    shown = [
        action
        for action in actions
        if action.state != "absent" and (surface in action.surfaces or action.id in keyed)
    ]
    provider, _, key = line.id.partition(":")
    run = next((it.target for it in actions if it.id == "run.open"), "")
    return RowView(
        id=line.id,
        state=line.state,
        kind=line.kind,
        reason=line.reason,
        provider=provider if row or provider not in OWN_KINDS else "",
        key=key,
        label=(row and row.reading.short) or key,
        title=line.title,
        url=line.url,
        stale=line.stale,
        read_at=line.read_at,
        planned=list(line.planned),
        usd=line.usd,
        draft=line.draft,
        turn=line.turn,
        run=line.run
        or (run if line.planned or line.kind in ("round_pending", "unfinished") else ""),
        fire=line.fire,
        watch=line.watch,
        automation=line.automation,
        command=line.next,
        actions=shown,
        verbs={verb: name for verb, name in verbs.items() if any(it.id == name for it in shown)},
    )
