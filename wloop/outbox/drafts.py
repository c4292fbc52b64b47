"""Reads and changes the rows of drafts, and of their gates."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from wloop.api import Delivery, Payload, Refused, Unit
from wloop.lang.digests import digest
from wloop.outbox.draft import EDITABLE, OPEN, ORPHANED, Draft, gate_digest
from wloop.outbox.gates import close_gates, open_gate
from wloop.registry import Registry
from wloop.store.database import Row, Select, Store
from wloop.store.schema import drafts, events, gates, turns, units

ORDER = ("first", "between", "last")


class Drafts:
    def __init__(self, store: Store, registry: Registry) -> None:
        self.store = store
        self._registry = registry

    def get(self, prefix: str) -> Draft:
        found = self.find(id=prefix)
        return (found or self.find(id=self.store.complete_id(drafts, prefix, "draft")))[0]

    def find(self, states: Sequence[str] = (), **equal: str) -> list[Draft]:
        """Drafts, oldest first."""
        return self._grouped(self.store.matching(_in_states(*states), drafts, None, equal))

    def where(self, *where: sa.ColumnElement[bool]) -> list[Draft]:
        """Oldest first, and each open one with its group."""
        return self._grouped(self.store.rows(_all_drafts().where(*where)))

    def _grouped(self, rows: Sequence[Row]) -> list[Draft]:
        found = [Draft(*row) for row in rows]
        waiting = {draft.gate for draft in found if draft.state in OPEN}
        if not waiting:
            return found
        groups: dict[str, list[Draft]] = {}
        shared = self.store.rows(_in_states(*OPEN).where(drafts.c.gate.in_(waiting)))
        for each in sorted((Draft(*row) for row in shared), key=lambda it: it.position):
            groups.setdefault(each.gate, []).append(each)
        return [
            replace(draft, group=tuple(groups[draft.gate]))
            if draft.state in OPEN and groups.get(draft.gate, [])[1:]
            else draft
            for draft in found
        ]

    def behind(self, gate: str) -> list[Draft]:
        """The open drafts of a gate, in the order that they are sent."""
        return sorted(self.find(OPEN, gate=gate), key=lambda draft: draft.position)

    def rank(self, draft: Draft) -> int:
        return ORDER.index(self.delivery(draft).order)

    def leads(self, draft: Draft) -> bool:
        return self.delivery(draft).order == "first"

    def delivery(self, draft: Draft) -> Delivery:
        provider = self._registry.provider(draft.target.provider)
        for delivery in provider.deliveries:
            if delivery.name == draft.delivery:
                return delivery
        raise Refused("no_delivery", f"the {provider.id} provider cannot send a {draft.delivery}")

    def payload(self, draft: Draft) -> Payload:
        try:
            return self.delivery(draft).payload.model_validate_json(json.dumps(draft.payload))
        except ValidationError:
            message = f"this version of the {draft.target.provider} plugin cannot read"
            raise Refused("bad_payload", f"{message} {draft.subject}; --json shows it") from None

    def sent_like(self, draft: Draft, since: datetime) -> list[str]:
        """The drafts of other turns that delivered the same kind of thing to the same unit."""
        query = sa.select(drafts.c.id).filter_by(
            unit=draft.unit, delivery=draft.delivery, state="sent"
        )
        query = query.where(drafts.c.updated_at > since, drafts.c.turn.is_distinct_from(draft.turn))
        query = query.where(drafts.c.gate != draft.gate)
        return [row.id for row in self.store.rows(query.order_by(drafts.c.updated_at))]

    def last_sent_at(self, provider: str) -> datetime | None:
        # As a bare column it would lead SQLite to its own index, and to every draft ever sent.
        query = sa.select(drafts.c.updated_at).where(drafts.c.state + "" == "sent")
        query = query.where(drafts.c.unit.startswith(f"{provider}:", autoescape=True))
        rows = self.store.rows(query.order_by(drafts.c.updated_at.desc()).limit(1))
        return rows[0].updated_at if rows else None

    def touched(self, draft: Draft) -> bool:
        """Whether anything has happened to it since it was proposed."""
        query = sa.select(events.c.id).filter_by(subject=draft.id)
        return bool(self.store.rows(query.where(events.c.kind != "draft.proposed").limit(1)))

    def edited(self, draft: Draft) -> bool:
        query = sa.select(events.c.id).filter_by(subject=draft.id, kind="draft.edited")
        return bool(self.store.rows(query.limit(1)))

    def add(
        self,
        unit: Unit,
        delivery: str,
        payload: Payload,
        *,
        effects: list[str],
        basis: str,
        turn: str | None,
        proposer: str,
        holder: Unit | None = None,
        run: str | None = None,
        purpose: str | None = None,
    ) -> Draft:
        data = payload.model_dump(mode="json", by_alias=True)
        now = self.store.clock.now()
        with self.store.write():
            draft_id = self.store.new_id(drafts, 8)
            self.store.insert(
                drafts,
                id=draft_id,
                state="held",
                gate=self._open_gate(str(unit), digest(str(unit), delivery, data, effects, basis)),
                position=0,
                unit=str(unit),
                turn=turn,
                run=run,
                purpose=purpose,
                proposer=proposer,
                holder=holder and str(holder),
                delivery=delivery,
                payload=data,
                effects=effects,
                basis=basis,
                receipt=secrets.token_hex(16),
                created_at=now,
                updated_at=now,
            )
            draft = self.get(draft_id)
            self.log(draft, "proposed", proposer, turn=turn)
        return draft

    def change(self, draft: Draft, **values: object) -> Draft:
        self.store.update(drafts, {"id": draft.id}, updated_at=self.store.clock.now(), **values)
        return self.get(draft.id)

    def log(self, draft: Draft, what: str, actor: str, /, **data: object) -> None:
        self.store.log(
            f"draft.{what}", draft.id, draft.unit, actor, delivery=draft.delivery, **data
        )

    def decide(self, draft: Draft, state: str, actor: str, **decision: object) -> None:
        """Close the draft's gate, if it is open."""
        decision |= {"led": draft.led} if draft.led else {}
        close_gates(self.store, {"id": draft.gate}, state, actor, decision=decision)

    def cover(self, members: Sequence[Draft]) -> None:
        """Make their open gate stand for just these, some having been sent since it was opened."""
        where = {"id": members[0].gate, "state": "open"}
        self.store.update(gates, where, digest=gate_digest(members))

    def note_led(self, lead: Draft, basis: str) -> None:
        """Tell the drafts behind one that was just sent what it has made of their unit."""
        decision = {**(lead.decision or {}), "led": {"draft": lead.id, "basis": basis}}
        self.store.update(gates, {"id": lead.gate}, decision=decision)

    def shelve(self, draft: Draft, rule: str) -> Draft:
        """Make it a dry run, which has no open gate and can never get one."""
        self.decide(draft, "dismissed", f"rule:{rule}")
        self.log(draft, "dry_run", f"rule:{rule}")
        return self.change(draft, state="dry_run", note=f"a dry run, by {rule}; it is never sent")

    def delay(self, draft: Draft, rule: str, window: timedelta) -> Draft:
        due_at = self.store.clock.now() + window
        self.store.update(
            gates, {"id": draft.gate}, due_at=due_at, window_seconds=window.total_seconds()
        )
        self.log(draft, "delayed", f"rule:{rule}", due_at=due_at.isoformat())
        return self.change(draft, note=f"delayed by {rule}")

    def hold(self, draft: Draft, note: str) -> None:
        """Leave it and its group to a person, and say why. A window that it had is over."""
        self.store.update(gates, {"id": draft.gate}, due_at=None)
        for each in draft.members:
            self.log(each, "held", "wloop", note=note)
            self.change(each, note=note)

    def hold_again(self, draft: Draft, actor: str, payload: dict[str, Any]) -> Draft:
        """Put the draft and its group behind a new gate, which no earlier decision covers."""
        self.regate(self.change(draft, state="held", payload=payload).members, actor)
        return self.get(draft.id)

    def regate(self, members: Sequence[Draft], actor: str, note: str | None = None) -> None:
        """Hold these behind one new gate, in this order. One that may have arrived stays so."""
        led = next(({"led": each.led} for each in members if each.led), None)
        gate = self._open_gate(members[0].unit, gate_digest(members), led)
        orphans = not any(map(self.leads, members))
        for position, each in enumerate(members):
            self.decide(each, "superseded", actor)
            warned = orphans and (each.note or "").startswith(ORPHANED)
            held = (
                {"state": "held", "note": each.note if warned and not note else note}
                if each.state in EDITABLE
                else {}
            )
            now = self.store.clock.now()
            where = {"id": each.id}
            self.store.update(drafts, where, gate=gate, position=position, updated_at=now, **held)

    def _open_gate(self, unit: str, shown: str, decision: object = None) -> str:
        gate = open_gate(self.store, kind="draft", subject=unit, digest=shown)
        if decision:
            self.store.update(gates, {"id": gate}, decision=decision)
        return gate


@lru_cache(maxsize=32)
def _in_states(*states: str) -> Select:
    """With none, in any."""
    return _all_drafts().where(drafts.c.state.in_(states)) if states else _all_drafts()


@cache
def _all_drafts() -> sa.Select[*tuple[Any, ...]]:
    """The fields of `Draft` in their order, oldest draft first."""
    joined = (units.c.title, units.c.url, units.c.basis.label("current_basis"))
    query = (
        sa.select(drafts, *joined, turns.c.state.label("turn_state"))
        .add_columns(gates.c.due_at.label("gate_due_at"), gates.c.decided_by, gates.c.decision)
        .join(units, units.c.id == drafts.c.unit)
        .join(gates, gates.c.id == drafts.c.gate)
        .outerjoin(turns, turns.c.id == drafts.c.turn)
        .order_by(drafts.c.created_at)
    )
    names = [field.name for field in fields(Draft) if field.name != "group"]
    return query.with_only_columns(*(query.selected_columns[name] for name in names))
