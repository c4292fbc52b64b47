"""A `delay` is a time in which a person can stop something, so it counts only if they could."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from wloop.store.database import Row, Store
from wloop.store.schema import gates

_OPEN = sa.select(gates).where(gates.c.state == "open", gates.c.due_at.is_not(None))


@dataclass(frozen=True)
class Windows:
    store: Store

    def open(self, **equal: object) -> list[Row]:
        return self.store.matching(_OPEN, gates, None, equal)

    def restart_lapsed(self, before: datetime) -> None:
        with self.store.write():
            for gate in self.open():
                if gate.due_at <= before:
                    self.restart(gate, "it ran out while the daemon was not awake")

    def restart(self, gate: Row, why: str) -> None:
        window = length(gate)
        due_at = self.store.clock.now() + window
        with self.store.write():
            where = {"id": gate.id, "state": "open", "due_at": gate.due_at}
            if self.store.update(
                gates, where, due_at=due_at, window_seconds=window.total_seconds()
            ):
                data = {"note": why, "due_at": due_at.isoformat()}
                unit = None if gate.kind == "fire" else gate.subject
                self.store.log("window.restarted", gate.id, unit, "wloop", **data)


def length(gate: Row) -> timedelta:
    """Older stores hold only its end. Its gate was opened before it began, so this errs long."""
    if gate.window_seconds is None:
        return timedelta(seconds=(gate.due_at - gate.created_at).total_seconds())
    return timedelta(seconds=gate.window_seconds)
