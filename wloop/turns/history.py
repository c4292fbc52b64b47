"""Turn rows: reading them, and ending them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wloop.api import Unit
from wloop.jobs.claims import Busy, Claim, Claims
from wloop.profile.context import Earlier
from wloop.store.database import Row, Store
from wloop.store.schema import drafts, entries, events, sessions, spend, turns, workspaces

REMEMBERED = 10


@dataclass(frozen=True)
class Turn:
    id: str
    state: str
    origin: str
    unit: str | None
    basis: str | None
    intent: str | None
    agent: str
    session: str
    workspace_path: str
    head: str | None
    confinement: str
    guidance: str
    instructions: str
    record: dict[str, Any] | None
    error: str | None
    usd: float | None
    estimated: bool | None
    input_tokens: int | None
    output_tokens: int | None
    started_at: datetime
    ended_at: datetime | None

    @property
    def summary(self) -> str:
        return str(self.record["summary"]) if self.record else self.error or ""


class Turns:
    def __init__(self, store: Store, claims: Claims) -> None:
        self.store = store
        self.claims = claims

    def get(self, prefix: str) -> Turn:
        return self.latest(1, id=self.store.complete_id(turns, prefix, "turn"))[0]

    def latest(self, limit: int | None, **equal: str) -> list[Turn]:
        used = (spend.c.usd, spend.c.estimated, spend.c.input_tokens, spend.c.output_tokens)
        place = (workspaces.c.path.label("workspace_path"), workspaces.c.head)
        query = (
            sa.select(turns, sessions.c.agent, *place, *used)
            .join(sessions, sessions.c.id == turns.c.session)
            .join(workspaces, workspaces.c.id == turns.c.workspace)
            .outerjoin(spend, spend.c.turn == turns.c.id)
            .where(*(turns.c[column] == value for column, value in equal.items()))
            .order_by(turns.c.started_at.desc())
            .limit(limit)
        )
        names = [field.name for field in fields(Turn)]
        return [Turn(*(getattr(row, name) for name in names)) for row in self.store.rows(query)]

    def transcript(self, turn: Turn) -> list[Row]:
        query = sa.select(entries.c.at, entries.c.kind, entries.c.text)
        return self.store.rows(query.where(entries.c.turn == turn.id).order_by(entries.c.id))

    def earlier(self, unit: Unit) -> list[Earlier]:
        return [
            Earlier(
                intent=turn.intent or "a turn",
                state=turn.state,
                head=turn.head or turn.basis or "",
                summary=turn.summary,
                when=turn.started_at,
                verdict=((turn.record or {}).get("outcome") or {}).get("verdict", ""),
                next=(turn.record or {}).get("next", ""),
                said=list(self._said(turn)),
            )
            for turn in self.latest(REMEMBERED, unit=str(unit))
        ]

    def _said(self, turn: Turn) -> Iterator[str]:
        for draft in self.store.rows(sa.select(drafts).filter_by(turn=turn.id)):
            why = f": {draft.note}" if draft.state == "discarded" and draft.note else ""
            yield f"Its {draft.delivery} is {draft.state}{why}"
            edits = sa.select(events.c.data).filter_by(subject=draft.id, kind="draft.edited")
            for (edit,) in self.store.rows(edits.order_by(events.c.id)):
                for part in (change for change in edit["changes"] if change["now"] is None):
                    why = f" ({edit['note']})" if edit["note"] else ""
                    yield f"Dropped{why}: {part['path']}:{part['line']} {part['was'][:300]}"

    def end(self, claim: Claim, turn_id: str, state: str, error: str | None) -> None:
        """End the turn in `state`, unless its agent has said how it ended."""
        with claim.write():
            turn = self.get(turn_id)
            if turn.state != "started":
                return
            state = turn.record["state"] if turn.record else state
            now = self.store.clock.now()
            self.store.update(turns, {"id": turn_id}, state=state, error=error, ended_at=now)
            self.store.log(
                "turn.ended", turn_id, turn.unit, "wloop", state=state, note=turn.summary or error
            )

    def recover(self) -> None:
        """End the turns whose owner is lost. None of them is run, or paid for, again."""
        for turn in self.latest(None, state="started"):
            with suppress(Busy), self.claims.hold(f"turn {turn.id}") as claim:
                self.end(claim, turn.id, "interrupted", "the wloop that ran it is gone")
