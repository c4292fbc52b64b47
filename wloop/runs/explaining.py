"""Where each workflow stands with one unit, whether or not it matches."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from wloop.api import Reading, Unit
from wloop.lang.predicates import Predicate
from wloop.profile.workflows.workflow import Workflow
from wloop.runs.matching import Match, Matcher
from wloop.runs.plan import Item, described


@dataclass(frozen=True)
class Standing:
    item: Item
    """Its `state` may also be `no_match`, `listening`, `off` or `broken`."""
    summary: str = ""
    conditions: Mapping[str, Predicate] = field(default_factory=dict)
    facts: Mapping[str, object] = field(default_factory=dict)


def standings(
    matcher: Matcher, unit: Unit, reading: Reading, planned: Sequence[Item]
) -> Iterator[Standing]:
    def bare(name: str, state: str, reason: str, steps: list[str]) -> Item:
        return Item(id="", state=state, workflow=name, unit=str(unit), steps=steps, reason=reason)

    for name, workflow in matcher.workflows.loaded.items():
        if workflow.provider.id == unit.provider:
            match = matcher.match(workflow, unit, reading, {})
            items = [item for item in planned if item.workflow == name]
            for item in items or [bare(name, *_idle(workflow, match), described(workflow.design))]:
                yield Standing(item, workflow.summary, workflow.conditions, match.facts)
    for name, problems in matcher.workflows.problems.items():
        yield Standing(bare(name, "broken", str(problems[0]), []))


def _idle(workflow: Workflow, match: Match) -> tuple[str, str]:
    trigger = workflow.trigger
    if not workflow.enabled:
        return "off", "it has enabled = false"
    if trigger.kind == "sweep":
        return "no_match", match.why_not
    awaited = " or ".join(sorted(trigger.on)) or f"its schedule, {trigger.schedule}"
    return "listening", f"it waits for {awaited}"
