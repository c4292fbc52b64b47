"""The ops of a ledger, and what is wrong with one."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from wloop.api import Unit
from wloop.api.items import Resolution
from wloop.lang.text import one_line, visible
from wloop.lang.validation import not_one_of

MAX_OPS = 50
MAX_LINE = 200
MAX_PROSE = 1000
Kind = Literal["request", "question", "decision", "todo"]
TAKES: Mapping[str, tuple[Collection[str], Collection[str]]] = {
    "create": (["fields"], ["assignees", "basis"]),
    "update": (["item", "fields"], []),
    "assign": (["item", "assignees"], ["basis"]),
    "resolve": (["item", "resolution"], []),
    "reopen": (["item"], []),
    "link": (["to"], ["item", "link_kind"]),
    "evidence": (["item", "evidence"], []),
}
"""For each op, the keys that it needs and those that it may have, besides anchor and reason."""


def _moment(value: datetime) -> datetime:
    if not 1970 < value.year < 3000:
        raise ValueError("is no likely time")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def _line(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    # Escapes make it longer, and a stored op is checked again.
    return one_line(text)[:MAX_LINE].rstrip()


def _prose(text: str) -> str:
    return visible(text)[:MAX_PROSE]


Moment = Annotated[datetime, AfterValidator(_moment)]
Short = Annotated[str, Field(max_length=MAX_LINE)]
Line = Annotated[Short, AfterValidator(_line)]
Prose = Annotated[str, Field(max_length=MAX_PROSE), AfterValidator(_prose)]


class Anchor(BaseModel, extra="forbid"):
    """The message that shows it."""

    ref: Short = ""
    at: Moment | None = None
    permalink: str = Field("", max_length=500)
    unit: Short = ""


class Fields(BaseModel, extra="forbid"):
    kind: Kind | None = None
    summary: Line | None = Field(None, description="The ask, in one line.")
    context: Prose | None = None
    deadline: Moment | None = None
    requester: Short | None = Field(None, description="The key of the person who asks.")
    waiting_on: Short | None = Field(None, description="The key of who owes it; empty for nobody.")


class Assignee(BaseModel, extra="forbid"):
    key: Short
    name: Short = ""


class Evidence(BaseModel, extra="forbid"):
    kind: Line
    anchor: Anchor


class Op(BaseModel, extra="forbid"):
    op: Literal["create", "update", "assign", "resolve", "reopen", "link", "evidence"]
    anchor: Anchor | None = None
    item: Short | None = Field(None, description="An item's id. Not for create.")
    reason: str = Field("", max_length=300)
    fields: Fields | None = Field(None, description="For create and update.")
    assignees: list[Assignee] | None = Field(None, max_length=10, description="For assign.")
    basis: Short | None = Field(None, description="For assign: why it is theirs.")
    resolution: Resolution | None = Field(None, description="For resolve.")
    to: str | None = Field(None, max_length=500, description="For link: a unit or a URL.")
    link_kind: Short | None = None
    evidence: Evidence | None = None

    @property
    def owed_by(self) -> list[str] | None:
        """None if it does not say."""
        if self.assignees is not None:
            return list(dict.fromkeys(each.key for each in self.assignees))
        waiting = self.fields.waiting_on if self.fields else None
        return None if waiting is None else [waiting] if waiting else []

    def __str__(self) -> str:
        said = [
            self.fields.summary if self.fields else None,
            self.resolution,
            self.to,
            *(self.owed_by or ()),
        ]
        what = ", ".join(filter(None, said))
        return one_line(f"{self.op} {self.item or ''}".strip() + (f": {what}" if what else ""))


def faults(
    ledger: object, unit: Unit, items: Collection[str], people: Collection[str]
) -> Iterator[str]:
    """What the schema cannot see. It takes the ledger as written, which may fail the schema too."""
    for index, written in enumerate(ledger[:MAX_OPS] if isinstance(ledger, list) else []):
        if op := _sound_part(written):
            found = [*_misfits(op, written), *_strangers(op, unit, items, people)]
            yield from (f"ledger[{index}].{fault}" for fault in found)


def _sound_part(written: Any) -> Op | None:
    try:
        return Op.model_validate(written)
    except ValidationError as error:
        bad = {each["loc"][0] for each in error.errors() if each["loc"]}
    with suppress(ValidationError, AttributeError):
        return Op.model_validate({key: it for key, it in written.items() if key not in bad})
    return None


def _misfits(op: Op, written: Mapping[str, object]) -> Iterator[str]:
    needed, optional = TAKES[op.op]
    yield from (f"{key}: is required for {op.op}" for key in needed if written.get(key) is None)
    for key in Op.model_fields:
        if getattr(op, key) and key not in (*needed, *optional, "op", "anchor", "reason"):
            yield f"{key}: does not go with {op.op}"
    if op.op == "create" and op.fields:
        lacking = (key for key in ("kind", "summary") if not getattr(op.fields, key))
        yield from (f"fields.{key}: is required for create" for key in lacking)


def _strangers(
    op: Op, unit: Unit, items: Collection[str], people: Collection[str]
) -> Iterator[str]:
    if op.item is not None and op.item not in items and op.op != "create":
        yield f"item: {unit} has no item {op.item!r}"
    if op.anchor and op.anchor.unit not in ("", unit.key, str(unit)):
        yield f"anchor.unit: must be {unit}"
    named = {f"assignees[{n}].key": each.key for n, each in enumerate(op.assignees or ())}
    for name in ("requester", "waiting_on"):
        if key := getattr(op.fields, name, None):
            named[f"fields.{name}"] = key
    for where, key in named.items():
        if key not in people:
            yield f"{where}: {not_one_of(key, list(people))}"
