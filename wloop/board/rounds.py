"""What workflows add to the board."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from wloop.api import Unit
from wloop.items.rows import EXTRACTS
from wloop.profile.layers import Profile
from wloop.profile.workflows.steps import TurnStart
from wloop.runs.plan import Item, item_of
from wloop.runs.rows import OPEN, UNBEGUN, Runs
from wloop.store.database import Store
from wloop.store.schema import events, rounds, runs, steps, turns, units, workspaces

NEWS = timedelta(days=1)
HAS_ROUNDS = sa.exists().where(rounds.c.run == runs.c.id)
"""Such a run has rows of its own, for its steps."""

# A workspace is a unit too, whose key is its path.
_HELD_BACK = (
    sa.select(steps.c.note)
    .join(runs, runs.c.id == steps.c.run)
    .join(units, units.c.id == runs.c.unit)
    .join(workspaces, workspaces.c.path == units.c.key)
    .where(workspaces.c.unit == sa.bindparam("unit"))
    .where(runs.c.state.in_(OPEN), steps.c.state == "blocked")
    .limit(1)
)


def under_way(store: Store) -> list[Item]:
    """The open runs, oldest first, but for the backlog."""
    rows = Runs(store)
    found = rows.find(runs.c.state.in_(("pending", "running")))
    return [item_of(rows, it) for it in found[::-1] if it.unit]


def backlog(store: Store) -> int:
    return int(store.rows(sa.select(sa.func.count()).where(runs.c.state == "backlog"))[0][0])


def failed_lately(store: Store) -> Iterator[Item]:
    """Those that no turn has followed. One that waits at a gate has not ended."""
    later = sa.exists().where(turns.c.unit == runs.c.unit, turns.c.started_at > runs.c.ended_at)
    later = later.where(turns.c.role.is_distinct_from(EXTRACTS))
    gave_way = sa.exists().where(
        events.c.unit == runs.c.unit,
        events.c.kind.in_(("turn.replaced", "turn.dismissed")),
        events.c.at > runs.c.began_at,
    )
    lately, rows = runs.c.ended_at > store.clock.now() - NEWS, Runs(store)
    # Asked for by state, SQLite would walk through every run that has ever failed.
    for run in rows.find(lately, ~later, ~gave_way, ~HAS_ROUNDS):
        if run.unit and run.state == "failed":
            yield item_of(rows, run)


def notices(store: Store, limit: int | None) -> list[dict[str, Any]]:
    """Those of the last day, newest first."""
    query = sa.select(events).filter_by(kind="notice").order_by(events.c.id.desc()).limit(limit)
    return [
        {
            "id": str(row.id),
            "at": row.at,
            "unit": row.unit,
            "by": row.actor,
            "text": row.data["note"],
        }
        for row in store.rows(query.where(events.c.at > store.clock.now() - NEWS))
    ]


def row_facts(store: Store, unit: Unit, profile: Profile) -> dict[str, object]:
    rows = Runs(store)
    planned = rows.find(UNBEGUN, unit=str(unit))
    nodes = (node for run in planned for node in run.graph.steps if node.use == "turn.start")
    runners = (
        step.runner or intent.manifest.runners[0]
        for step in (TurnStart.model_validate(node.arguments) for node in nodes)
        if (intent := profile.for_step(step.intent, step.role, unit.provider))
    )
    held_back = store.rows(_HELD_BACK, unit=str(unit))
    return {
        "row.pending": bool(planned),
        "row.capped": any(item_of(rows, run).capped for run in planned),
        "row.recommended": next(runners, ""),
        "row.remove_refusal": next((row.note for row in held_back), ""),
    }
