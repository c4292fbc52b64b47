"""What decides a gate: the choices that its `intents` stand for, and the events that close it."""

from collections.abc import Mapping
from dataclasses import dataclass

from wloop.profile.gates import Gate, GateIntent
from wloop.registry import Registry


@dataclass(frozen=True)
class Decision:
    status: str
    takes_text: bool
    names: tuple[str, ...]
    """What gates.toml may call it. The built-in actions that make it are among them."""


NOES = {"rejected", "dismissed"}
"""A gate has one way to say no, which either status names."""
_APPROVE = Decision("approved", False, ("approve", "run_now", "plan_apply"))
_DISCARD = Decision("rejected", False, ("discard", "dismiss", "reject", "skip", "plan_dismiss"))
_OF_DRAFTS = {"approve": _APPROVE, "discard": _DISCARD}
_OF_RUNS = _OF_DRAFTS | {"guide": Decision("approved", True, ("guide", "plan_guide"))}
_OF_TURNS = {
    "answer": Decision("answered", True, ("answer", "reply")),
    "continue": Decision("answered", False, ("continue",)),
    "dismiss": Decision("dismissed", False, ("dismiss",)),
}
DECISIONS: Mapping[str, Mapping[str, Decision]] = {
    "draft": _OF_DRAFTS,
    "plan": _OF_RUNS,
    "step": _OF_RUNS,
    "question": _OF_TURNS,
    "post": _OF_TURNS,
}
"""By the kind of gate. wloop opens none of the other kinds."""


def choices(gate: Gate, kind: str) -> dict[str, str]:
    """For each decision at a gate of this kind, the name of the first intent that stands for it."""
    found: dict[str, str] = {}
    for name, intent in gate.intents.items():
        if decision := _meant(name, intent, DECISIONS.get(kind, {})):
            found.setdefault(decision, name)
    return found


def closing_events(gate: Gate, registry: Registry) -> dict[str, list[str]]:
    """For each name in `closes_with`, the log's kinds that it means. An unknown one has none."""
    from wloop.profile.workflows.triggering import events_of

    names = [gate.closes_with] if isinstance(gate.closes_with, str) else gate.closes_with
    known = [events_of(provider) for provider in registry.providers.values()]
    return {name: [each[name] for each in known if name in each] for name in names if name}


def _meant(name: str, intent: GateIntent, decisions: Mapping[str, Decision]) -> str:
    """A name that its own keys contradict means nothing, or "Approve" could come to discard."""
    named = {key: it for key, it in decisions.items() if name in it.names}
    for key, it in (named or decisions).items():
        status = intent.status or (it.status if named else "")
        text = it.takes_text if named and "answer" not in intent.model_fields_set else intent.answer
        if (status == it.status or {status, it.status} == NOES) and text == it.takes_text:
            return key
    return ""
