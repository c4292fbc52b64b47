"""The store, and everything that works on it."""

import os
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import sqlalchemy as sa

from wloop.api import Reading, Refused, Unit
from wloop.board.inventory import Inventory
from wloop.board.syncing import See, Syncer
from wloop.items.rows import Items
from wloop.jobs.claims import LEASE, Claims
from wloop.jobs.providers import Providers
from wloop.jobs.team import Team
from wloop.outbox.decisions import Outbox
from wloop.outbox.drafts import Drafts
from wloop.runs.rows import Runs
from wloop.services import gate_rules
from wloop.services.approval import Rulebook
from wloop.services.declared import Declared
from wloop.services.finding import Finder
from wloop.services.host import PluginHost
from wloop.services.own.life import OwnTurns
from wloop.store.clock import Clock
from wloop.store.database import Row, Store
from wloop.store.schema import events, watches
from wloop.turns.answers import Answers
from wloop.turns.briefs import Briefs
from wloop.turns.builder import Builder
from wloop.turns.crews import Crews
from wloop.turns.execution import Executor
from wloop.turns.history import Turns
from wloop.turns.intake import Intakes
from wloop.turns.pauses import Pauses
from wloop.turns.placing import Placer
from wloop.turns.planning import Planner
from wloop.turns.processes.confinement import choose
from wloop.turns.runner import Runner
from wloop.turns.sessions import Sessions
from wloop.turns.starting import Starter
from wloop.turns.tools.assignment import Duty, Tool
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.repositories import Repositories
from wloop.workspaces.sandbox import Sandbox
from wloop.workspaces.whereabouts import Whereabouts

if TYPE_CHECKING:
    from wloop.services.asked import Asked
    from wloop.services.firing import Firing
    from wloop.services.flows import Flows
    from wloop.services.watching import Watching
    from wloop.watches.rows import Watches

_STATES = sa.select(watches.c.state)


class Engine:
    """Opening it also settles whatever a crash has left without an owner."""

    def __init__(self, declared: Declared | None = None, clock: Clock | None = None) -> None:
        self.declared = declared = declared or Declared()
        state = declared.home.state
        with ExitStack() as stack:
            self.store = open_store(declared, clock or Clock())
            stack.callback(self.store.close)
            lease = declared.lease if self.store.shared else LEASE
            self.claims = Claims(self.store, state / "owners", lease)
            stack.callback(self.claims.close)
            self.machine = self.claims.machine
            self.whereabouts = Whereabouts(self.store, self.machine)
            self.repositories = Repositories(state / "repositories")
            self.host_of = cache(lambda name: PluginHost(name, self))
            self.providers = Providers(declared.registry, self.store, self.host_of)
            self.drafts = Drafts(self.store, declared.registry)
            self.outbox = Outbox(self.drafts, self.providers, self.claims)
            self.turns = Turns(self.store, self.claims)
            self.answers = Answers(self.turns)
            self.sessions = Sessions(self.store, state / "sessions", self.whereabouts)
            self.items = Items(self.store)
            self.pauses = Pauses(self.store)
            self.inventory = Inventory(self.store, self.pauses)
            self.syncer = Syncer(
                self.store,
                self.claims,
                self.providers,
                self.inventory,
                self._sweep,
                lambda: declared.config.settings.sweep.timeout,
                read_watched=self._read_watched,
            )
            self.providers.on_read = self._on_read
            self.rulebook = Rulebook(self)
            self.find = Finder(self)
            self.runs = Runs(self.store)
            self.intakes = Intakes(self.store, self.claims)
            self.settle()
            self._opened = stack.pop_all()

    def settle(self) -> None:
        self.turns.recover()
        OwnTurns(self).sweep()
        self.intakes.recover()
        self.outbox.recover()
        gate_rules.apply(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @cached_property
    def crews(self) -> Crews:
        declared = self.declared
        return Crews(declared.config, declared.registry, sandbox(declared), self.pauses)

    @cached_property
    def workspaces(self) -> Workspaces:
        @cache
        def usable() -> Sandbox | None:
            level, _ = choose(self.declared.config.settings.sandbox.mode, self.crews.sandbox)
            return self.crews.sandbox if level == "bubblewrap" else None

        state = self.declared.home.state
        return Workspaces(state, self.store, self.claims, self.repositories, usable)

    @cached_property
    def placer(self) -> Placer:
        return Placer(self.declared.config, self.providers, self.repositories, self.workspaces)

    @cached_property
    def runner(self) -> Runner:
        profile = self.declared.profile
        starter = Starter(
            profile,
            self.providers,
            self.turns,
            self.sessions,
            self.rulebook.of_intent,
            self.watch_tools,
        )
        executor = Executor(self.turns, self.crews, self.workspaces)
        briefs = Briefs(profile, Builder(starter, executor, self.placer, self.repositories))
        return Runner(Planner(self.providers, self.crews, self.placer, briefs), starter, executor)

    @cached_property
    def flows(self) -> "Flows":
        from wloop.services.flows import Flows

        return Flows(self)

    @cached_property
    def asked(self) -> "Asked":
        from wloop.services.asked import Asked

        return Asked(self)

    @cached_property
    def firing(self) -> "Firing":
        from wloop.services.firing import Firing

        return Firing(self)

    @cached_property
    def watching(self) -> "Watching":
        from wloop.services.watching import Watching

        return Watching(self)

    @property
    def watches(self) -> "Watches":
        return self.watching.watches

    def watch_tools(
        self, duty: Duty, name: str, unit: str, others: Collection[str]
    ) -> dict[str, Tool]:
        from wloop.services.watch_tools import plain_tools

        return plain_tools(self, duty, name, unit, others)

    def _on_read(self, unit: Unit, reading: Reading) -> None:
        # Not by state too, for which SQLite might walk every pending watch.
        if ("pending",) in self.store.matching(_STATES, watches, None, {"unit": str(unit)}):
            self.watching.test_unit(unit, reading)

    def _read_watched(self, provider: str, since: datetime) -> None:
        if self.store.matching(_STATES, watches, 1, {"state": "pending"}):
            self.watching.units.read_all(provider, since)

    def odd_one_out(self) -> str:
        """Why this machine may not act for the team by its files, or nothing."""
        if not self.store.shared:
            return ""
        return Team.of(self.store).doubt(self.declared.latest.fingerprint)

    def _sweep(self, provider: str, units: Sequence[Unit]) -> AbstractContextManager[See]:
        return self.flows.sweeper.syncing(provider, units)

    def events(self, limit: int, kind: str | None) -> list[Row]:
        """The latest events, oldest first."""
        query = sa.select(events).order_by(events.c.id.desc()).limit(limit)
        return self.store.rows(query.filter_by(kind=kind) if kind else query)[::-1]


def open_store(declared: Declared, clock: Clock) -> Store:
    state = declared.home.state
    try:
        if os.pathsep not in str(state):
            return Store(state, clock, declared.database_url)
        fault = f"a turn's PATH cannot hold a directory with {os.pathsep} in its name"
    except OSError as error:
        fault = str(error.strerror)
    raise Refused(
        "home", f"cannot keep state in {state} ({fault}); set WLOOP_HOME to another place"
    )


def sandbox(declared: Declared) -> Sandbox:
    home, here = declared.home, Path.cwd()
    checkouts = [path for path in (here, *here.parents) if (path / ".git").exists()]
    hidden = [Path.home(), home.state, home.profile, home.config, home.secrets, *checkouts]
    return Sandbox(hidden, [Path(path) for path in declared.config.settings.sandbox.read])
