"""Does in the test's process what the daemon does, on a clock that can be moved on."""

from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from tests.support.harness import SkippingClock
from wloop.services import unattended


class Flows:
    def __init__(self, wloop):
        self.wloop = wloop
        self.clock = SkippingClock()

    def write(self, name, text, provider="github"):
        head = f'summary = "The workflow {name}."\nprovider = "{provider}"\n'
        self.wloop.write(f"profile/workflows/{name}/workflow.toml", head + text)

    def skip(self, **time):
        self.clock.skipped += timedelta(**time)

    def sweep(self, provider="github", then=0):
        """Sync, let `then` seconds pass, and do all that is due."""
        with self.wloop.engine(self.clock) as engine:
            assert not engine.declared.workflows.problems
            engine.flows.catch_up()
            assert not engine.syncer.sync(provider).error
            self.skip(seconds=then)
            self._work(engine)

    def work(self, *, waking=False, **later):
        self.skip(**later)
        with self.wloop.engine(self.clock) as engine:
            if waking:
                unattended.wake(engine, self.clock.now())
            self._work(engine)

    def crashing(self, before_commit, death):
        """Work, with a function called before each commit."""
        with suppress(death), self.wloop.engine(self.clock) as engine:
            sa.event.listen(sa.Engine, "commit", before_commit)
            try:
                self._work(engine)
            finally:
                sa.event.remove(sa.Engine, "commit", before_commit)

    def runs(self, name="%"):
        query = f"SELECT state FROM wloop_runs WHERE name LIKE '{name}' ORDER BY started_at"
        return [state for (state,) in self.wloop.sql(query)]

    def turns(self):
        return self.wloop.sql("SELECT intent, state FROM wloop_turns ORDER BY started_at")

    def plan(self, *args):
        return [
            (it["workflow"], it["state"], it["reason"]) for it in self.wloop.json("plan", *args)
        ]

    def _work(self, engine):
        for _ in range(100):
            due = [each for each in unattended.due(engine) if each.at <= self.clock.now()]
            if not due:
                return
            unattended.perform(engine, due[0].kind, due[0].subject)
        raise AssertionError(f"it never comes to rest: {due}")
