"""The store, and everything that works on it."""

from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from wloop.api import Refused
from wloop.jobs.claims import Claims
from wloop.jobs.providers import Providers
from wloop.outbox.decisions import Outbox
from wloop.outbox.drafts import Drafts
from wloop.services.declared import Declared
from wloop.services.host import PluginHost
from wloop.store.clock import Clock
from wloop.store.database import Row, Store
from wloop.store.schema import events
from wloop.turns.history import Turn, Turns
from wloop.turns.planning import Planner
from wloop.turns.runner import Runner
from wloop.workspaces.repositories import Repositories
from wloop.workspaces.sandbox import Sandbox


class Engine:
    """Opening it also settles whatever a crash has left without an owner."""

    def __init__(self, declared: Declared | None = None, clock: Clock | None = None) -> None:
        self.declared = declared = declared or Declared()
        state = declared.home.state
        with ExitStack() as stack:
            self.store = Store(state, clock or Clock())
            stack.callback(self.store.close)
            self.claims = Claims(self.store, state / "owners")
            stack.callback(self.claims.close)
            self.repositories = Repositories(state / "repositories")
            host_of = cache(lambda name: PluginHost(name, declared, self.store, self.repositories))
            self.providers = Providers(declared.registry, self.store, host_of)
            self.drafts = Drafts(self.store, declared.registry)
            self.outbox = Outbox(self.drafts, self.providers, self.claims)
            self.turns = Turns(self.store, self.claims)
            self.turns.recover()
            self.outbox.recover()
            self._opened = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @cached_property
    def runner(self) -> Runner:
        planner = Planner(
            self.declared.config, self.providers, self.repositories, sandbox(self.declared)
        )
        return Runner(self.declared.home.state, planner, self.turns, self.outbox)

    def find_turn(self, text: str) -> Turn:
        """The turn with this id, or the latest on this unit, or with no text the latest of all."""
        found = [] if text else self.turns.latest(1)
        for provider in self.declared.registry.providers:
            with suppress(Refused):
                found += self.turns.latest(1, unit=str(self.providers.locate(provider, text)))
        return found[0] if found else self.turns.get(text)

    def events(self, limit: int, kind: str | None) -> list[Row]:
        """The latest events, oldest first."""
        query = sa.select(events).order_by(events.c.id.desc()).limit(limit)
        return self.store.rows(query.filter_by(kind=kind) if kind else query)[::-1]


def sandbox(declared: Declared) -> Sandbox:
    home, here = declared.home, Path.cwd()
    checkouts = [path for path in (here, *here.parents) if (path / ".git").exists()]
    hidden = [Path.home(), home.state, home.profile, home.config, *checkouts]
    return Sandbox(hidden, [Path(path) for path in declared.config.settings.sandbox.read])
