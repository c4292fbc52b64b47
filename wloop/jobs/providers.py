"""Routes calls to providers by id, and keeps the unit rows up to date."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, TypeVar, cast

import sqlalchemy as sa

from wloop.api import (
    Capturer,
    EffectContext,
    Host,
    Keeper,
    Locator,
    Poller,
    Provider,
    Reader,
    Reading,
    Recaller,
    Refused,
    Unit,
)
from wloop.jobs.calls import call, explained
from wloop.jobs.links import Links
from wloop.jobs.stored import facts_to_store
from wloop.registry import Registry
from wloop.store.database import Store
from wloop.store.schema import units

NEEDS_YOU, WAITS = 0, 1
"""The rank of a unit's row. One that has ended has none."""

Result = TypeVar("Result")


class Providers:
    def __init__(self, registry: Registry, store: Store, host_of: Callable[[str], Host]) -> None:
        self.registry = registry
        self.links = Links(store)
        self._store = store
        self._host_of = host_of
        self._connections: dict[str, Reader] = {}
        self.on_read: Callable[[Unit, Reading], None] = lambda unit, reading: None
        """Told of each reading that is neither made up nor recalled."""

    def host(
        self,
        kind: Literal["provider", "role", "workspace", "effect", "step", "tool", "program"],
        name: str,
    ) -> Host:
        """The host of the plugin that declared something."""
        return self._host_of(self.registry.owner(kind, name))

    def call(
        self, provider_id: str, work: Callable[[Reader], Result], seconds: float | None = None
    ) -> Result:
        provider = self.registry.provider(provider_id)
        return call(f"the {provider_id} provider", lambda: work(self._connected(provider)), seconds)

    def _connected(self, provider: Provider) -> Reader:
        if provider.id not in self._connections:
            self._connections[provider.id] = provider.connect(self.host("provider", provider.id))
        return self._connections[provider.id]

    def keep(self, unit: Unit, subject: str, change: Callable[[Keeper], None]) -> None:
        """Change a task inside the open transaction. A failure does not undo its cause."""
        try:
            with self._store.write() as connection, connection.begin_nested():
                if isinstance(it := self._connected(self.registry.provider(unit.provider)), Keeper):
                    change(it)
        except Exception as error:
            self._store.log("task.unchanged", subject, str(unit), "wloop", note=explained(error))

    def locate(self, provider_id: str, text: str) -> Unit:
        """The unit that a person means by a key, `provider:key` or an address."""
        provider = self.registry.provider(provider_id)
        text = text.strip()

        def find(connection: Reader) -> str:
            if key := provider.parse_key(text.removeprefix(f"{provider_id}:")):
                return key
            if isinstance(connection, Locator):
                return connection.locate(text)
            raise Refused("bad_unit", f"{text[:200]!r} does not name a {provider.noun}")

        return Unit(provider_id, self.call(provider_id, find))

    def search(self, provider_ids: Iterable[str], text: str) -> tuple[list[Unit], list[Refused]]:
        """The unit that each of these providers takes the text for, and why the others do not."""
        found, refusals = [], []
        for provider_id in provider_ids:
            try:
                found.append(self.locate(provider_id, text))
            except Refused as error:
                refusals.append(error)
        return found, refusals

    def find(self, text: str, among: Sequence[str] = ()) -> Unit:
        """The unit that a key or an address names, whichever of these providers' it is."""
        ids = among or list(self.registry.providers)
        named = [each for each in ids if text.strip().startswith(f"{each}:")] or ids
        if len(named) == 1:
            return self.locate(named[0], text)
        found, refusals = self.search(ids, text)
        if len(found) > 1:
            raise Refused("ambiguous", f"that could be {' or '.join(map(str, found))}; say which")
        if found:
            return found[0]
        # A provider that knows the form of the address says best what is wrong with it.
        if telling := [error for error in refusals if error.code != "bad_unit"]:
            raise telling[0]
        nouns = " or ".join(self.registry.providers[each].noun for each in among) or "unit"
        hint = f"give a URL, or PROVIDER:KEY with one of {', '.join(ids)}"
        raise Refused("bad_unit", f"{text[:200]!r} names no {nouns}; {hint}")

    def holds_units(self, provider_id: str) -> bool:
        return self.call(provider_id, lambda connection: isinstance(connection, Capturer))

    def capture(self, provider_ids: Iterable[str], title: str, notes: str, repo: str) -> Unit:
        """A new unit, of the first of these providers that can make one."""

        def capture(connection: Reader) -> str:
            assert isinstance(connection, Capturer)
            return connection.capture(title, notes, repo)

        for provider_id in filter(self.holds_units, provider_ids):
            return Unit(provider_id, self.call(provider_id, capture))
        raise Refused("no_provider", self.registry.why_missing("task"))

    def read(self, unit: Unit, made_up: Reading | None = None) -> Reading:
        return self._read(unit, lambda reader: reader.read(unit.key), made_up)

    def recall(self, unit: Unit) -> Reading:
        def ask(it: Reader) -> Reading:
            return it.recall(unit.key) if isinstance(it, Recaller) else it.read(unit.key)

        return self._read(unit, ask, fresh=False)

    def refresh(self, unit: Unit) -> Reading:
        """Read it in a sync, where the provider may go by what its poll showed."""
        return self._read(unit, lambda poller: cast(Poller, poller).refresh(unit.key))

    def _read(
        self,
        unit: Unit,
        ask: Callable[[Reader], Reading],
        made_up: Reading | None = None,
        *,
        fresh: bool = True,
    ) -> Reading:
        try:
            reading = made_up or self.call(unit.provider, ask)
        except Refused as error:
            self._store.update(units, {"id": str(unit)}, read_error=error.message)
            raise
        if self._store.rows(sa.select(units.c.id).filter_by(id=str(unit), adopted=True)):
            reading = replace(reading, yours=True)
        standing = reading.standing
        self._store.put(
            units,
            {"id": str(unit)},
            provider=unit.provider,
            key=unit.key,
            title=reading.title,
            url=reading.url,
            basis=reading.basis,
            facts=facts_to_store(reading),
            read_at=self._store.clock.now(),
            read_error=None,
            open=reading.open,
            kind=standing.kind,
            reason=standing.reason,
            rank=None if not reading.open else NEEDS_YOU if standing.needs_you else WAITS,
        )
        if fresh and not made_up:
            self.on_read(unit, reading)
        return reading

    def apply(self, effects: Iterable[str], unit: Unit, basis: str, subject: str) -> None:
        """Apply effects inside the open transaction. One that fails does not undo its cause."""
        for name in effects:
            try:
                with self._store.write() as connection, connection.begin_nested():
                    host = self.host("effect", name)
                    self.registry.effects[name].apply(
                        EffectContext(host=host, unit=unit, basis=basis)
                    )
            except Exception as error:
                self._store.log(
                    "effect.failed", subject, str(unit), "wloop", effect=name, note=repr(error)
                )
