"""The rows that are old, and that nothing reads any more."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from wloop.automations.cursors import Cursors
from wloop.automations.intake import SCHEDULE
from wloop.automations.listening import LISTEN
from wloop.outbox import draft
from wloop.runs import rows as run_rows
from wloop.runs import triggers
from wloop.services import notifications
from wloop.store.database import Store
from wloop.store.schema import claims, drafts, entries, events, fires, gates, runs, told, turns
from wloop.store.schema import watches as watch_rows
from wloop.store.timers import Timers
from wloop.store.transfer import pages
from wloop.turns.setup import BROKEN, FIXED
from wloop.watches import watch
from wloop.watches.matching import kind_of

Condition = sa.ColumnElement[bool]
KEPT_PREFIXES = ("draft.", "token.", "store.", kind_of(""))
"""Who approved what, who had access, and the keys by which a repeated event is known."""
KEPT_KINDS = (BROKEN, FIXED, "agent.landed", "turn.replaced", "turn.dismissed")
"""The board and `setup` read these as state."""
OPEN_RUNS = sa.select(runs.c.id).where(runs.c.state.in_(run_rows.OPEN))
NEEDED_TURNS = sa.union(
    sa.select(turns.c.id).where(turns.c.ended_at.is_(None) | turns.c.run.in_(OPEN_RUNS)),
    sa.select(gates.c.turn).where(gates.c.state == "open", gates.c.turn.is_not(None)),
    sa.select(drafts.c.turn).where(drafts.c.state.in_(draft.LISTED), drafts.c.turn.is_not(None)),
)


def prune_rows(store: Store, before: datetime, *, dry_run: bool) -> dict[str, int]:
    """In short transactions, so that a daemon goes on working."""
    removed = {}
    for name, table, where in [
        ("events", events, _events(store, before)),
        ("transcript_entries", entries, _entries(before)),
        ("fires", fires, _fires(before)),
        ("claims", claims, claims.c.owner.is_(None) & (claims.c.lease_until < before)),
    ]:
        (key,) = table.primary_key.columns
        # SQLite would give the number of the newest row again.
        older = key < sa.select(sa.func.max(key)).correlate(None).scalar_subquery()
        removed[name] = 0
        for page in pages(store, table, where, older, keys_only=True):
            removed[name] += len(page)
            if not dry_run:
                with store.write() as connection:
                    connection.execute(table.delete().where(key.in_([it[0] for it in page]), where))
    return removed


def _events(store: Store, before: datetime) -> Condition:
    open_units = sa.select(runs.c.unit).where(runs.c.id.in_(OPEN_RUNS), runs.c.unit.is_not(None))
    open_watches = sa.select(watch_rows.c.id).where(watch_rows.c.state.in_(watch.OPEN))
    needed = [
        events.c.kind.in_(KEPT_KINDS),
        *(events.c.kind.startswith(prefix) for prefix in KEPT_PREFIXES),
        events.c.run.is_not(None) & events.c.run.in_(OPEN_RUNS),
        events.c.unit.is_not(None) & events.c.unit.in_(open_units),
        events.c.subject.in_(NEEDED_TURNS),
        events.c.subject.in_(open_watches),
        *_unread(store),
    ]
    return (events.c.at < before) & ~sa.or_(*needed)


def _unread(store: Store) -> Iterator[Condition]:
    for cursor in Cursors(store).all().values():
        if provider := cursor.trigger.get("provider"):
            # Those behind the cursor too: a message that moves to a thread is told again.
            yield events.c.kind.startswith(f"{provider}.", autoescape=True)
        elif "cron" not in cursor.trigger:
            yield events.c.id >= cursor.event
    for name, timer in Timers(store).all().items():
        if name.startswith(triggers.PREFIX):
            kinds = timer.value["trigger"].split()
            yield (events.c.id > timer.value["cursor"]) & events.c.kind.in_(kinds)
        elif name == notifications.CURSOR and not store.shared:
            # A team's cursors are by machine. This one came with a move, and never advances.
            yield (events.c.id > timer.value) & events.c.kind.in_(sorted(notifications.KINDS))


def _entries(before: datetime) -> Condition:
    ended = sa.exists().where(turns.c.id == entries.c.turn, turns.c.ended_at < before)
    return ended & entries.c.turn.not_in(NEEDED_TURNS)


def _fires(before: datetime) -> Condition:
    """A caller may send its key again at any time. A trigger's cursor never goes back."""
    fire, later = fires.c, fires.alias()
    by_cursor = ((fire.source == SCHEDULE) & fire.key.startswith(f"{SCHEDULE} ")) | (
        (fire.source == LISTEN) & fire.key.startswith("event ")
    )
    with_work = sa.exists().where(turns.c.id == fire.turn, turns.c.result != "")
    # The next fire of a lane may go on in the conversation of its last.
    followed = sa.exists().where(later.c.lane == fire.lane, later.c.started_at > fire.started_at)
    return sa.and_(
        fire.ended_at < before,
        fire.key.is_(None) | by_cursor,
        fire.turn.is_(None) | (fire.turn.not_in(NEEDED_TURNS) & followed & ~with_work),
        fire.run.is_(None) | fire.run.not_in(OPEN_RUNS),
        ~sa.exists().where(told.c.fire == fire.id),
    )
