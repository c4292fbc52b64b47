"""A held fire waits for a person or, if nobody has to be asked, for its hold and a quiet moment."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from wloop.api import Refused
from wloop.automations.fires import Fire, Fires
from wloop.automations.senders import why_ask
from wloop.jobs.due import Due
from wloop.outbox.windows import Windows
from wloop.profile.automations.automation import Automations
from wloop.store.database import Row
from wloop.store.schema import fires, gates, turns
from wloop.turns.pauses import Pauses, repo_scope

HOLD = "hold"
PATIENCE = timedelta(minutes=10)
"""Once live turns have kept a hold waiting so long, or for its own length, the person hears."""
STARVED = "its hold is over, but it waits for running turns to end"
_HELD = (
    sa.select(fires.c.id, fires.c.automation, fires.c.detail, gates.c.created_at)
    .add_columns(gates.c.due_at, gates.c.window_seconds, gates.c.asks)
    .join_from(fires, gates, gates.c.id == fires.c.gate)
    .where(fires.c.state == "held")
)
_TIMED = _HELD.where(gates.c.due_at.is_not(None))
# Thousands may wait for a person, and only the first of them to expire needs a look.
_FIRST_ASKED = (
    _HELD.where(gates.c.due_at.is_(None)).order_by(gates.c.asks["expires_at"].as_string()).limit(1)
)


@dataclass(frozen=True)
class Holds:
    fires: Fires
    automations: Automations
    pauses: Pauses

    def approve(self, fire: Fire, actor: str) -> Fire:
        with self.fires.store.write():
            self._expect_held(fire)
            if self.fires.gate(fire).digest != fire.digest:
                raise Refused("changed", f"fire {fire.id} is not what was held; discard it")
            return self.fires.move(fire, "queued", actor, released_by=actor)

    def discard(self, fire: Fire, actor: str, reason: str = "") -> Fire:
        """One that is only queued can be called off too."""
        if fire.state != "queued":
            self._expect_held(fire)
        why = f"discarded by {actor}" + (f": {reason}" if reason else "")
        return self.fires.move(fire, "skipped", actor, why)

    def discard_all(self, automation: str, actor: str) -> list[str]:
        with self.fires.store.write():
            waiting = self.fires.find(fires.c.state.in_(("held", "queued")), automation=automation)
            return [self.discard(fire, actor).id for fire in waiting]

    def due(self) -> list[Due]:
        """For each automation, the first of its holds that needs a look."""
        store, found = self.fires.store, dict[str, tuple[datetime, str]]()
        held = [*store.rows(_FIRST_ASKED), *store.rows(_TIMED)]
        live = bool(held) and self._is_a_turn_live()
        for row in held:
            times = [datetime.fromisoformat(row.asks["expires_at"])]
            if row.due_at and not live:
                times.append(row.due_at)
            elif row.due_at and row.detail != STARVED:
                times.append(_starved_at(row))
            first = (min(times), row.id)
            found[row.automation] = min(first, found.get(row.automation, first))
        return [Due(HOLD, fire, at) for at, fire in found.values()]

    def look(self, fire_id: str) -> None:
        store, now = self.fires.store, self.fires.store.clock.now()
        with store.write():
            if (fire := self.fires.get(fire_id)).state != "held":
                return
            gate = self.fires.gate(fire)
            if gate.due_at and gate.due_at <= now and self._move_on(fire):
                return
            if datetime.fromisoformat(gate.asks["expires_at"]) <= now:
                why = "it was held for too long (hold_expires)"
                self.fires.move(fire, "skipped", "wloop", why)

    def _move_on(self, fire: Fire) -> bool:
        """Its hold is over, but silence is consent only to what the files still say.

        Returns whether the fire is no longer held.
        """
        store, gate = self.fires.store, self.fires.gate(fire)
        automation = self.automations.loaded.get(fire.automation)
        if self.automations.is_off(fire.automation):
            self.fires.move(fire, "skipped", "wloop", "the automation is switched off")
            return True
        if why := why_ask(automation, fire.plan) if automation else "its file does not load":
            store.update(gates, {"id": gate.id}, due_at=None)
            self._tell(fire, "asked", f"it waits for you, since {why}")
        elif pause := self.pauses.over(repo_scope(fire.plan.repo), f"unit:{fire.unit}"):
            Windows(store).restart(gate, str(pause))
        elif not self._is_a_turn_live():
            self.fires.move(fire, "queued", HOLD, released_by=HOLD)
            return True
        elif fire.detail != STARVED and store.clock.now() >= _starved_at(gate):
            self._tell(fire, "starved", STARVED)
        return False

    def _tell(self, fire: Fire, what: str, why: str) -> None:
        self.fires.store.update(fires, {"id": fire.id}, detail=why)
        self.fires.log(fire, what, "wloop", why)

    def _is_a_turn_live(self) -> bool:
        """A fire that a hold has just let go is about to be one, unless its lane stands still."""
        store, ahead = self.fires.store, fires.alias()
        waits = (ahead.c.state == "queued") & ahead.c.due_at.is_not(None)
        stuck = sa.select(ahead.c.lane).where(waits | (ahead.c.state == "running"))
        coming = sa.select(fires.c.id).filter_by(state="queued", released_by=HOLD, due_at=None)
        coming = coming.where(fires.c.lane.not_in(stuck))
        running = sa.select(turns.c.id).filter_by(state="started")
        return bool(store.rows(running.limit(1)) or store.rows(coming.limit(1)))

    def _expect_held(self, fire: Fire) -> None:
        if fire.state != "held":
            raise Refused("not_held", f"fire {fire.id} is {fire.state}, and not held")


def _starved_at(gate: Row) -> datetime:
    over_at: datetime = gate.due_at
    return over_at + min(PATIENCE, timedelta(seconds=gate.window_seconds))
