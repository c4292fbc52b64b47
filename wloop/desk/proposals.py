"""A draft and those that go with it, as a person is shown them."""

from dataclasses import replace
from typing import Literal

from wloop.api import Part, Refused
from wloop.desk.labels import label_of
from wloop.desk.shapes.outbox import CodeLine, DraftView, Drift, PartView, Proposal
from wloop.outbox import hunks
from wloop.outbox.draft import APPROVED, EDITABLE, UNDONE, Draft
from wloop.outbox.wording import repeats, short
from wloop.services import daemon, gate_words
from wloop.services.engine import Engine

Decision = Literal["approve", "discard", "retry"]
SIGNS: dict[str, Literal["added", "removed"]] = {"+": "added", "-": "removed"}


def deciding(draft: Draft) -> Draft:
    """The member that stands for its group: the first that is held, or else the first."""
    first = next((it for it in draft.members if it.state == "held"), draft.members[0])
    return replace(first, group=draft.group)


def moved(draft: Draft) -> tuple[str, str] | None:
    """From which basis to which, if an approval has to accept that."""
    if draft.stale:
        return draft.outdated_basis or draft.basis, draft.current_basis
    if draft.state == "held" and draft.led and (draft.note or "").endswith(UNDONE):
        return draft.led["basis"], draft.current_basis
    return None


def view(engine: Engine, draft: Draft, *, ask: bool = False) -> Proposal:
    """With `ask`, the provider is asked what has changed under a stale one."""
    draft = deciding(draft)
    views, obstacles = [], []
    for each in draft.members:
        try:
            parts = list(engine.drafts.payload(each).parts())
        except Refused as error:
            parts = []
            obstacles.append(str(error))
        views.append(_draft_view(each, parts))
        if each.state == "held" and each.turn_state == "started":
            obstacles.append(f"turn {each.turn} is still working on it")
    warnings = [*dict.fromkeys(obstacles), *repeats(engine.drafts, draft)]
    if draft.due_at and not daemon.alive(engine.store):
        warnings.append("no daemon is running, so it waits until you approve it")
    return Proposal(
        id=draft.members[0].id,
        state=draft.state,
        digest=draft.shown_digest,
        unit=draft.unit,
        key=draft.target.key,
        label=label_of(engine, draft.unit),
        title=draft.title,
        url=draft.url,
        drafts=views,
        drift=_drift(engine, draft, ask),
        due_at=draft.due_at,
        warnings=[f"{it[0].upper()}{it[1:]}." for it in warnings],
        gate=gate_words.of_draft(engine, draft, translated=True),
        can=[it for it in _decisions(draft) if it == "discard" or not obstacles],
    )


def _decisions(draft: Draft) -> list[Decision]:
    if draft.state == "held":
        return ["approve", "discard"]
    if draft.state in APPROVED:
        return ["retry", "discard"]
    return ["discard"] if draft.state == "dry_run" else []


def _drift(engine: Engine, draft: Draft, ask: bool) -> Drift | None:
    if not (bases := moved(draft)):
        return None
    changes = engine.outbox.changes
    parts = (changes.ask if ask else changes.known)(draft.target, *bases)
    then, now = map(short, bases)
    return Drift(then=then, now=now, changes=[_part_view(it, editable=False) for it in parts])


def _draft_view(draft: Draft, parts: list[Part]) -> DraftView:
    editable = draft.state in EDITABLE
    return DraftView(
        id=draft.id,
        state=draft.state,
        delivery=draft.delivery,
        parts=[_part_view(it, editable=editable) for it in parts],
        editable=editable and any(it.field or it.item for it in parts),
        note=draft.note or "",
        posted_url=(draft.posted or {}).get("url", ""),
        turn=draft.turn or "",
        proposer=draft.proposer,
        approved_by=draft.approved_by,
    )


def _part_view(part: Part, *, editable: bool) -> PartView:
    return PartView(
        name=part.name,
        label=part.label,
        text=part.text,
        path=part.path,
        line=part.line,
        code=[_code_line(*each) for each in hunks.lines(part.diff)],
        choices=list(part.choices),
        editable=editable and bool(part.field),
        droppable=editable and bool(part.item),
    )


def _code_line(number: int | None, line: str) -> CodeLine:
    if number is None:
        return CodeLine(kind="heading", number=None, text=line)
    text = line[1:] if line.startswith(("+", "-", " ")) else line
    return CodeLine(kind=SIGNS.get(line[:1], "context"), number=number, text=text)
