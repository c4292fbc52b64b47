"""The facts and the template data of a turn that is being built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wloop.api import Provider, Reading, Unit
from wloop.api.facts import Kind, declared_facts, fact_values
from wloop.lang.predicates import FactType
from wloop.profile.manifest import InputValue, Manifest

INPUT_KINDS: dict[str, Kind] = {"bool": "bool", "text": "string", "list": "list"}


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """An earlier turn on the same unit."""

    intent: str
    state: str
    head: str
    summary: str
    next: str
    said: Sequence[str] = ()
    """What the person made of its drafts."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    """All that a turn's instructions can depend on."""

    turn: str
    agent: str
    unit: Unit
    reading: Reading
    inputs: Mapping[str, InputValue]
    guidance: str = ""
    history: Sequence[Earlier] = ()


def turn_fact_types(manifest: Manifest, provider: Provider) -> dict[str, FactType]:
    declared = declared_facts(provider.facts, provider.fact_prefix or provider.id)
    return {
        "unit.ref": FactType("string"),
        **{f"inputs.{name}": FactType(INPUT_KINDS[i.type]) for name, i in manifest.inputs.items()},
        **{
            name: FactType(d.kind, d.values)
            for name, d in declared.items()
            if "turn" in d.fact.slots
        },
    }


def turn_facts(provider: Provider, situation: Situation) -> dict[str, object]:
    return {
        "unit.ref": situation.unit.key,
        **{f"inputs.{name}": value for name, value in situation.inputs.items()},
        **fact_values(situation.reading.facts, provider.fact_prefix or provider.id),
    }


def nested(facts: Mapping[str, object]) -> dict[str, Any]:
    """`{"pr": {"slug": …}}` for `{"pr.slug": …}`."""
    tree: dict[str, Any] = {}
    for name, value in facts.items():
        *branches, leaf = name.split(".")
        node = tree
        for branch in branches:
            node = node.setdefault(branch, {})
        node[leaf] = value
    return tree


def template_data(
    name: str, manifest: Manifest, provider: Provider, situation: Situation
) -> dict[str, object]:
    unit, reading, record = situation.unit, situation.reading, manifest.record
    return {
        **({provider.template_root: reading.data} if provider.template_root else {}),
        "Agent": situation.agent,
        "Command": "wloop",
        "Def": {
            "Record": {
                "States": record.states if record else [],
                "Outcome": record.outcome if record else [],
            }
        },
        "Guidance": situation.guidance,
        "History": [
            {
                "Intent": earlier.intent,
                "State": earlier.state,
                "Head": earlier.head,
                "Summary": earlier.summary,
                "Next": earlier.next,
                "Said": list(earlier.said),
            }
            for earlier in situation.history
        ],
        "Inputs": situation.inputs,
        "Intent": name,
        "Payload": {
            "Arg": reading.url or str(unit),
            "Title": reading.title,
            "Contents": reading.contents,
        },
        "Turn": situation.turn,
        "Wording": {"Noun": provider.noun, "This": f"this {provider.noun}", "Ref": unit.key},
    }
