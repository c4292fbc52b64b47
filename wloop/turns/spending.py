"""Adds up what agents have used."""

from dataclasses import dataclass

import sqlalchemy as sa

from wloop.api import Refused, Spend
from wloop.api.times import DAY
from wloop.items.rows import EXTRACTS
from wloop.profile.settings import TurnsTable
from wloop.store.database import Store
from wloop.store.schema import fires, runs, spend, steps, turns
from wloop.turns.history import Turn

UNATTENDED = ("workflow:", "automation:")


@dataclass(frozen=True)
class Day:
    """The last 24 hours, on every machine that shares the store."""

    store: Store

    def headless(self) -> Spend:
        """Without a step's calls, which have its own caps."""
        return self._sum(turns.c.runner == "headless", turns.c.run.is_(None))

    def unattended(self, *where: sa.ColumnElement[bool]) -> Spend:
        """By workflows and automations. Extraction has a budget of its own."""
        theirs = sa.or_(*map(turns.c.origin.startswith, UNATTENDED))
        return self._sum(theirs, turns.c.role.is_distinct_from(EXTRACTS), *where)

    def check_overrun(self, turn: Turn, caps: TurnsTable) -> None:
        """Turns that the day's cap let in side by side may pass it by only as much as one could.

        The rounds before it in its own run are left out, since they are held by that run's caps.
        """
        if not turn.origin.startswith(UNATTENDED) or turn.role == EXTRACTS:
            return
        counted = sa.or_(turns.c.id == turn.id, turns.c.run.is_distinct_from(turn.run or ""))
        most = caps.per_day_usd + caps.max_usd
        if self.unattended(counted).usd > most and self._was_let_in(turn):
            used = f"workflows and automations had used over ${most:.2f} in 24 hours"
            message = f"the agent was stopped when {used} (turns.per_day_usd + turns.max_usd)"
            raise Refused("overspent", message)

    def _was_let_in(self, turn: Turn) -> bool:
        """The cap does not hold what a person has asked for."""
        behind = sa.select(steps.c.run).filter_by(turn=turn.id)
        run = sa.select(runs.c.id).where(
            sa.or_(runs.c.id == (turn.run or ""), runs.c.id.in_(behind)),
            runs.c.applied_by.is_(None),
            runs.c.unit.is_not(None),
        )
        fire = sa.select(fires.c.id).where(fires.c.turn == turn.id, fires.c.source != "manual")
        return bool(self.store.rows(sa.union(run, fire)))

    def _sum(self, *where: sa.ColumnElement[bool]) -> Spend:
        columns = spend.c.usd, spend.c.input_tokens, spend.c.output_tokens
        query = sa.select(*map(sa.func.sum, columns)).join(turns, turns.c.id == spend.c.turn)
        since = self.store.clock.now() - DAY
        ((usd, read, written),) = self.store.rows(query.where(spend.c.at > since, *where))
        return Spend(usd=usd or 0, input_tokens=read or 0, output_tokens=written or 0)
