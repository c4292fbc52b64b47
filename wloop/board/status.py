"""The board: what needs the person, what is running, and what waits on others.

It reads only stored rows, and no more of them than it shows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from wloop.board import activity, asked, fires, rounds, watches
from wloop.board.lines import Line
from wloop.jobs.claims import Claims
from wloop.jobs.providers import NEEDS_YOU, WAITS
from wloop.runs.plan import Item
from wloop.store.database import Row, Store
from wloop.store.schema import TRACKED, sources, spend, units

STATES = ("needs_you", "running", "waiting", "muted")


@dataclass(frozen=True)
class Spent:
    usd: float
    estimated: bool
    turns: int


@dataclass(frozen=True)
class Status:
    rows: list[Line]
    counts: dict[str, int]
    """By state, shown or not."""
    spend: dict[str, Spent]
    sources: list[dict[str, Any]]
    backlog: int
    """How many runs wait because their unit was there before the first sync."""
    notices: list[dict[str, Any]]


def status(store: Store, claims: Claims, limit: int | None, installed: Collection[str]) -> Status:
    """`limit` is for each state. What wloop itself waits for or does is always shown.

    Any other unit is shown only while its provider is `installed`, since nothing else syncs it.
    """
    items = rounds.under_way(store)
    lines = _own(store, claims, items)
    own = [line.id for line in lines]
    counts = {state: sum(line.state == state for line in lines) for state in STATES}
    quiet = units.c.muted.is_(True)
    for state, which in [
        ("needs_you", (units.c.rank == NEEDS_YOU) & ~quiet),
        ("waiting", (units.c.rank == WAITS) & ~quiet),
        ("muted", units.c.rank.is_not(None) & quiet),
    ]:
        # As bare columns these two would lead SQLite to their own indexes, and to every row.
        where = [which, (units.c.tracked + "").in_(TRACKED), units.c.id.not_in(own)]
        where.append((units.c.provider + "").in_(installed))
        ((count,),) = store.rows(sa.select(sa.func.count()).where(*where))
        counts[state] += count
        page = _units().where(*where).order_by(units.c.id).limit(limit)
        if count and limit != 0:
            lines += [_of_unit(row, state) for row in store.rows(page)]
    lines = _with_plans(lines, items)
    lines.sort(key=lambda line: STATES.index(line.state))
    periods = {"day": timedelta(days=1), "week": timedelta(days=7)}
    spent = {name: _spent(store, period) for name, period in periods.items()}
    told = rounds.notices(store, limit)
    synced = [source for source in sources_of(store) if source["id"] in installed]
    return Status(lines, counts, spent, synced, rounds.backlog(store), told)


def lines_of(store: Store, claims: Claims, ids: Sequence[str]) -> list[Line]:
    """Those of these that are known, in this order. One off the board is `idle` or `ended`."""
    items = rounds.under_way(store)
    found = {line.id: line for line in _own(store, claims, items)}
    more = _units().add_columns(units.c.rank, units.c.tracked, units.c.muted)
    for row in store.rows(more.where(units.c.id.in_(set(ids) - set(found)))):
        found[row.id] = _of_unit(row, _state_of(row))
    return _with_plans([found[each] for each in ids if each in found], items)


def _own(store: Store, claims: Claims, items: Sequence[Item]) -> list[Line]:
    """What wloop itself waits for or does."""
    own: dict[str, Line] = {}
    for line in activity.lines(store, items):
        own.setdefault(line.id, line)
    known = {row.id: row for row in store.rows(_units().where(units.c.id.in_(own)))}
    lines = [_described(line, known.get(line.id)) for line in own.values()]
    return [*lines, *asked.lines(store, claims), *fires.lines(store), *watches.lines(store)]


def _with_plans(lines: Sequence[Line], items: Sequence[Item]) -> list[Line]:
    planned: dict[str, list[str]] = {}
    for item in items:
        if item.state in ("run", "blocked") or item.due_at:
            planned.setdefault(item.unit, []).append(f"{item.workflow} {_doing(item)} {item.told}")
    return [replace(line, planned=planned.get(line.id, ())) for line in lines]


def _doing(item: Item) -> str:
    if item.state == "blocked":
        return "is held back:"
    return "is planned" if item.due_at else "is planned:"


def sources_of(store: Store) -> list[dict[str, Any]]:
    return [_source(row) for row in store.rows(sa.select(sources).order_by(sources.c.provider))]


def _units() -> sa.Select[*tuple[Any, ...]]:
    shown = ("id", "title", "url", "kind", "reason", "read_error", "read_at")
    return sa.select(*(units.c[name] for name in shown))


def _state_of(row: Row) -> str:
    if row.rank is None:
        return "ended"
    if row.tracked not in TRACKED:
        return "idle"
    if row.muted:
        return "muted"
    return "needs_you" if row.rank == NEEDS_YOU else "waiting"


def _of_unit(row: Row, state: str) -> Line:
    """A unit as its provider tells of it, where wloop has nothing going on."""
    line = Line(id=row.id, state=state, kind=row.kind or "", reason=row.reason or "")
    return _described(line, row)


def _described(line: Line, row: Row | None) -> Line:
    if row is None:
        return line
    return replace(
        line, title=row.title, url=row.url, stale=bool(row.read_error), read_at=row.read_at
    )


def _spent(store: Store, period: timedelta) -> Spent:
    guessed = sa.func.count().filter(spend.c.estimated.is_(True))
    query = sa.select(sa.func.coalesce(sa.func.sum(spend.c.usd), 0.0), guessed, sa.func.count())
    ((usd, estimates, count),) = store.rows(query.where(spend.c.at > store.clock.now() - period))
    return Spent(usd, bool(estimates), count)


def _source(row: Row) -> dict[str, Any]:
    whole = "partial" if row.synced_at == row.tried_at else "failed"
    state = "throttled" if row.wait_until else whole if row.error else "synced"
    told = {
        key: value for key, value in row._asdict().items() if key not in ("provider", "backlog")
    }
    return {"id": row.provider, "state": state, **told}
