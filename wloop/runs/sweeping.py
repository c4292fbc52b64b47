"""One pass of the workflows over a provider's units, and what counts as backlog in it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from wloop.api import Lister, Reader, Reading, Refused, Unit
from wloop.api.facts import fact_values
from wloop.api.providers import prefix_of
from wloop.jobs.providers import Providers
from wloop.jobs.stored import stored_reading
from wloop.profile.workflows.workflow import Workflow
from wloop.runs.planning import Planner
from wloop.runs.rows import UNBEGUN
from wloop.store.schema import TRACKED, sources, units

SETTLING = timedelta(days=1)
"""For so long after the first sync, a unit on which nothing happens is still backlog: some of what
was already true of it, such as that a conflict lasts, shows only with time."""
_SEEN = sa.select(units.c.id).where(units.c.seen.is_not(None))


@dataclass(frozen=True)
class Sweeper:
    planner: Planner
    providers: Providers

    @contextmanager
    def syncing(
        self, provider: str, found: Sequence[Unit]
    ) -> Iterator[Callable[[Unit, Reading, bool], None]]:
        """Gives what a sync calls for each unit that it has read."""
        store, room = self.planner.runs.store, room_in_one_sweep()
        now, backlog = store.clock.now(), self._backlog(provider, found)
        known, until = dict(backlog["units"]), datetime.fromisoformat(backlog["until"])
        settled, met = now > until, self._met(found)

        def see(unit: Unit, reading: Reading, tracked: bool) -> None:
            if reading.open and not tracked:
                self.planner.graph.withdraw_unbegun("it has left the board", unit=str(unit))
                return
            mark = self._fingerprint(unit, reading)
            # A service's rate limit can spread what was already there over many syncs.
            late = unit.key not in met and self._quiet_since(unit, reading, until - SETTLING)
            first = known.pop(str(unit), None if late else "")
            if old := first is None or (first == mark and not settled):
                known[str(unit)] = mark
            self.planner.sweep(unit, reading, old, room)

        try:
            yield see
        finally:
            if known != backlog["units"]:
                store.update(sources, {"provider": provider}, backlog=backlog | {"units": known})

    def sweep_listed(self, provider: str) -> None:
        if (keys := self.providers.call(provider, _keys)) is None:
            return
        room, runs = room_in_one_sweep(), self.planner.runs
        for unit, reading in self._read_all(provider, keys):
            self.planner.sweep(unit, reading, False, room)
        for run in runs.find(UNBEGUN):
            if run.target.provider == provider and run.target.key not in keys:
                self.planner.graph.withdraw_unbegun("it has ended", id=run.id)

    def known(self, provider: str) -> Iterator[tuple[Unit, Reading]]:
        """Its open units: a lister's as they are now, and the board's as the last sync saw them."""
        if (keys := self.providers.call(provider, _keys)) is not None:
            yield from self._read_all(provider, keys)
            return
        declared = self.providers.registry.provider(provider)
        query = sa.select(units).filter_by(provider=provider, open=True, read_error=None)
        for row in self.planner.runs.store.rows(query.where(units.c.tracked.in_(TRACKED))):
            if reading := stored_reading(declared, row):
                yield Unit(provider, row.key), reading

    def _read_all(self, provider: str, keys: Sequence[str]) -> Iterator[tuple[Unit, Reading]]:
        for unit in (Unit(provider, key) for key in keys):
            try:
                reading = self.providers.read(unit)
            except Refused:
                continue
            yield unit, reading

    def _backlog(self, provider: str, found: Sequence[Unit]) -> dict[str, Any]:
        """The units of the first sync, each with its fingerprint once it has been read."""
        store = self.planner.runs.store
        with store.write():
            rows = store.rows(sa.select(sources.c.backlog).filter_by(provider=provider))
            if rows and rows[0].backlog:
                return dict(rows[0].backlog)
            now = store.clock.now()
            first = {"until": (now + SETTLING).isoformat(), "units": dict.fromkeys(map(str, found))}
            begun = {} if rows else {"tried_at": now}
            store.put(sources, {"provider": provider}, backlog=first, **begun)
            return first

    def _met(self, found: Sequence[Unit]) -> set[str]:
        """The keys of those that some sync has read."""
        matching = self.planner.runs.store.matching
        return {it.key for it in found if matching(_SEEN, units, None, {"id": str(it)})}

    def _quiet_since(self, unit: Unit, reading: Reading, moment: datetime) -> bool:
        quiet = self._fact(unit, reading, "quiet_for", None)
        return isinstance(quiet, timedelta) and quiet > self.planner.runs.store.clock.now() - moment

    def _fingerprint(self, unit: Unit, reading: Reading) -> str:
        return f"={self._fact(unit, reading, 'fingerprint', reading.basis)}"

    def _fact(self, unit: Unit, reading: Reading, name: str, default: object) -> object:
        prefix = prefix_of(self.providers.registry.provider(unit.provider))
        return fact_values(reading.facts, prefix).get(f"{prefix}.{name}", default)


def room_in_one_sweep() -> Callable[[Workflow], bool]:
    planned: Counter[str] = Counter()

    def room(workflow: Workflow) -> bool:
        planned[workflow.name] += 1
        return not 0 < workflow.limits.per_run < planned[workflow.name]

    return room


def _keys(connection: Reader) -> list[str] | None:
    return list(connection.keys()) if isinstance(connection, Lister) else None
