"""The rows of fires.

queued ──guard──► held ──a person, or its hold──► queued ──► running ──► completed, error or
   └──► skipped or error                                                 interrupted

One that has no guard, or needs no release, leaves that part out. Of the fires that share a lane,
one runs at a time, oldest first.
"""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import sqlalchemy as sa
from pydantic import BaseModel

from wloop.api import Refused
from wloop.jobs.links import unit_named
from wloop.lang.digests import digest
from wloop.outbox.gates import close_gates, open_gate
from wloop.profile.workflows.design import Design
from wloop.runs.rows import Runs
from wloop.store.database import Row, Store
from wloop.store.schema import fires, gates

FIRE = "fire"
"""The kind of a held fire's gate."""
OPEN = ("held", "queued", "running")
MANUAL, WATCH = "manual", "watch"
"""The sources that are no trigger's."""
_INSERT = fires.insert()


class Speaker(BaseModel, frozen=True):
    """A sender, as their service vouched for them when they wrote."""

    id: str = ""
    groups: tuple[str, ...] = ()
    bot: bool = False


class Plan(BaseModel, frozen=True):
    """What a fire will do, as its files said when it came. A new field needs a default."""

    summary: str = ""
    prompt: str = ""
    workflow: str = ""
    design: Design | None = None
    repo: str = ""
    guard: str = ""
    guard_timeout: timedelta = timedelta(minutes=1)
    agent: str = ""
    model: str = ""
    persona: str = ""
    """Only its name, since what it may do is for its file to say when the turn starts."""
    tools: list[str] | None = None
    """The most that the turn may have, whatever its persona could."""
    continues: bool = False
    """It goes on in the conversation of the fire before it in its lane."""
    speakers: tuple[Speaker, ...] = ()
    """Those whose messages it carries."""
    ask: bool = False
    hold: timedelta = timedelta()
    hold_expires: timedelta = timedelta(days=7)


@dataclass(frozen=True, kw_only=True)
class Fire:
    number: int
    id: str
    automation: str
    """For a watch's, `@` and the persona that it wakes."""
    state: str
    source: str
    lane: str
    payload: str
    plan: Plan
    depth: int
    """How many fires have led to it."""
    key: str | None
    """What tells it from a repeat of itself."""
    unit: str | None
    sender: str | None
    gate: str | None
    turn: str | None
    run: str | None
    detail: str | None
    released_by: str | None
    created_at: datetime
    guarded_at: datetime | None
    """When its guard let it by. One with no guard has that from the start."""
    due_at: datetime | None
    """When a queued one that had to wait is tried again."""
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def actor(self) -> str:
        return f"automation:{self.automation}"

    @property
    def digest(self) -> str:
        # As it is stored, or a field that a later version adds would void every held fire.
        plan = self.plan.model_dump(mode="json", exclude_defaults=True)
        return digest(self.automation, self.unit, self.payload, plan)


_FIRSTS = (
    sa.select(sa.func.min(fires.c.number))
    .where(fires.c.state.in_(("queued", "running")))
    .group_by(fires.c.state, fires.c.lane, fires.c.guarded_at.is_(None).label("unguarded"))
)
_HEADS = sa.select(fires).where(fires.c.number.in_(_FIRSTS)).order_by(fires.c.number.desc())


@dataclass(frozen=True)
class Fires:
    store: Store

    def get(self, prefix: str) -> Fire:
        row = self.store.row(fires, id=prefix)
        row = row or self.store.row(fires, id=self.store.complete_id(fires, prefix, FIRE))
        assert row
        return _fire(row)

    def find(
        self, *where: sa.ColumnElement[bool], limit: int | None = None, **equal: object
    ) -> list[Fire]:
        """Newest first."""
        query = sa.select(fires).filter_by(**equal).where(*where).order_by(fires.c.number.desc())
        return [_fire(row) for row in self.store.rows(query.limit(limit))]

    def heads(self) -> list[Fire]:
        """Of each lane, the first that runs, that waits for its guard and that has passed it."""
        return [_fire(row) for row in self.store.rows(_HEADS)]

    def count(self, *where: sa.ColumnElement[bool], **equal: object) -> int:
        query = sa.select(sa.func.count()).select_from(fires).filter_by(**equal).where(*where)
        return int(self.store.rows(query)[0][0])

    def turn_before(self, fire: Fire) -> str:
        """The last turn of its conversation, if it has one."""
        where = fires.c.turn.is_not(None)
        found = self.find(where, lane=fire.lane, limit=1) if fire.plan.continues else []
        return next((it.turn or "" for it in found), "")

    def shunned(self, unit: str | None) -> str:
        """Why the person wants nothing to start on a fire's unit, or nothing."""
        return Runs(self.store).shunned(unit_named(unit)) if unit else ""

    def gate(self, fire: Fire) -> Row:
        """That of a fire which is or was held. Its `due_at` is when the hold is over."""
        row = self.store.row(gates, id=fire.gate or "")
        assert row
        return row

    def insert(self, fire: Fire, actor: str, *, held: bool) -> Fire:
        """Nothing is read back or written twice, since a webhook's caller waits for this."""
        with self.store.write() as connection:
            if held:
                fire = replace(fire, state="held", gate=self._open_gate(fire, fire.plan.ask))
            values = vars(fire) | {"plan": fire.plan.model_dump(mode="json", exclude_defaults=True)}
            del values["number"]
            key = connection.execute(_INSERT, values).inserted_primary_key
            assert key
            self.log(fire, fire.state, actor, fire.detail)
        return replace(fire, number=key[0])

    def move(
        self, fire: Fire, state: str, actor: str, detail: str | None = None, **values: object
    ) -> Fire:
        """Refused if it is no longer in the state that it was read in."""
        store, now = self.store, self.store.clock.now()
        values |= {"state": state, "detail": detail, "due_at": None}
        with store.write():
            ended = None if state in OPEN else now
            if not store.update(
                fires, {"id": fire.id, "state": fire.state}, ended_at=ended, **values
            ):
                raise Refused("moved", f"fire {fire.id} is {self.get(fire.id).state}")
            if fire.state == "held":
                decided = "approved" if state == "queued" else "rejected"
                close_gates(store, {"id": fire.gate}, decided, actor)
            moved = self.get(fire.id)
            self.log(moved, state, actor, detail)
        return moved

    def hold(self, fire: Fire, actor: str, *, ask: bool = False) -> Fire:
        with self.store.write():
            gate = self._open_gate(fire, ask or fire.plan.ask)
            return self.move(fire, "held", actor, gate=gate, released_by=None)

    def _open_gate(self, fire: Fire, ask: bool) -> str:
        expires_at = self.store.clock.now() + fire.plan.hold + fire.plan.hold_expires
        return open_gate(
            self.store,
            id=secrets.token_hex(6),
            kind=FIRE,
            name=FIRE,
            subject=fire.id,
            digest=fire.digest,
            asks={"expires_at": expires_at.isoformat()},
            window=None if ask else fire.plan.hold,
        )

    def log(self, fire: Fire, what: str, actor: str, note: str | None) -> None:
        said = f"{fire.automation}: {note}" if note else fire.automation
        self.store.log(f"fire.{what}", fire.id, None, actor, note=said, automation=fire.automation)


def _fire(row: Row) -> Fire:
    return replace(Fire(**row._asdict()), plan=Plan.model_validate(row.plan))
