"""Timers are rows, so that one which is days away outlives every process."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wloop.store.database import Store
from wloop.store.schema import timers

_ALL = sa.select(timers)


@dataclass(frozen=True)
class Timer:
    name: str
    due_at: datetime | None
    value: Any


@dataclass(frozen=True)
class Timers:
    store: Store

    def all(self) -> dict[str, Timer]:
        return {row.name: Timer(*row) for row in self.store.rows(_ALL)}

    def get(self, name: str) -> Timer | None:
        row = self.store.row(timers, name=name)
        return Timer(*row) if row else None

    def set(self, name: str, due_at: datetime | None, value: object = None) -> None:
        self.store.put(timers, {"name": name}, due_at=due_at, value=value)

    def remove(self, name: str) -> None:
        with self.store.write() as connection:
            connection.execute(timers.delete().filter_by(name=name))
