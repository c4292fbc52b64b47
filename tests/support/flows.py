"""`wloop.testing.Flows`, with crashes, waking and a look at the rows."""

from contextlib import suppress

import sqlalchemy as sa

from wloop import testing
from wloop.services import unattended


class Flows(testing.Flows):
    def __init__(self, wloop):
        super().__init__(wloop)
        self.wloop, self.clock = wloop, self._clock

    def write(self, name, text, provider="github"):
        head = f'summary = "The workflow {name}."\nprovider = "{provider}"\n'
        self.wloop.write(f"profile/workflows/{name}/workflow.toml", head + text)

    def sweep(self, provider="github", then=0):
        """Sync, let `then` seconds pass, and do all that is due."""
        with self._engine() as engine:
            self._sync(engine, provider)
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
