"""Does in the test's process what the daemon does, on a clock that can be moved on."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from wloop.services import unattended
from wloop.services.engine import Engine
from wloop.store.clock import SkippingClock
from wloop.testing._harness import Wloop

MOST_ROUNDS = 100


class Flows:
    """The clock is its own: commands go on seeing the real time."""

    def __init__(self, wloop: Wloop) -> None:
        self._wloop = wloop
        self._clock = SkippingClock()

    def skip(self, **time: float) -> None:
        """Move the clock on, by the arguments of a `timedelta`, and do nothing."""
        self._clock.skipped += timedelta(**time)

    def sync(self, provider: str) -> None:
        """Poll a provider, then do all that is due. A sync that fails, fails the test."""
        with self._engine() as engine:
            self._sync(engine, provider)
            self._work(engine)

    def work(self, **later: float) -> None:
        """Move the clock on, and do all that is due: sweeps, triggers, steps and delayed drafts."""
        self.skip(**later)
        with self._engine() as engine:
            self._work(engine)

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        with self._wloop._environment(), Engine(clock=self._clock) as engine:
            # The daemon would go on without a broken workflow, and the test would not say why.
            problems = engine.declared.workflows.problems
            assert not problems, f"a workflow does not load: {problems}"
            yield engine

    def _sync(self, engine: Engine, provider: str) -> None:
        engine.flows.catch_up()
        synced = engine.syncer.sync(provider)
        assert synced, f"the {provider} provider does not poll"
        assert not synced.error, f"the sync failed: {synced.error}"

    def _work(self, engine: Engine) -> None:
        for _ in range(MOST_ROUNDS):
            due = [each for each in unattended.due(engine) if each.at <= self._clock.now()]
            if not due:
                return
            unattended.perform(engine, due[0].kind, due[0].subject)
        raise AssertionError(f"it never comes to rest: {due}")
