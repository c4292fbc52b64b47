"""How a decision looks: a heading, then a card for each of its parts."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from wloop.board.gate_words import GateWords
from wloop.desk.shapes.outbox import DraftView, HeldFire, Option, PartView, Proposal, QuestionView
from wloop.tui.code import highlighted
from wloop.tui.words import KEY, Quote, Span, block, facts, hanging, joined, line, state

Decision = Proposal | QuestionView | HeldFire


@dataclass(frozen=True)
class Card:
    content: RenderableType
    draft: DraftView | None = None
    part: PartView | None = None
    option: Option | None = None


def heading(decision: Decision, what: str, place: str) -> Group:
    on = decision.automation if isinstance(decision, HeldFire) else decision.label
    return Group(
        line((decision.title or on, "bold")),
        line(state(decision.state), (f"  {joined(what, on, place)}", "dim")),
    )


def cards_of(decision: Decision) -> list[Card]:
    if isinstance(decision, HeldFire):
        return list(_of_fire(decision))
    rest = _of_proposal(decision) if isinstance(decision, Proposal) else _of_question(decision)
    return [*_of_gate(decision.gate), *rest]


def _of_gate(gate: GateWords) -> Iterator[Card]:
    label = [line((gate.label, "bold"))] if gate.label else []
    if label or gate.lines:
        yield Card(Group(*label, *map(block, gate.lines)))


def _of_proposal(proposal: Proposal) -> Iterator[Card]:
    if proposal.warnings:
        yield Card(Group(*(line((f"! {each}", "yellow")) for each in proposal.warnings)))
    if drift := proposal.drift:
        stale = line(("Stale: it has changed since this was written", "bold yellow"))
        changes = [each for part in drift.changes for each in (Text(), _part(part, False))]
        yield Card(Group(stale, facts({"then": drift.then, "now": drift.now}), *changes))
    for number, draft in enumerate(proposal.drafts, 1):
        lead: list[RenderableType] = []
        if len(proposal.drafts) > 1:
            name = f"{number} of {len(proposal.drafts)}: {draft.delivery}  "
            lead.append(line((name, "bold magenta"), state(draft.state)))
        if note := joined(draft.note, draft.posted_url):
            lead.append(line((note, "yellow")))
        for part in draft.parts:
            yield Card(Group(*lead, _part(part, draft.editable)), draft, part)
            lead = []
        if lead:
            yield Card(Group(*lead), draft)


def _part(part: PartView, editable: bool) -> Group:
    place = f"{part.path}:{part.line}" if part.line else part.path
    name = place or part.label or part.name.replace("_", " ").capitalize()
    rows: list[RenderableType] = [line((name, "bold"), (f"  {part.label}" if place else "", "dim"))]
    if part.code:
        rows.append(highlighted(part.path, part.code))
    if part.choices and editable:
        spans: list[Span] = []
        for number, choice in enumerate(part.choices, 1):
            chosen = "bold reverse" if choice == part.text else ""
            spans += [(f"{number} ", KEY), (f" {choice} ", chosen), "  "]
        rows.append(line(*spans))
    if part.text and not (editable and part.text in part.choices):
        rows.append(Quote(part.text))
    return Group(*rows)


def _of_question(question: QuestionView) -> Iterator[Card]:
    name = "It asks" if question.text else "It broke off"
    words = [Quote(each) for each in (question.text, question.reason) if each]
    rows: list[RenderableType] = [line((name, "bold")), *words]
    if question.recommends and not any(each.recommended for each in question.options):
        rows += [Text(), line(("It recommends", "bold")), Quote(question.recommends)]
    if question.answer:
        rows += [Text(), line(("You answered", "bold")), Quote(question.answer)]
    yield Card(Group(*rows))
    for number, option in enumerate(question.options, 1):
        label = line(
            (option.label, "bold"),
            ("  recommended" if option.recommended else "", "green"),
            ("  publishes" if option.publishes else "", "yellow"),
        )
        body = Group(label, *[block(option.consequence, "dim")] * bool(option.consequence))
        yield Card(hanging(line((f"{number:<3}", KEY)), body), option=option)


def _of_fire(fire: HeldFire) -> Iterator[Card]:
    about = {"sender": fire.sender, "waits for": fire.waits_for, **fire.details}
    if about := {name: value for name, value in about.items() if value}:
        yield Card(facts(about))
    for name, words in (("Prompt", fire.prompt), ("What came in", fire.payload)):
        if words:
            yield Card(Group(line((name, "bold")), Quote(words)))
