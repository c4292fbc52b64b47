"""Routes calls to providers by id, and keeps the unit rows up to date."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

from wloop.api import EffectContext, Host, Locator, Reader, Reading, Refused, Unit
from wloop.jobs.calls import call
from wloop.registry import Registry
from wloop.store.database import Store
from wloop.store.schema import units

Result = TypeVar("Result")


class Providers:
    def __init__(self, registry: Registry, store: Store, host_of: Callable[[str], Host]) -> None:
        self.registry = registry
        self._store = store
        self._host_of = host_of
        self._connections: dict[str, Reader] = {}

    def host(
        self, kind: Literal["provider", "role", "workspace", "effect", "program"], name: str
    ) -> Host:
        """The host of the plugin that declared something."""
        return self._host_of(self.registry.owner(kind, name))

    def call(self, provider_id: str, work: Callable[[Reader], Result]) -> Result:
        provider = self.registry.provider(provider_id)

        def connected() -> Result:
            if provider_id not in self._connections:
                self._connections[provider_id] = provider.connect(
                    self.host("provider", provider_id)
                )
            return work(self._connections[provider_id])

        return call(f"the {provider_id} provider", connected)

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

    def read(self, unit: Unit) -> Reading:
        try:
            reading = self.call(unit.provider, lambda connection: connection.read(unit.key))
        except Refused as error:
            self._store.update(units, {"id": str(unit)}, read_error=error.message)
            raise
        self._store.put(
            units,
            {"id": str(unit)},
            provider=unit.provider,
            key=unit.key,
            title=reading.title,
            url=reading.url,
            basis=reading.basis,
            facts=reading.facts.model_dump(mode="json"),
            read_at=self._store.clock.now(),
            read_error=None,
        )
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
