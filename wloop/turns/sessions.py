"""Session rows. A session stays in one workspace, so that workspace's claim guards it too."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused, SessionView
from wloop.jobs.links import unit_named
from wloop.store.database import Row, Store
from wloop.store.schema import sessions, turns
from wloop.turns.gates import TurnGates
from wloop.workspaces.whereabouts import Whereabouts

_NEWEST_FIRST = sa.select(sessions).order_by(sessions.c.created_at.desc())


@dataclass(frozen=True, kw_only=True)
class Session:
    id: str
    home: Path
    memory: dict[str, Any] = field(default_factory=dict)


class Sessions:
    def __init__(self, store: Store, directory: Path, whereabouts: Whereabouts) -> None:
        self._whereabouts = whereabouts
        self._store = store
        self._directory = directory

    def add(self, **values: object) -> Session:
        session = str(uuid.uuid4())
        home = self._directory / session / "home"
        now = self._store.clock.now()
        values["machine"] = self._whereabouts.here or None
        self._store.insert(sessions, id=session, home=str(home), created_at=now, **values)
        return Session(id=session, home=home)

    def newest(self, **equal: object) -> Session | None:
        """Among wloop's own."""
        for row in self._store.matching(_NEWEST_FIRST, sessions, 1, {"own_id": None, **equal}):
            return Session(id=row.id, home=Path(row.home), memory=row.memory or {})
        return None

    def change(self, session: str, **values: object) -> None:
        self._store.update(sessions, {"id": session}, **values)

    def close(self, prefix: str, actor: str) -> None:
        with self._store.write():
            session = self._store.complete_id(sessions, prefix, "session")
            running = sa.select(turns.c.id).filter_by(session=session, state="started")
            for (turn,) in self._store.rows(running):
                message = f"turn {turn} is running in that session; `wloop turn stop` ends it"
                raise Refused("turn_running", message)
            where = {"id": session, "closed_at": None}
            if self._store.update(sessions, where, closed_at=self._store.clock.now()):
                self._store.log("session.closed", session, None, actor)

    def views(self) -> list[SessionView]:
        running = sa.select(turns.c.runner).filter_by(state="started")
        running = running.where(turns.c.session == sessions.c.id).limit(1)
        query = sa.select(sessions, running.scalar_subquery().label("runner"))
        return [
            self._view(row)
            for row in self._store.rows(query.order_by(sessions.c.created_at.desc()))
        ]

    def _view(self, row: Row) -> SessionView:
        unread = TurnGates(self._store).unread(turns.c.session == row.id)
        away = self._whereabouts.away(row)
        return SessionView(
            id=row.id,
            name=row.name,
            agent=row.agent,
            unit=unit_named(row.unit) if row.unit else None,
            workspace=row.workspace,
            state="active" if row.runner else "closed" if row.closed_at else "dormant",
            managed=row.own_id is None,
            attended=row.runner in ("terminal", "own"),
            agent_state=row.agent_state or "",
            closes_when_done=bool(row.closes_when_done),
            transcript_gone=row.own_id is None and not (away or Path(row.home).is_dir()),
            typed_at=row.typed_at,
            unread=tuple(message.created_at for message in unread),
            created_at=row.created_at,
            machine=self._whereabouts.label(away),
        )
