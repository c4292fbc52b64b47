"""Intake: a numbered request that is stored before anything is done about it.

accepted ──► briefing ──► starting ──► started, or from any of those three, failed or canceled
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused
from wloop.jobs.claims import Claims
from wloop.store.database import Store
from wloop.store.schema import intakes
from wloop.turns.history import Turn
from wloop.turns.pauses import Paused
from wloop.turns.requests import Request, Watcher
from wloop.workspaces.whereabouts import Elsewhere

OPEN = ("accepted", "briefing", "starting")
PICKED_UP_WITHIN = timedelta(minutes=1)


@dataclass(frozen=True)
class Intake:
    id: int
    state: str
    intent: str
    unit: str
    request: dict[str, Any]
    skip_brief: bool
    turn: str | None
    error: str | None
    created_at: datetime


class Intakes:
    def __init__(self, store: Store, claims: Claims) -> None:
        self._store = store
        self._claims = claims

    def accept(self, request: Request, *, skip_brief: bool, queue: bool) -> Intake:
        """With `queue`, a pause keeps it waiting instead of failing it."""
        kept = ("origin", "inputs", "guidance", "agent", "runner", "workspace")
        stored = {"queue": queue, **{name: getattr(request, name) for name in kept}}
        if request.resumes:
            stored["resumes"] = request.resumes.id
        if self._claims.machine and any(str(it).startswith("/") for it in request.inputs.values()):
            stored["machine"] = self._claims.machine
        with self._store.write():
            self._store.insert(
                intakes,
                state="accepted",
                intent=request.intent.name,
                unit=str(request.unit),
                request=stored,
                skip_brief=skip_brief,
                created_at=self._store.clock.now(),
            )
            intake = self.latest(1)[0]
            self._store.log("intake.accepted", str(intake.id), intake.unit, request.origin)
        return intake

    def latest(self, limit: int | None, *where: sa.ColumnElement[bool]) -> list[Intake]:
        query = sa.select(intakes).where(*where).order_by(intakes.c.id.desc()).limit(limit)
        return [Intake(**row._asdict()) for row in self._store.rows(query)]

    def get(self, number: int) -> Intake:
        if row := self._store.row(intakes, id=number):
            return Intake(**row._asdict())
        raise Refused("not_found", f"there is no intake {number}")

    def resuming(self, turn: Turn) -> Intake | None:
        """The latest that was to resume it."""
        ours = intakes.c.unit == turn.unit, intakes.c.request["resumes"].as_string() == turn.id
        return next(iter(self.latest(1, *ours)), None)

    def requeue(self) -> list[Intake]:
        """Those that wait, oldest first, with what held them back forgotten."""
        with self._store.write():
            self._store.update(intakes, {"state": "accepted"}, error=None)
            return self.latest(None, intakes.c.state == "accepted")[::-1]

    def run(
        self, number: int, request: Callable[[], Request], run: Callable[[Request], Turn]
    ) -> Turn:
        with self._claims.hold(f"intake {number}"):
            if (intake := self.get(number)).error or intake.state != "accepted":
                self.move(number, "accepted", error=None)
            try:
                return run(replace(request(), watcher=_Watcher(self, number)))
            except BaseException as error:
                stored = self.get(number).request
                waits = isinstance(error, Paused | Elsewhere) and stored["queue"]
                if isinstance(error, Elsewhere):
                    stored = stored | {"machine": error.machine}
                with suppress(Refused):
                    why = str(error) or "it was interrupted"
                    self.move(number, "accepted" if waits else "failed", error=why, request=stored)
                raise

    def move(self, number: int, state: str, actor: str = "wloop", **values: object) -> None:
        """Change an intake that is still open."""
        with self._store.write():
            intake = self.get(number)
            if intake.state not in OPEN:
                raise Refused(intake.state, f"intake {number} is {intake.state}")
            self._store.update(intakes, {"id": number}, state=state, **values)
            if state != intake.state:
                note = values.get("error")
                self._store.log(f"intake.{state}", str(number), intake.unit, actor, note=note)

    def go_without_brief(self, number: int, actor: str) -> None:
        with self._store.write():
            self.move(number, self.get(number).state, actor, skip_brief=True)

    def recover(self) -> None:
        """One that was queued and has cost nothing stays in the queue.

        One that resumes a turn goes back into it, but only once, in case it is what crashes.
        """
        begun = intakes.c.state != "accepted"
        late = intakes.c.created_at < self._store.clock.now() - PICKED_UP_WITHIN
        for intake in self.latest(None, intakes.c.state.in_(OPEN), sa.or_(begun, late)):
            if intake.state != "accepted" or not intake.request["queue"]:
                with suppress(Refused), self._claims.hold(f"intake {intake.id}"):
                    self._orphaned(self.get(intake.id))

    def _orphaned(self, intake: Intake) -> None:
        if intake.state == "accepted" and intake.request["queue"]:
            return
        if "resumes" in intake.request and "recovered" not in intake.request:
            self.move(intake.id, "accepted", request=intake.request | {"recovered": True})
        else:
            self.move(intake.id, "failed", error="the wloop that ran it is gone")


class _Watcher(Watcher):
    def __init__(self, intakes: Intakes, number: int) -> None:
        self._intakes = intakes
        self._number = number

    def reached(self, stage: str) -> None:
        self._intakes.move(self._number, stage)

    def started(self, turn_id: str) -> None:
        self._intakes.move(self._number, "started", turn=turn_id)

    def skips_brief(self) -> bool:
        intake = self._intakes.get(self._number)
        return intake.skip_brief or intake.state == "canceled"
