"""Finds a unit's items, by one headless call for each state of the unit."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from wloop.api import Reading, Refused, TurnContext, Unit
from wloop.items.ops import MAX_OPS, Op, faults
from wloop.items.rows import EXTRACTS, Items
from wloop.jobs.claims import Claim
from wloop.lang.amounts import count
from wloop.lang.text import fence, one_line
from wloop.outbox.payloads import parse
from wloop.store import schema
from wloop.store.database import Row
from wloop.turns.builder import Builder
from wloop.turns.history import Turn
from wloop.turns.job import Job
from wloop.turns.plan import Plan
from wloop.turns.replies import answer_format, last_object
from wloop.turns.requests import Request, Watcher
from wloop.workspaces.entering import Placement

MAX_ITEMS_SHOWN = 200


class Answer(BaseModel):
    ledger: list[Op] = Field(max_length=MAX_OPS)


@dataclass(frozen=True)
class Extractor:
    builder: Builder
    items: Items

    def earlier(self, unit: Unit, basis: str) -> Turn | None:
        """The newest call that was made for this state."""
        turns, which = self.builder.turns, {"unit": str(unit), "role": EXTRACTS}
        turns.recover(turns.latest(None, state="started", **which))
        return next(iter(turns.latest(1, basis=basis, **which)), None)

    def extract(self, unit: Unit, reading: Reading, origin: str, watcher: Watcher) -> Turn:
        starter, crews = self.builder.starter, self.builder.executor.crews
        intent = starter.profile.builder(unit.provider, "items")
        if intent is None:
            raise Refused("not_ready", f"no intent extracts items for {unit.provider}")
        self.builder.executor.check_headless_budget()
        host = starter.providers.host("provider", unit.provider)
        plan = Plan(
            request=Request(
                intent=intent,
                unit=unit,
                origin=origin,
                inputs={},
                runner="headless",
                watcher=watcher,
            ),
            context=TurnContext(host=host, unit=unit, reading=reading),
            placement=Placement(None, ""),
            inputs={},
            crew=crews.ready().with_model(crews.config.settings.headless.model),
        )
        opening = [f"The items of {unit}.", intent.instructions.text.strip()]
        prompt = "\n\n".join([*opening, *self._material(unit, reading), answer_format(Answer)])

        def keep(job: Job, claim: Claim) -> None:
            ops = self._usable(job, unit, reading)
            with claim.write():
                rows = self.items.rows(unit)
                ops = [op for op in ops if not _repeats(op, rows) and not _overrules(op, rows)]
                changes = self.items.apply(
                    unit, ops, f"intent:{intent.name}", job.turn_id, reading.people
                )
                ledger = [op.model_dump(mode="json", exclude_defaults=True) for op in ops]
                summary = f"{count(changes, 'change')} to the items"
                record = {"state": "done", "summary": summary, "ledger": ledger}
                claim.store.update(schema.turns, {"id": job.turn_id}, record=record)

        return self.builder.call(plan, prompt, keep, role=EXTRACTS)

    def _material(self, unit: Unit, reading: Reading) -> Iterator[str]:
        people = (one_line(f"{key}: {name}") for key, name in reading.people.items())
        yield f"It is now {self.items.store.clock.now():%A %Y-%m-%d %H:%M} UTC."
        yield fence("\n".join(people), "The people, by key")
        shown = ("summary", "requester", "owed_by", "ref", "resolution")
        present = [
            {"id": row.id, "kind": row.kind} | {key: row.fields.get(key, "") for key in shown}
            for row in self.items.rows(unit)[-MAX_ITEMS_SHOWN:]
        ]
        lines = "\n".join(json.dumps(each, ensure_ascii=False) for each in present)
        yield fence(lines, "The present items") if present else "It has no items yet."
        whole = reading.contents.encode(errors="replace")
        # What is new is at the end.
        kept = whole[-self.builder.settings.max_input_bytes :]
        cut = ", without its beginning" * (kept != whole)
        yield fence(reading.title, "Its title")
        yield fence(kept.decode(errors="ignore"), f"Its text{cut}")

    def _usable(self, job: Job, unit: Unit, reading: Reading) -> list[Op]:
        """The call cannot mend its answer, so a bad op does not take the good ones with it."""
        written: Any = (last_object(job.last_words) or {}).get("ledger")
        if not isinstance(written, list) or len(written) > MAX_OPS:
            raise Refused("bad_answer", f"its answer has no ledger of up to {MAX_OPS} ops")
        known, good, why = [row.id for row in self.items.rows(unit)], [], ""
        for index, each in enumerate(written):
            try:
                op = parse(Op, each)
                if fault := next(faults([each], unit, known, reading.people), ""):
                    raise Refused("invalid", fault.partition(".")[2])
                good.append(op)
            except Refused as error:
                why = f"ledger[{index}] was left out: {one_line(error)}"
                job.say("result", why)
        if written and not good:
            raise Refused("bad_answer", why)
        return good


def _repeats(op: Op, rows: Sequence[Row]) -> bool:
    """A model that reads a message again may put its ask in other words."""
    ref = op.anchor.ref if op.anchor and op.op == "create" else ""
    return bool(ref) and any(
        row.fields["ref"] == ref and row.fields["first_owed_by"] == (op.owed_by or [])
        for row in rows
    )


def _overrules(op: Op, rows: Sequence[Row]) -> bool:
    """What the person has put right stays so, though it can still come to an end."""
    return any(
        row.id == op.item and row.fields.get("corrected")
        for row in rows
        if op.op != "resolve" or row.state != "open"
    )
