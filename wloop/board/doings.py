"""What wloop has going on at units, read for many at once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from wloop.outbox.draft import OPEN, Draft
from wloop.outbox.drafts import Drafts
from wloop.runs import rows as run_rows
from wloop.runs.plan import Item, gates_digest, item_of
from wloop.runs.rows import Runs
from wloop.store.database import Row, Select, Store
from wloop.store.schema import briefs, drafts, gates, intakes, runs, steps, turns, workspaces
from wloop.turns import intake


@dataclass(frozen=True)
class Planned:
    """An open run that has not got to work, or waits at a gate."""

    item: Item
    round: bool
    """It has not begun, and will start a turn."""
    guidable: bool
    """A turn of it is still to start."""
    digest: str


@dataclass
class Doings:
    """Each list has the oldest first."""

    drafts: list[Draft] = field(default_factory=list)
    gates: list[Row] = field(default_factory=list)
    """The open ones at which turns and runs wait."""
    turns: list[Row] = field(default_factory=list)
    """Not the calls that write briefs."""
    workspaces: list[Row] = field(default_factory=list)
    intakes: list[Row] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list)
    planned: list[Planned] = field(default_factory=list)
    stepped: set[str] = field(default_factory=set)
    """The turns that steps of its latest run have started."""
    briefed: bool = False


def _at_units(
    unit: sa.Column[str], names: str, order: str, *where: sa.ColumnElement[bool]
) -> Select:
    columns, ours = unit.table.c, unit.in_(sa.bindparam("ids", expanding=True))
    query = sa.select(unit.label("unit"), *(columns[name] for name in names.split()))
    return query.where(ours, *where).order_by(columns[order])


_DRAFTS = _at_units(drafts.c.unit, "", "id", drafts.c.state.in_(OPEN))
_WAITING = (gates.c.state == "open", gates.c.kind != "draft")
_GATES = _at_units(gates.c.subject, "id kind name turn run", "created_at", *_WAITING)
_TURNS = _at_units(turns.c.unit, "id state intent runner run tools workspace", "started_at")
_SPACES = _at_units(workspaces.c.unit, "id kind", "created_at", workspaces.c.removed_at.is_(None))
_UNDER_WAY = intakes.c.state.in_(intake.OPEN)
_INTAKES = _at_units(intakes.c.unit, "id state intent skip_brief", "id", _UNDER_WAY)
_BRIEFS = _at_units(briefs.c.unit, "", "id")
_RUNS = _at_units(runs.c.unit, "id state", "started_at")


def doings_at(outbox: Drafts, units: Collection[str]) -> dict[str, Doings]:
    """Any unit is a key of the result."""
    rows = partial(outbox.store.rows, ids=list(units))
    found: dict[str, Doings] = defaultdict(Doings)
    for unit in {row.unit for row in rows(_DRAFTS)}:
        found[unit].drafts = outbox.find(OPEN, unit=unit)
    for row in rows(_GATES):
        found[row.unit].gates.append(row)
    for row in (each for each in rows(_TURNS) if each.tools):
        found[row.unit].turns.append(row)
    for row in rows(_SPACES):
        found[row.unit].workspaces.append(row)
    for row in rows(_INTAKES):
        found[row.unit].intakes.append(row)
    for row in rows(_BRIEFS):
        found[row.unit].briefed = True
    _add_runs(outbox.store, found, rows(_RUNS))
    return found


def _add_runs(store: Store, found: dict[str, Doings], rows: list[Row]) -> None:
    for row in rows:
        found[row.unit].runs.append(row)
        if row.state in run_rows.OPEN and (planned := _planned(Runs(store), row.id)):
            found[row.unit].planned.append(planned)
    latest = {each.runs[-1].id: each for each in found.values() if each.runs}
    query = sa.select(steps.c.run, steps.c.turn).where(steps.c.run.in_(latest))
    for step in store.rows(query) if latest else ():
        if step.turn:
            latest[step.run].stepped.add(step.turn)


def _planned(rows: Runs, run_id: str) -> Planned | None:
    run = rows.get(run_id)
    item = item_of(rows, run)
    if item.state not in ("pending", "backlog", "run", "blocked"):
        return None
    begun = {name for name, row in rows.steps(run.id).items() if row.turn}
    to_come = any(it.use == "turn.start" and it.id not in begun for it in run.graph.steps)
    digest = gates_digest(rows, run.id)
    return Planned(item, round=to_come and not run.began_at, guidable=to_come, digest=digest)
