"""Which work `wloop land` means by a turn, a unit, a workspace, a loop or a run."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from wloop.api import Refused
from wloop.runs import addresses
from wloop.runs.rows import Run
from wloop.services.engine import Engine
from wloop.services.step_work import nothing, step_work
from wloop.store.database import Row, id_starts
from wloop.store.schema import turns
from wloop.workspaces import collecting
from wloop.workspaces.rows import exists


@dataclass(frozen=True, kw_only=True)
class Work:
    id: str
    """The turn's, or the workspace's."""
    workspace: Row
    commit: str
    base: str
    unit: str | None
    earlier: tuple[str, ...] = ()
    """The results of earlier turns in that workspace, newest first."""
    name: str = ""
    """A loop's or a step's, which the person knows it by."""
    notes: tuple[str, ...] = ()


def find_work(engine: Engine, text: str) -> Work:
    if not text.strip():
        raise Refused("not_found", "name a turn, a unit, a workspace, a loop or a run")
    if step := addresses.named(engine.runs, text):
        same = sa.select(turns.c.id).where(id_starts(turns, text))
        if engine.store.rows(same.limit(1)):
            raise Refused("ambiguous", f"both a run and a turn start with {text}")
        return _of_step(engine, *step)
    try:
        turn = engine.find.turn(text)
    except Refused as error:
        if error.code != "not_found":
            raise
        return _of_workspace(engine, text)
    by_id = turn.id.startswith(text.strip())
    if by_id and turn.run and turn.step:
        return _of_round(engine, turn.id, engine.runs.get(turn.run), turn.step)
    query = sa.select(turns).filter_by(**({"id": turn.id} if by_id else {"unit": turn.unit}))
    rows = engine.store.rows(query.order_by(turns.c.started_at.desc()))
    # An older result in the same workspace may hold what a later turn took out again.
    newest = {row.workspace: row for row in reversed(rows)}
    for row in (row for row in rows if newest[row.workspace] is row):
        if row.state == "started" and (by_id or row.runner not in ("headless", "own")):
            raise Refused("running", f"turn {row.id} is still running; wait for it, or stop it")
        if work := _of_turn(engine, row):
            return work
    raise nothing(text)


def _of_round(engine: Engine, turn_id: str, run: Run, step: str) -> Work:
    work = _of_step(engine, run, step)
    whole = addresses.described(run, step)
    note = f"This is the result of {whole}, after all its rounds, and not that of turn {turn_id}."
    return work if work.id == turn_id else replace(work, notes=(note, *work.notes))


def _of_step(engine: Engine, run: Run, step: str) -> Work:
    found = step_work(engine, run, step)
    turn, row = found.turn, found.workspace
    if not (commit := found.commit or _gather(engine, row, turn.id)):
        raise nothing(found.name)
    query = sa.select(turns.c.result).filter_by(workspace=row.id).where(turns.c.result.is_not(None))
    query = query.where(turns.c.started_at < turn.started_at).order_by(turns.c.started_at.desc())
    # What was landed while it was interrupted is no turn's result.
    landed = [row.landed] if found.newest and row.landed else []
    return Work(
        id=turn.id,
        workspace=row,
        commit=commit,
        base=turn.head or row.head,
        unit=turn.unit,
        earlier=(*landed, *(each.result for each in engine.store.rows(query))),
        name=found.name,
        notes=tuple(found.notes),
    )


def _of_turn(engine: Engine, turn: Row) -> Work | None:
    try:
        row = engine.workspaces.row(turn.workspace)
    except Refused:
        return None
    query = sa.select(turns.c.id, turns.c.result).filter_by(workspace=row.id)
    there = engine.store.rows(query.order_by(turns.c.started_at.desc()))
    index = [each.id for each in there].index(turn.id)
    commit = turn.result
    if engine.whereabouts.away(row):
        if commit or (index == 0 and row.kind != "throwaway" and engine.workspaces.changes(row.id)):
            engine.whereabouts.expect(engine.whereabouts.of(row), f"the work of turn {turn.id}")
        return None
    # A turn that was killed was never collected, but its work is where it left it.
    if not commit and index == 0 and exists(row) and row.kind != "throwaway":
        commit = _gather(engine, row, turn.id)
    if not commit or not engine.workspaces.copy(row):
        return None
    earlier = tuple(each.result for each in there[index + 1 :] if each.result)
    base = turn.head or row.head
    return Work(
        id=turn.id, workspace=row, commit=commit, base=base, unit=turn.unit, earlier=earlier
    )


def _of_workspace(engine: Engine, text: str) -> Work:
    try:
        row = engine.workspaces.row(engine.workspaces.find(text).id)
    except Refused as error:
        if error.code != "not_found":
            raise
        raise Refused(
            "not_found", f"{text[:200]} is no turn, unit or workspace, nor a loop or run"
        ) from None
    engine.workspaces.expect_here(row)
    if not row.repo:
        raise Refused(
            "nothing", f"{row.name} is no clone of a repository; its files are in {row.path}"
        )
    if not (commit := _gather(engine, row, row.id)):
        raise Refused("nothing", f"{row.name} has no changes, so there is nothing to land")
    return Work(id=row.id, workspace=row, commit=commit, base=row.head, unit=row.unit)


def _gather(engine: Engine, row: Row, name: str) -> str:
    with engine.workspaces.hold(row):
        return collecting.collect(engine.workspaces, row.id, name, f"Work in {row.name}")
