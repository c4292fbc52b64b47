"""What waits for a decision."""

from datetime import datetime
from typing import Literal

from wloop.board.gate_words import GateWords
from wloop.desk.shapes import Shape


class Waiting(Shape, frozen=True):
    """A line of the outbox. Drafts that go together have one, under the id of their first."""

    id: str
    kind: Literal["draft", "question", "fire"]
    """A question has the id of its turn."""
    state: str
    what: str
    """Such as "review", or "push and 2 replies"."""
    on: str
    title: str
    stale: bool = False
    created_at: datetime
    due_at: datetime | None = None


class CodeLine(Shape, frozen=True):
    kind: Literal["added", "removed", "context", "heading"]
    number: int | None
    """In the old file if it was removed, else in the new."""
    text: str
    """Without the sign that a diff puts before it."""


class PartView(Shape, frozen=True):
    name: str
    label: str
    text: str
    path: str
    line: int
    code: list[CodeLine]
    choices: list[str]
    editable: bool
    droppable: bool


class DraftView(Shape, frozen=True):
    id: str
    state: str
    delivery: str
    parts: list[PartView]
    editable: bool
    note: str = ""
    posted_url: str = ""
    turn: str = ""
    proposer: str
    approved_by: str = ""


class Drift(Shape, frozen=True):
    """What changed under a stale draft."""

    then: str
    now: str
    changes: list[PartView]
    """Empty if the provider cannot tell."""


class OnUnit(Shape, frozen=True):
    """What a proposal and a question have in common."""

    id: str
    state: str
    digest: str
    """Covers all that is shown here. An edit, an approval or an answer has to give it."""
    unit: str
    key: str
    label: str
    """What to call the unit."""
    title: str


class Proposal(OnUnit, frozen=True):
    """A draft with those that go with it, in the order of sending."""

    url: str
    drafts: list[DraftView]
    drift: Drift | None = None
    """With one, an approval has to say `stale`."""
    due_at: datetime | None = None
    warnings: list[str] = []
    gate: GateWords = GateWords()
    can: list[Literal["approve", "discard", "retry"]]


class Option(Shape, frozen=True):
    id: str
    label: str
    consequence: str = ""
    publishes: bool = False
    recommended: bool = False


class QuestionView(OnUnit, frozen=True):
    """A turn that waits. One that broke off has no `text`, and `reason` says what happened."""

    intent: str
    text: str
    reason: str = ""
    answer: str = ""
    """One that is stored, and has not reached the agent yet."""
    next_turn: str = ""
    """The turn that has resumed it."""
    options: list[Option] = []
    """With none, any words answer it."""
    recommends: str = ""
    gate: GateWords = GateWords()
    can: list[Literal["answer", "continue", "dismiss"]]


class HeldFire(Shape, frozen=True):
    id: str
    state: str
    digest: str
    automation: str
    title: str
    sender: str = ""
    prompt: str
    payload: str
    details: dict[str, str] = {}
    """What else an approval covers, such as its agent, persona, tools and repository."""
    due_at: datetime | None = None
    expires_at: datetime | None = None
    turn: str = ""
    run: str = ""
    waits_for: str = ""
    can: list[Literal["approve", "discard"]]
