"""The rows of watches: those that have triggered for the person, and those that have expired."""

from collections.abc import Iterator

import sqlalchemy as sa

from wloop.board.lines import Line
from wloop.board.rounds import NEWS
from wloop.profile.automations.automation import ME
from wloop.store.database import Store
from wloop.store.schema import watches


def lines(store: Store) -> Iterator[Line]:
    now = store.clock.now()
    mine = sa.select(watches).filter_by(state="triggered", notify=ME)
    # One that is still pending past its time has expired, though nothing has noticed yet.
    over = sa.select(watches).where(
        watches.c.state.in_(("pending", "expired")), watches.c.expires_at.between(now - NEWS, now)
    )
    for query in (mine.order_by(watches.c.triggered_at), over.order_by(watches.c.expires_at)):
        for row in store.rows(query):
            triggered = row.state == "triggered"
            yield Line(
                id=f"watch:{row.id}",
                state="needs_you",
                watch=row.id,
                kind="watch" if triggered else "watch_expired",
                title=row.description,
                reason=row.message if triggered else "it expired before anything triggered it",
                next=f"wloop watch {'complete' if triggered else 'show'} {row.id}",
            )
