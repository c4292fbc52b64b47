"""What gates.toml says of the gates that are open, for every surface."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import sqlalchemy as sa

from wloop.board.gate_words import GateWords
from wloop.profile.files import layers_of
from wloop.profile.gates import FILE, mentions
from wloop.store.schema import gates

if TYPE_CHECKING:
    from wloop.board.lines import Line
    from wloop.outbox.draft import Draft
    from wloop.runs.plan import Item
    from wloop.services.declared import Declared
    from wloop.services.engine import Engine
    from wloop.store.database import Row

WORDING = ("label", "text", "card_says", "intents", "effects", "drafts")
AT_A_GATE = ("approval", "question", "unfinished", "round_pending")
"""The kinds of row."""


def of_draft(engine: "Engine", draft: "Draft", *, translated: bool = False) -> GateWords:
    if draft.state != "held" or not _reworded(engine.declared):
        return GateWords()
    notes = [f"drafts.{it.delivery}" for it in draft.members]
    notes += [f"effects.{name}" for it in draft.members for name in it.effects]
    return _words(engine, _open(engine, id=draft.gate), translated, notes)


def of_turn(engine: "Engine", turn: str, *, translated: bool = False) -> GateWords:
    return _words(engine, _open(engine, turn=turn), translated)


def planned(engine: "Engine", item: "Item", *, translated: bool = False) -> "Item":
    """With the label and the text of the gate at which it waits. A failure keeps its reason."""
    if item.state != "pending" or item.broken:
        return item
    words = _words(engine, _open(engine, run=item.id), translated)
    # Only a plan's gate has a reason of its own, such as a cap that was reached.
    own = "" if words.text and not _open(engine, run=item.id, kind="plan") else item.reason
    return replace(item, reason=": ".join(filter(None, [words.label, words.text, own])))


def on_board(
    engine: "Engine", lines: Sequence["Line"], *, translated: bool = False
) -> list["Line"]:
    return [
        _card(engine, it, translated) if it.kind in AT_A_GATE and _reworded(engine.declared) else it
        for it in lines
    ]


def _card(engine: "Engine", line: "Line", translated: bool) -> "Line":
    timely = False
    if line.draft:
        draft = engine.drafts.get(line.draft)
        words = of_draft(engine, draft, translated=translated)
        timely = bool(draft.stale or draft.due_at)
    elif line.turn:
        words = of_turn(engine, line.turn, translated=translated)
    elif line.kind == "round_pending":
        words = _words(engine, _open(engine, run=line.next.split()[-1]), translated)
        words = replace(words, label=": ".join(filter(None, [words.label, words.text])))
    else:
        return line
    if words.card_says:
        # That it is stale, or will be sent by itself, is never worded away.
        return replace(line, reason=words.card_says + f" ({line.reason})" * timely)
    return replace(line, reason=f"{words.label}: {line.reason}") if words.label else line


def _open(engine: "Engine", **equal: object) -> "Row | None":
    """The newest, if there is any wording to look for."""
    if not _reworded(engine.declared):
        return None
    query = sa.select(gates).filter_by(state="open", **equal).order_by(gates.c.created_at.desc())
    return next(iter(engine.store.rows(query.limit(1))), None)


def _words(
    engine: "Engine", gate: "Row | None", translated: bool, notes: Sequence[str] = ()
) -> GateWords:
    if gate is None:
        return GateWords()
    from wloop.services import catalog

    row = catalog.stored_rows(engine, [gate.subject]).get(gate.subject)
    locale = catalog.language(engine.declared) if translated else ""
    wording = catalog.board(engine.declared).gate_wording(row.facts if row else {}, locale)
    return wording.words(gate.name or gate.kind, gate.kind, notes)


@lru_cache(maxsize=1)
def _reworded(declared: "Declared") -> bool:
    """Most profiles word no gate, and `wloop status` then need not load them."""
    layers = layers_of(declared.home.profile, declared.registry)
    translated = any(any(it.path.glob(f"locales/*/{FILE}")) for it in layers)
    return translated or mentions(layers, WORDING)
