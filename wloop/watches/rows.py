"""The rows of watches. Every change of state goes through here, and commits with its event."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

import sqlalchemy as sa

from wloop.api import Refused
from wloop.lang.suggest import did_you_mean
from wloop.profile.automations.automation import ME
from wloop.profile.trigger_types import CUSTOM
from wloop.store.database import Store
from wloop.store.schema import watches
from wloop.watches.inputs import MAX_CONDITIONS, expiry, object_of, text_of
from wloop.watches.messages import render
from wloop.watches.rights import Rights
from wloop.watches.watch import (
    ACTIONS,
    CANCELLED,
    COMPLETED,
    EXPIRED,
    OPEN,
    PENDING,
    TRIGGERED,
    WLOOP,
    Watch,
    watch_of,
)

MAX_OPEN, MAX_OPEN_OF_MINE = 200, 20_000
NOTHING: Mapping[str, Any] = {}
_NEXT_EXPIRY = sa.select(sa.func.min(watches.c.expires_at)).filter_by(state=PENDING)


class Vetting(Protocol):
    def vet(self, when: str, unit: str, conditions: Mapping[str, Any]) -> str:
        """The unit's id, if one is named. Refused if they could never be tested."""

    def within(self, unit: str, own: str, types: Collection[str]) -> str:
        """The unit's id. Refused unless it is `own`, or its provider is among `types`."""

    def test(self, watch: Watch) -> None:
        """Trigger a new one whose condition already holds."""


@dataclass(frozen=True)
class Watches:
    store: Store
    types: Callable[[], Mapping[str, str]]
    rights: Callable[[], Rights]
    vetting: Vetting
    on_triggered: Callable[[Watch], None]
    """Called in the transaction that triggers it."""

    def get(self, prefix: str) -> Watch:
        self.expire()
        row = self.store.row(watches, id=(prefix := text_of(prefix, "a watch's id")))
        return (
            watch_of(row) if row else self._read(self.store.complete_id(watches, prefix, "watch"))
        )

    def open(self) -> list[Watch]:
        """Those that are pending or triggered, newest first."""
        return self.find(watches.c.state.in_(OPEN))

    def find(
        self, *where: sa.ColumnElement[bool], limit: int | None = None, **equal: object
    ) -> list[Watch]:
        """Newest first."""
        self.expire()
        query = sa.select(watches).filter_by(**equal).where(*where)
        query = query.order_by(watches.c.created_at.desc(), watches.c.id).limit(limit)
        return [watch_of(row) for row in self.store.rows(query)]

    def known_type(self, name: str) -> str:
        types, name = self.types(), name.strip()
        for spelling in (name, name.lower()):
            if spelling in types:
                return spelling
        hint = did_you_mean(name, types) or f"; choose from {', '.join(types)}"
        raise Refused("no_type", f"there is no trigger type {name[:80]!r}{hint}")

    def add(
        self,
        actor: str,
        type: str,
        description: str,
        *,
        notify: str,
        conditions: Mapping[str, Any] = NOTHING,
        when: str = "",
        unit: str = "",
        action: str = "notify",
        template: str = "",
        expires: str = "",
        extra: Mapping[str, Any] = NOTHING,
    ) -> Watch:
        store, now = self.store, self.store.clock.now()
        if action not in ACTIONS:
            raise Refused("bad_action", f"the action must be {' or '.join(ACTIONS)}")
        values = {
            "type": self.known_type(type),
            "description": text_of(description, "a description", required=True),
            "notify": self.rights().target(notify),
            "conditions": (conditions := object_of(conditions, "the conditions", MAX_CONDITIONS)),
            "when": (when := text_of(when, "a predicate")) or None,
            "template": text_of(template, "a message template") or None,
            "expires_at": expiry(expires, now),
            "unit": self.vetting.vet(when, text_of(unit, "a unit"), conditions) or None,
        }
        self.expire()
        with store.write():
            self._check_room(actor)
            values |= {"id": (new := store.new_id(watches, 12)), "state": PENDING}
            values |= {"created_by": actor, "created_at": now, "extra": dict(extra)}
            judged = values["type"] == CUSTOM and not values["unit"] and (conditions or not when)
            cursor = store.last_event() if judged else None
            store.insert(watches, action=action, cursor=cursor, **values)
            self._log(watch := self._read(new), "created", actor)
        self.vetting.test(watch)
        return self._read(new)

    def trigger(
        self,
        id: str,
        actor: str,
        message: str,
        data: Mapping[str, Any] = NOTHING,
        extra: Mapping[str, Any] = NOTHING,
    ) -> Watch:
        """To trigger it again changes nothing, and wakes nobody."""
        self.rights().check_trigger(watch := self.get(id), actor)
        message = text_of(message, "a message that says what was seen", required=True)
        watch = self.set_off(watch, actor, message, object_of(data, "the data"), extra)
        if watch.state != TRIGGERED:
            raise _wrong_state(watch, "triggered")
        return watch

    def set_off(
        self,
        watch: Watch,
        actor: str,
        said: str,
        data: Mapping[str, Any],
        extra: Mapping[str, Any] = NOTHING,
    ) -> Watch:
        """Trigger it if it is still pending, whoever asks."""
        with self.store.write():
            self.expire()
            if (watch := self._read(watch.id)).state != PENDING:
                return watch
            message = said or watch.description
            if watch.template:
                message = render(watch.template, data, watch.conditions)
            extra = {**watch.extra, **extra, **({"said": said} if said else {})}
            by = {"triggered_by": actor, "triggered_at": self.store.clock.now()}
            watch = self._move(
                watch, TRIGGERED, actor, message=message, data=dict(data), extra=extra, **by
            )
            self.on_triggered(watch)
            return watch

    def complete(self, id: str, actor: str) -> Watch:
        self.rights().check_complete(watch := self.get(id), actor)
        return self._end(watch, COMPLETED, actor, (TRIGGERED,))

    def cancel(self, id: str, actor: str) -> Watch:
        self.rights().check_cancel(watch := self.get(id), actor)
        return self._end(watch, CANCELLED, actor, OPEN)

    def next_expiry(self) -> datetime | None:
        at: datetime | None = self.store.rows(_NEXT_EXPIRY)[0][0]
        return at

    def expire(self) -> None:
        """Every reader calls it, so no watch outlives its time for want of a daemon."""
        now, first = self.store.clock.now(), self.next_expiry()
        if first and first <= now:
            with self.store.write():
                over = sa.select(watches).filter_by(state=PENDING).order_by(watches.c.expires_at)
                for row in self.store.rows(over.where(watches.c.expires_at <= now)):
                    self._move(watch_of(row), EXPIRED, WLOOP, ended_at=now, ended_by=WLOOP)

    def _end(self, watch: Watch, state: str, actor: str, before: tuple[str, ...]) -> Watch:
        with self.store.write():
            if (watch := self._read(watch.id)).state == state:
                return watch
            if watch.state not in before:
                raise _wrong_state(watch, state)
            return self._move(watch, state, actor, ended_at=self.store.clock.now(), ended_by=actor)

    def _move(self, watch: Watch, state: str, actor: str, **values: object) -> Watch:
        self.store.update(watches, {"id": watch.id}, state=state, **values)
        self._log(moved := self._read(watch.id), state, actor)
        return moved

    def _log(self, watch: Watch, what: str, actor: str) -> None:
        note = watch.message if what == TRIGGERED else watch.description
        about = {"note": note, "notify": watch.notify, "type": watch.type}
        self.store.log(f"watch.{what}", watch.id, watch.unit or None, actor, **about)

    def _read(self, id: str) -> Watch:
        row = self.store.row(watches, id=id)
        assert row
        return watch_of(row)

    def _check_room(self, actor: str) -> None:
        most = MAX_OPEN_OF_MINE if actor == ME else MAX_OPEN
        query = sa.select(sa.func.count()).filter(watches.c.created_by == actor)
        if self.store.rows(query.where(watches.c.state.in_(OPEN)))[0][0] >= most:
            fix = "complete or cancel some first"
            raise Refused("too_many", f"{actor} has {most:,} open watches, the most; {fix}")


def _wrong_state(watch: Watch, wanted: str) -> Refused:
    hint = "; cancel it if it is no longer wanted" if watch.state == PENDING else ""
    return Refused(
        "wrong_state", f"watch {watch.id} is {watch.state}, so it cannot be {wanted}{hint}"
    )
