"""What a new turn is told of earlier ones: the unit's history, and where it left off."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from wloop.api import TurnContext, Unit
from wloop.items.ops import Op
from wloop.items.rows import Items
from wloop.lang.text import fence
from wloop.profile.context import Earlier
from wloop.profile.intent import Intent
from wloop.store.schema import drafts, events
from wloop.turns.history import Turn, Turns

REMEMBERED = 10
MAX_DISCARDED = 4_000
_DRAFTS = sa.select(drafts)
_EDITS = sa.select(events.c.data).filter_by(kind="draft.edited").order_by(events.c.id)


def earlier(turns: Turns, unit: Unit, intents: Mapping[str, Intent]) -> list[Earlier]:
    return [
        Earlier(
            intent=turn.intent or "a turn",
            state=turn.state,
            head=turn.head or turn.basis or "",
            summary=turn.summary,
            when=turn.started_at,
            automated=turn.view().automated,
            verdict=_part(turn, "outcome").get("verdict", ""),
            next=(turn.record or {}).get("next", ""),
            said=list(_said(turns, turn)),
            ledger=[str(Op.model_validate(op)) for op in (turn.record or {}).get("ledger", ())],
            artifact=_shown_artifact(turn, intents.get(turn.intent or "")),
        )
        for turn in turns.latest(REMEMBERED, unit=str(unit), reports=True)
    ]


def open_items(turns: Turns, unit: Unit) -> list[dict[str, object]]:
    """A template's `Items`."""
    return [
        {
            "ID": item.id,
            "Kind": item.kind,
            "Summary": item.summary,
            "WaitingOn": ", ".join(item.owed_by) or "nobody",
            "Since": item.since,
        }
        for item in Items(turns.store).of(unit)
        if not item.resolution
    ]


def resume_data(turns: Turns, resumed: Turn, now: TurnContext) -> dict[str, object]:
    """A template's `Resume`. A turn that broke off passes on the answer that it was given."""
    lineage = turns.lineage(resumed)
    turn = next((each for each in lineage if each.record), resumed)
    since = lineage[: lineage.index(turn) + 1]
    answers = [text for each in reversed(since) for text in _answers(turns, each)]
    notes = [(turn.record or {}).get("resume", "")]
    notes += [] if resumed.record else [resumed.last_words or "", resumed.error or ""]
    outcome, artifact = _part(turn, "outcome"), _part(turn, "artifact")
    head, basis = resumed.head or resumed.basis or "", now.reading.basis
    current = now.checkout.head if now.checkout and now.checkout.head != head else basis
    theirs = sa.select(drafts).where(drafts.c.turn.in_([each.id for each in turns.thread(resumed)]))
    return {
        "Question": turn.question and _question(turn.question),
        "Answer": "\n\n".join(answers),
        "Notes": "\n".join(filter(None, notes)).strip(),
        "Head": head,
        "CurrentHead": head if basis == resumed.basis else current,
        "Verdict": outcome.get("verdict", ""),
        "Blocking": outcome.get("blocking", 0),
        "NonBlocking": outcome.get("non_blocking", 0),
        "ArtifactKind": artifact.get("kind", ""),
        "ArtifactBody": artifact.get("body", ""),
        "Items": [
            {"Path": item["path"], "Line": item["line"], "Body": item["body"]}
            for item in artifact.get("items", ())
        ],
        "Drafts": [
            {
                "ID": draft.id,
                "Kind": draft.delivery,
                "State": draft.state,
                "Basis": draft.basis,
                "CurrentBasis": basis if draft.unit == turn.unit else draft.basis,
                "Stale": draft.unit == turn.unit and draft.basis != basis,
            }
            for draft in turns.store.rows(theirs.order_by(drafts.c.created_at))
        ],
    }


def _answers(turns: Turns, turn: Turn) -> Iterator[str]:
    """A turn that left no record may have taken the replies to its posts with it."""
    for post in () if turn.record else turns.gates.find(turn=turn.id, kind="post"):
        if post.state == "answered":
            asked = fence(post.asks["text"], "That was to your question")
            yield f"{post.decision['text']}\n{asked}"
    if turn.answer:
        yield turn.answer["text"]


def _question(question: Mapping[str, Any]) -> dict[str, object]:
    return {
        "Text": question["text"],
        "Recommend": question.get("recommend", ""),
        "Options": [
            {"ID": each["id"], "Label": each["label"], "Publishes": each.get("publishes", False)}
            for each in question.get("options", ())
        ],
    }


def _part(turn: Turn, name: str) -> dict[str, Any]:
    return (turn.record or {}).get(name) or {}


def _shown_artifact(turn: Turn, intent: Intent | None) -> str:
    rules, artifact = intent.manifest.record if intent else None, _part(turn, "artifact")
    if not rules or not artifact or artifact["kind"] != rules.history_artifact:
        return ""
    items = [f"{it['path']}:{it['line']} {it['body']}" for it in artifact.get("items", ())]
    return "\n".join([artifact.get("body", ""), *items]).strip()


def _said(turns: Turns, turn: Turn) -> Iterator[str]:
    store = turns.store
    if turn.answer:
        asked = f" to: {turn.question['text'][:300]}" if turn.question else ""
        yield f'The person answered "{turn.answer["text"][:1000]}"{asked}'
    if decided := (turn.record or {}).get("user"):
        yield f"The person decided: {decided}"
    for draft in store.matching(_DRAFTS, drafts, None, {"turn": turn.id}):
        why = f": {draft.note}" if draft.state == "discarded" and draft.note else ""
        yield f"Its {draft.delivery} is {draft.state}{why}"
        for (edit,) in store.matching(_EDITS, events, None, {"subject": draft.id}):
            for part in (change for change in edit["changes"] if change["now"] is None):
                why = f" ({edit['note']})" if edit["note"] else ""
                yield f"Dropped{why}: {part['path']}:{part['line']} {part['was'][:300]}"
        if draft.state == "discarded":
            yield f"It had said: {json.dumps(draft.payload, ensure_ascii=False)[:MAX_DISCARDED]}"
