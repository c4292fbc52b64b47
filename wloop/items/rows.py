"""Item rows: reading them, and the one way that they change."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wloop.api import Item, Unit
from wloop.items.ops import Op
from wloop.jobs.links import unit_named
from wloop.store.database import Row, Store
from wloop.store.schema import items, turns

EXTRACTS = "items.extract"
"""The role of the turns that extract."""
MAX_NOTES = 20
EVENTS = {
    "create": "item.created",
    "update": "item.updated",
    "assign": "item.assigned",
    "resolve": "item.resolved",
    "reopen": "item.reopened",
    "link": "item.linked",
    "evidence": "item.evidence",
}


class Items:
    def __init__(self, store: Store) -> None:
        self.store = store

    def of(self, unit: Unit | None) -> list[Item]:
        """Oldest first. With no unit, the open ones of every unit."""
        return [_item(row) for row in self.rows(unit)]

    def rows(self, unit: Unit | None) -> list[Row]:
        query = sa.select(items).filter_by(**{"unit": str(unit)} if unit else {"state": "open"})
        found = self.store.rows(query)
        return sorted(found, key=lambda row: (row.created_at, row.fields["number"]))

    def extracted(self, unit: Unit, basis: str) -> bool:
        query = sa.select(turns.c.id).filter_by(unit=str(unit), basis=basis, role=EXTRACTS)
        return bool(self.store.rows(query.where(turns.c.record.is_not(None)).limit(1)))

    def get(self, prefix: str) -> Item:
        query = sa.select(items).filter_by(id=self.store.complete_id(items, prefix, "item"))
        return _item(self.store.rows(query)[0])

    def apply(
        self,
        unit: Unit,
        ops: Iterable[Op],
        actor: str,
        turn: str | None = None,
        people: Mapping[str, str] | None = None,
    ) -> int:
        """Apply checked ops, and count those that changed something. Each of those is an event."""
        count = 0
        with self.store.write():
            for op in ops:
                rows = {row.id: row for row in self.rows(unit)}
                if op.op == "create":
                    subject = self._create(unit, op, list(rows.values()), people or {})
                else:
                    subject = (
                        self._change(rows[op.item], op, actor, people or {})
                        if op.item
                        else unit.key
                    )
                if subject:
                    said = op.model_dump(mode="json", exclude_defaults=True)
                    self.store.log(
                        EVENTS[op.op], subject, str(unit), actor, note=str(op), op=said, turn=turn
                    )
                    count += 1
        return count

    def _create(self, unit: Unit, op: Op, rows: list[Row], people: Mapping[str, str]) -> str:
        assert op.fields
        ref, words = op.anchor.ref if op.anchor else "", _words(op.fields.summary or "")
        for row in rows:
            # What was dealt with can be asked again, but only by another message.
            anew = row.state != "open" and ref not in ("", row.fields["ref"])
            if _words(row.fields["summary"]) == words and not anew:
                return ""
        now, item_id = self.store.clock.now(), self.store.new_id(items, 8)
        first = {"number": len(rows), "ref": ref, "owed_by": [], "since": _since(op, now)}
        first["first_owed_by"] = op.owed_by or []
        self.store.insert(
            items,
            id=item_id,
            unit=str(unit),
            kind=op.fields.kind,
            state="open",
            fields=_named(_changed(first, op, now), people),
            created_at=now,
            updated_at=now,
        )
        return item_id

    def _change(self, row: Row, op: Op, actor: str, people: Mapping[str, str]) -> str:
        now = self.store.clock.now()
        fields, kind = _changed(row.fields, op, now), (op.fields and op.fields.kind) or row.kind
        if (fields, kind) == (row.fields, row.kind):
            return ""
        # A plugin changes an item for a command of its own, which a person ran.
        fields |= {"corrected": True} if actor.startswith(("person:", "plugin:")) else {}
        state = "resolved" if fields.get("resolution") else "open"
        self.store.update(
            items,
            {"id": row.id},
            kind=kind,
            state=state,
            fields=_named(fields, people),
            updated_at=now,
        )
        return str(row.id)


def _changed(old: Mapping[str, Any], op: Op, now: datetime) -> dict[str, Any]:
    new = dict(old)
    if op.fields:
        new |= op.fields.model_dump(mode="json", exclude_none=True, exclude={"kind", "waiting_on"})
    if op.owed_by is not None and set(op.owed_by) != set(old["owed_by"]):
        new |= {"owed_by": op.owed_by, "since": _since(op, now)}
    if op.resolution:
        new["resolution"] = op.resolution
    if op.op == "reopen" and new.pop("resolution", None):
        new["since"] = _since(op, now)
    if op.op in ("link", "evidence"):
        note = op.model_dump(
            mode="json", include={"to", "link_kind", "evidence"}, exclude_none=True
        )
        if note not in (notes := old.get("notes", [])):
            new["notes"] = [*notes, note][-MAX_NOTES:]
    return new


def _named(fields: dict[str, Any], people: Mapping[str, str]) -> dict[str, Any]:
    """With the names of its people, so that listing items needs no network."""
    keys = [fields.get("requester", ""), *fields["owed_by"]]
    names = {key: people[key] for key in keys if key in people}
    return fields | {"names": fields.get("names", {}) | names}


def _since(op: Op, now: datetime) -> str:
    return min((op.anchor and op.anchor.at) or now, now).isoformat()


def _words(summary: str) -> str:
    return " ".join(summary.casefold().split()).rstrip(".?!")


def _item(row: Row) -> Item:
    fields = row.fields
    return Item(
        id=row.id,
        unit=unit_named(row.unit),
        kind=row.kind,
        summary=fields["summary"],
        context=fields.get("context", ""),
        requester=fields.get("requester", ""),
        owed_by=tuple(fields["owed_by"]),
        since=datetime.fromisoformat(fields["since"]),
        deadline=datetime.fromisoformat(fields["deadline"]) if "deadline" in fields else None,
        resolution=fields.get("resolution", ""),
        updated_at=row.updated_at,
        names=fields.get("names", {}),
    )
