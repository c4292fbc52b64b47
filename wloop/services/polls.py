"""When each provider is synced: every `sweep.fast`, and sooner after a webhook or a listener."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import sqlalchemy as sa

from wloop.api import Reader, Receiver, Refused
from wloop.jobs.due import Due
from wloop.store.schema import sources
from wloop.store.timers import Timer, Timers

if TYPE_CHECKING:
    from wloop.services.engine import Engine

AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)
GATHER = timedelta(seconds=1)
"""One push makes a handful of webhooks, and one sync should answer them all."""
GAP = timedelta(seconds=20)
"""Between the syncs that webhooks cause, however many come."""
_SOURCES = sa.select(sources)


def due(engine: "Engine") -> list[Due]:
    timers = Timers(engine.store).all()
    waits = {row.provider: row.wait_until for row in engine.store.rows(_SOURCES)}
    found = []
    for provider in engine.declared.registry.providers:
        at = next_round(engine, timers.get(f"sync {provider}"))
        if (hook := timers.get(f"webhook {provider}")) and hook.due_at:
            at = min(at, hook.due_at)
        found.append(Due("sync", provider, max(at, waits.get(provider) or at)))
    return found


def next_round(engine: "Engine", timer: Timer | None) -> datetime:
    """It goes by the last round, so that a shorter `sweep.fast` applies as soon as it is saved."""
    if timer is None or timer.due_at is None:
        return AT_ONCE
    last = datetime.fromisoformat(timer.value)
    if last > engine.store.clock.now():
        return AT_ONCE
    return min(timer.due_at, last + engine.declared.config.settings.sweep.fast)


def wind(engine: "Engine", name: str) -> None:
    now, fast = engine.store.clock.now(), engine.declared.config.settings.sweep.fast
    Timers(engine.store).set(name, now + fast, now.isoformat())


def perform(engine: "Engine", provider: str) -> None:
    store, timers, name = engine.store, Timers(engine.store), f"webhook {provider}"
    with store.write():
        # Before the first request, so that a daemon which keeps crashing does not keep polling.
        wind(engine, f"sync {provider}")
        if (hook := timers.get(name)) and hook.due_at:
            now = store.clock.now()
            timers.set(name, now + GAP, {"answered": now.isoformat(), "waits": False})
        failed = store.rows(sa.select(sources.c.error).filter_by(provider=provider))
    synced = engine.syncer.sync(provider)
    with store.write():
        wind(engine, f"sync {provider}")
        if (hook := timers.get(name)) and hook.due_at and not hook.value["waits"]:
            timers.set(name, None, hook.value)
        if synced and synced.error != (failed[0].error if failed else ""):
            note = synced.error or f"{synced.units} read"
            store.log(f"sync.{synced.state}", provider, None, "wloop", note=note)


def receive(engine: "Engine", provider: str, headers: Mapping[str, str], body: bytes) -> bool:
    """Whether a webhook calls for a sync. If so, that is stored by the time this returns."""

    def ask(connection: Reader) -> Sequence[str]:
        if not isinstance(connection, Receiver):
            raise Refused("no_webhooks", f"{provider} takes no webhooks")
        return list(connection.webhook(headers, body))

    if not (keys := engine.providers.call(provider, ask)):
        return False
    hasten(engine, provider, "webhook.received", keys)
    return True


def hasten(engine: "Engine", provider: str, event: str, keys: Sequence[str]) -> None:
    """Store that the next sync is to come soon."""
    store, timers, name = engine.store, Timers(engine.store), f"webhook {provider}"
    with store.write():
        hook = timers.get(name)
        if not (hook and hook.due_at and hook.value["waits"]):
            answered = datetime.fromisoformat(hook.value["answered"]) if hook else AT_ONCE
            at = max(store.clock.now() + GATHER, answered + GAP)
            timers.set(name, at, {"answered": answered.isoformat(), "waits": True})
            store.log(event, provider, None, provider, note=", ".join(keys[:5]))
