"""Builds the parts that work on watches, and does in this process what the daemon would."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import sqlalchemy as sa

from wloop.api import Reading, Refused, Unit
from wloop.automations.fires import WATCH, Fire
from wloop.jobs.claims import Busy
from wloop.jobs.due import Due
from wloop.jobs.links import unit_named
from wloop.lang.predicates import PredicateError
from wloop.profile.automations.automation import ME
from wloop.profile.trigger_types import CUSTOM, trigger_types
from wloop.runs.orders import Nobody
from wloop.services.token_urls import expect_token, token_url
from wloop.store.schema import events, units
from wloop.turns.job import Progress, Silence
from wloop.watches.inputs import read_object
from wloop.watches.judge import Judge
from wloop.watches.judging import JUDGE, Judging
from wloop.watches.matching import Emitted, Matcher
from wloop.watches.predicates import compile_when
from wloop.watches.rights import Rights
from wloop.watches.rows import NOTHING, Watches
from wloop.watches.units import UnitWatches
from wloop.watches.watch import ANY_EVENT, PENDING, TRIGGERED, Watch

if TYPE_CHECKING:
    from wloop.services.engine import Engine

EXPIRY = "expiry"
KINDS = (EXPIRY, JUDGE)


class Watching:
    def __init__(self, engine: "Engine") -> None:
        self._engine, declared = engine, engine.declared
        self.watches = Watches(
            engine.store,
            lambda: trigger_types(declared.config, declared.registry),
            lambda: Rights(declared.automations.personas),
            self,
            self._on_triggered,
        )
        self.matcher = Matcher(self.watches)
        self._judging = Judging(self.watches, engine.claims, lambda: Judge(engine.flows.parts))

    @cached_property
    def units(self) -> UnitWatches:
        engine = self._engine

        def brief(unit: Unit, reading: Reading) -> Mapping[str, object]:
            return engine.runner.planner.briefs.known(unit, reading).facts()

        return UnitWatches(self.watches, engine.providers, engine.declared.config.settings, brief)

    def _on_triggered(self, watch: Watch) -> None:
        from wloop.watches.waking import wake

        wake(self._engine.firing.intake, self._engine.declared.latest.automations, watch)

    def add_mine(
        self,
        type: str,
        description: str,
        *,
        conditions: Mapping[str, Any] = NOTHING,
        when: str = "",
        **more: Any,
    ) -> Watch:
        """One of the person's. If they give no condition, any event of its type will do."""
        bare = not (conditions or when.strip()) and self.watches.known_type(type) != CUSTOM
        extra = {ANY_EVENT: True} if bare else {}
        return self.watches.add(
            ME, type, description, conditions=conditions, when=when, extra=extra, **more
        )

    def vet(self, when: str, unit: str, conditions: Mapping[str, Any]) -> str:
        try:
            if unit:
                return str(self.units.vet(unit, when, conditions))
            if when:
                compile_when(when)
        except PredicateError as error:
            raise Refused("bad_when", f"the predicate is wrong at {error}") from None
        return ""

    def within(self, unit: str, own: str, types: Collection[str]) -> str:
        return self.units.within(unit, own, types)

    def test(self, watch: Watch) -> None:
        if watch.unit:
            with suppress(Refused):
                self._engine.providers.read(unit_named(watch.unit))

    def test_unit(self, unit: Unit, reading: Reading) -> None:
        """Whoever read the unit did so for another reason, and the next sync tests it again."""
        with suppress(Refused), self._engine.store.write() as connection, connection.begin_nested():
            self.units.test(unit, reading)

    def caveats(self, watch: Watch) -> list[str]:
        """Why a pending watch may have missed something."""
        store, found = self._engine.store, list[str]()
        if watch.state != PENDING:
            return found
        if watch.unit and ((row := store.row(units, id=watch.unit)) is None or row.read_error):
            why = f" ({row.read_error})" if row else ""
            found.append(f"{watch.unit} could not be read{why}; each sync tries again.")
        if not watch.unit and watch.type in self._engine.declared.registry.providers:
            only = f"only a {watch.type} event that you emit, or a persona, can trigger it"
            found.append(f"It names no unit, so {only}. To watch a unit's facts, give --unit.")
        missed = sa.select(events.c.data).filter_by(subject=watch.id, kind="watch.unjudged")
        missed = missed.order_by(events.c.id.desc()).limit(3)
        return found + [f"The {data['note']}" for (data,) in store.rows(missed)]

    def url(self, type: str, actor: str, *, rotate: bool) -> str:
        type = self.watches.known_type(type)
        path = f"/events/{quote(type, safe='')}"
        return token_url(self._engine, path, f"event:{type}", actor, rotate=rotate)

    def unlock(self, type: str, token: str) -> None:
        if type not in self.watches.types():
            raise Refused("no_type", "there is no such trigger type")
        expect_token(self._engine, f"event:{type}", token)

    def receive(self, type: str, body: str, key: str) -> Emitted:
        most = self._engine.declared.config.settings.watches.events_per_minute
        return self.matcher.emit(type, read_object(body or "{}", "the body"), "webhook", key, most)

    def due(self) -> list[Due]:
        at = self.watches.next_expiry()
        return [*([Due(EXPIRY, "", at)] if at else []), *self._judging.due()]

    def perform(self, kind: str) -> None:
        if kind == EXPIRY:
            self.watches.expire()
        elif any(due.at <= self._engine.store.clock.now() for due in self._judging.due()):
            with suppress(Busy):
                self._judging.step(Silence())

    def is_judging(self) -> bool:
        return bool(self._judging.due()) or self._engine.claims.held(JUDGE)

    def judge_all(self, progress: Progress) -> list[Watch]:
        """What it triggered. A process that is judging already will come to the new events."""
        found: list[Watch] = []
        with suppress(Busy):
            while (more := self._judging.step(progress)) is not None:
                found += [watch for watch in more if watch.state == TRIGGERED]
        return found

    def attend(self, progress: Progress) -> list[Fire]:
        """Run the wakes that are queued, and those that they cause in turn."""
        firing, done = self._engine.firing, dict[str, Fire]()
        while queued := [
            fire for fire in firing.fires.find(source=WATCH, state="queued") if fire.id not in done
        ]:
            done[queued[-1].id] = firing.attend(queued[-1], progress, Nobody())
        return list(done.values())
