"""The caps on what runs unattended. All are counted from rows, so a restart forgets none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile

import sqlalchemy as sa

from wloop.api import Refused
from wloop.profile.settings import TurnsTable
from wloop.profile.workflows.workflow import Workflow
from wloop.store.database import Store
from wloop.store.schema import runs, steps, turns
from wloop.turns.spending import Day

DAY = timedelta(days=1)
UNCONFINED = "it would run on someone else's code without bubblewrap"
FAILED = ("failed", "unrecorded", "interrupted")


class Blocked(Refused):
    """The step is tried again later."""

    def __init__(self, message: str, until: datetime | None = None, code: str = "blocked") -> None:
        super().__init__(code, message)
        self.until = until


class NeedsPerson(Refused):
    """The step waits at a gate."""


class Moot(Refused):
    """The step has lost its point."""


@dataclass(frozen=True)
class Limits:
    store: Store
    turns: TurnsTable

    def check_run(self, workflow: Workflow, unit: str) -> None:
        limits, now = workflow.limits, self.store.clock.now()
        if not (limits.per_day or limits.per_unit_per_day or limits.cooldown):
            return
        query = sa.select(runs.c.unit, runs.c.began_at, runs.c.applied_by)
        query = query.filter_by(name=workflow.name).order_by(runs.c.began_at.desc())
        begun = self.store.rows(query.where(runs.c.began_at > now - max(DAY, limits.cooldown)))
        here = [row.began_at for row in begun if row.unit == unit]
        if here and here[0] + limits.cooldown > now:
            raise Blocked("it ran here lately (limits.cooldown)", here[0] + limits.cooldown)
        today = [row for row in begun if row.began_at > now - DAY and not row.applied_by]
        for key, most, rows in [
            ("per_day", limits.per_day, today),
            ("per_unit_per_day", limits.per_unit_per_day, [r for r in today if r.unit == unit]),
        ]:
            if most:
                _check_count([row.began_at for row in rows], most, "runs", f"limits.{key}")

    def check_turn(self, unit: str) -> None:
        self._check_lifetime(unit)
        caps, since = self.turns, self.store.clock.now() - DAY
        today = self.store.rows(_unattended().where(turns.c.started_at > since))
        _check_count([it.started_at for it in today], caps.per_day, "turns", "turns.per_day")
        here = [it.started_at for it in today if it.unit == unit]
        _check_count(here, caps.per_unit_per_day, "turns here", "turns.per_unit_per_day")
        self.check_spend()

    def check_spend(self) -> None:
        caps, used = self.turns, Day(self.store).unattended()
        tokens = used.input_tokens + used.output_tokens
        for spent, most, shown in [
            (used.usd, caps.per_day_usd, f"${caps.per_day_usd:.2f} (turns.per_day_usd)"),
            (tokens, caps.per_day_tokens, f"{caps.per_day_tokens:,} (turns.per_day_tokens)"),
        ]:
            if spent >= most:
                raise Blocked(
                    f"in 24 hours, workflows and automations have used their {shown}", code="capped"
                )

    def _check_lifetime(self, unit: str) -> None:
        """A run that a person applied starts both counts again."""
        applied = sa.select(sa.func.max(runs.c.began_at)).filter_by(unit=unit)
        ((since,),) = self.store.rows(applied.where(runs.c.applied_by.is_not(None)))
        query = _unattended().where(runs.c.unit == unit)
        made = self.store.rows(query.where(turns.c.started_at > since) if since else query)
        failures = len(list(takewhile(lambda turn: turn.state in FAILED, made)))
        if failures >= self.turns.failures_per_unit:
            why = f"the last {failures} turns here have failed (turns.failures_per_unit)"
            raise NeedsPerson("capped", why)
        if len(made) >= self.turns.per_unit:
            why = f"{len(made)} turns have run here without you (turns.per_unit)"
            raise NeedsPerson("capped", why)


def _unattended() -> sa.Select[str, str, datetime]:
    """The turns that workflows started on units by themselves, newest first.

    The rounds of an agent step, which has caps of its own, count as one.
    """
    return (
        sa.select(runs.c.unit, turns.c.state, turns.c.started_at)
        .select_from(turns)
        .join(steps, steps.c.turn == turns.c.id)
        .join(runs, runs.c.id == steps.c.run)
        .where(runs.c.applied_by.is_(None), runs.c.unit.is_not(None))
        .order_by(turns.c.started_at.desc())
    )


def _check_count(newest_first: Sequence[datetime], most: int, what: str, key: str) -> None:
    if len(newest_first) >= most:
        until = newest_first[most - 1] + DAY if most else None
        raise Blocked(f"the {what} of 24 hours are used up ({key} = {most})", until, "capped")
