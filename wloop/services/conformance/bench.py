"""A real engine in a temporary home, connected to a provider's double."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import tomlkit

from wloop.api import Double, Lister, Poller, Provider, Reader, Reading, Unit
from wloop.services.conformance.findings import Fault
from wloop.services.conformance.isolation import isolated
from wloop.services.engine import Engine
from wloop.store.clock import SkippingClock

MOST_READ = 20


@dataclass(frozen=True)
class Bench:
    provider: Provider
    double: Double
    engine: Engine

    @property
    def unit(self) -> Unit:
        return Unit(self.provider.id, self.double.key)


@dataclass
class Seen:
    """What a connection gave, each by a phrase that says where it came from."""

    keys: list[tuple[str, str]] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)


@contextmanager
def bench(plugin: str, provider: Provider) -> Iterator[Bench]:
    assert provider.double
    with isolated() as root:
        (root / "double").mkdir()
        with provider.double(root / "double") as double:
            os.environ.update(double.secrets)
            config = tomlkit.dumps({"plugins": {plugin: dict(double.settings)}})
            (root / "home/config.toml").write_bytes(config.encode())
            with Engine(clock=SkippingClock()) as engine:
                if problems := engine.declared.config.problems:
                    faults = [f"{it.field}: {it.message}" for it in problems]
                    raise Fault(faults, "make Double.settings fit the model of wloop_config")
                yield Bench(provider, double, engine)


def look(it: Bench) -> Seen:
    """Read the double's unit, and what a sync or a sweep would."""
    seen = Seen(keys=[("Double.key", it.double.key)])

    def ask(connection: Reader) -> None:
        seen.readings[f"read({it.double.key!r})"] = connection.read(it.double.key)
        if isinstance(connection, Poller):
            keys = list(connection.poll() or ())
            seen.keys += [("poll()", key) for key in keys]
            seen.readings |= {f"refresh({k!r})": connection.refresh(k) for k in keys[:MOST_READ]}
        elif hasattr(connection, "poll"):
            raise Fault("it has poll but no refresh, so it is never synced", "add refresh(key)")
        if isinstance(connection, Lister):
            keys = list(connection.keys())
            seen.keys += [("keys()", key) for key in keys]
            seen.readings |= {f"read({k!r})": connection.read(k) for k in keys[:MOST_READ]}

    it.engine.providers.call(it.provider.id, ask)
    for source, reading in seen.readings.items():
        if not isinstance(reading, Reading):
            raise Fault(f"{source} returned a {type(reading).__name__}", "return an api.Reading")
    return seen
