"""How a draft looks: each part beside the code that it is about."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from wloop.api import Part, Refused
from wloop.cli.output import say, say_block, when
from wloop.cli.views.gate import show_gate
from wloop.outbox.hunks import numbered
from wloop.outbox.wording import repeats, staleness
from wloop.services import daemon

if TYPE_CHECKING:
    from wloop.outbox.draft import Draft
    from wloop.services.engine import Engine

FIELDS = """id state stale unit title url delivery turn proposer basis current_basis effects
    payload posted note created_at due_at decided_by"""


def draft_json(engine: "Engine", draft: "Draft") -> dict[str, Any]:
    try:
        parts = [_part_json(part) for part in engine.drafts.payload(draft).parts()]
    except Refused:
        parts = None
    fields = {name: getattr(draft, name) for name in FIELDS.split()}
    group = [each.id for each in draft.group]
    return {**fields, "kind": "draft", "digest": draft.shown_digest, "parts": parts, "group": group}


def state_of(draft: "Draft") -> str:
    if draft.stale:
        return "held, stale"
    return "held, delayed" if draft.due_at else draft.state


def show_draft(engine: "Engine", draft: "Draft", *, err: bool = False) -> None:
    """Show it with its group, since a decision on it covers them all."""
    from wloop.services import gate_words

    for each in draft.members:
        _show_one(engine, replace(each, group=draft.group), err)
    if draft.group:
        order = ", ".join(f"{each.delivery} {each.id}" for each in draft.group)
        say((f"These are approved together and sent in order: {order}.", "bold"), err=err)
    show_gate(gate_words.of_draft(engine, draft), err=err)


def _show_one(engine: "Engine", draft: "Draft", err: bool) -> None:
    parts = engine.drafts.payload(draft).parts()
    say(
        (f"Draft {draft.id}", "bold"),
        f"  {draft.delivery} on {draft.target.key}  ",
        (state_of(draft), "bold"),
        err=err,
    )
    say(draft.title, err=err)
    if url := (draft.posted or {}).get("url") or draft.url:
        say((url, "dim"), err=err)
    for part in parts:
        show_part(part, err=err)
    say(err=err)
    if draft.approved_by:
        say((f"Approved by {draft.approved_by}.", "dim"), err=err)
    if draft.stale:
        say((f"Stale: {staleness(draft)}.", "yellow"), err=err)
    if draft.note:
        say((f"Note: {draft.note}", "yellow"), err=err)
    if draft.due_at:
        waits = "No daemon is running, so it waits until you approve it."
        if daemon.alive(engine.store):
            waits = "Then it is sent, unless you edit or discard it."
        say((f"Its window ends at {when(draft.due_at)}. {waits}", "yellow"), err=err)
    for note in repeats(engine.drafts, draft):
        say((f"Note: {note}.", "yellow"), err=err)


def show_part(part: Part, *, err: bool = False) -> None:
    say(err=err)
    say((f"[{part.name}]", "bold cyan"), (f" {heading(part)}".rstrip(), "bold"), err=err)
    for number, line in numbered(part.diff):
        colour = {"+": "green", "-": "red"}.get(line[:1], "")
        say((f"{number:>6} ", "dim"), (line.expandtabs(4), colour), err=err)
    say_block(part.text, "  │ " if part.field else "    ", err=err)


def heading(part: Part) -> str:
    place = f"{part.path}:{part.line}" if part.line else part.path
    return "  ".join(filter(None, [place, part.label]))


def _part_json(part: Part) -> dict[str, Any]:
    shown = {key: getattr(part, key) for key in ("name", "label", "text", "path", "line", "diff")}
    return {
        **shown,
        "choices": list(part.choices),
        "editable": bool(part.field),
        "droppable": bool(part.item),
    }
