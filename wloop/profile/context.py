"""The facts and the template data of a turn that is being built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

from wloop.api import Provider, Reading, Unit
from wloop.api.facts import fact_values
from wloop.lang.suggest import did_you_mean
from wloop.lang.templates import Fields
from wloop.lang.text import one_line
from wloop.profile.briefing import Briefing
from wloop.profile.manifest import InputValue, Manifest, RecordRules
from wloop.profile.slots import unit_facts

NO_GUIDE: dict[str, Any] = {
    "Parts": [],
    "Delegates": {},
    "Skipped": [],
    "Dropped": [],
    "Sources": [],
}


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """An earlier turn on the same unit."""

    intent: str
    state: str
    head: str
    summary: str
    next: str
    when: datetime = datetime.fromtimestamp(0, UTC)  # noqa: RUF009 (it is immutable)
    automated: bool = False
    verdict: str = ""
    said: Sequence[str] = ()
    """What the person made of its drafts, and said to it."""
    artifact: str = ""
    ledger: Sequence[str] = ()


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
    briefing: Briefing = field(default_factory=Briefing)
    headless: bool = False
    dry_run: bool = False
    planned: str = ""
    extras: Mapping[str, object] = field(default_factory=dict)
    """Template data that only some turns have, such as `Resume`, `Why` and `Brief`."""


def turn_facts(manifest: Manifest, provider: Provider, it: Situation) -> dict[str, object]:
    taking = manifest.takes_over(it.inputs)
    reviewed = (
        "follow-up" in (*it.reading.dimensions.get("stage", ()), it.planned) and not it.dry_run
    )
    return {
        **unit_facts(provider, it.unit, it.reading),
        **{f"inputs.{name}": value for name, value in it.inputs.items()},
        "turn.automated": bool(it.extras.get("Why")),
        "turn.resume": bool(it.extras.get("Resume")),
        "turn.planned": it.planned,
        "turn.try": it.dry_run,
        "turn.owned": it.reading.yours,
        "turn.needs_take_over": manifest.owner_only and not (it.reading.yours or taking),
        "turn.stage": ("follow-up" if reviewed else "first") if "stage" in manifest.dims else "",
    }


def definition(manifest: Manifest) -> Any:
    """The manifest as templates read it, under `Def`."""
    record = manifest.record or RecordRules()
    rules = record.model_dump() | ({"states": record.allowed_states} if record.requires else {})
    return _capitalised(manifest.model_dump(by_alias=True) | {"record": rules})


def template_data(
    provider: Provider, it: Situation, facts: Mapping[str, object], *, root: bool
) -> dict[str, object]:
    """`root` adds the provider's own data, which only an intent of that one provider may read."""
    unit, reading = it.unit, it.reading
    theirs = fact_values(reading.facts, "") if root else {}
    ref = reading.ref or unit.key
    return {
        **({provider.template_root: reading.data} if root and provider.template_root else {}),
        "Agent": it.agent,
        "Automated": facts["turn.automated"],
        "Command": "wloop",
        "Facts": {
            _camel(n if n.startswith(".") else n.rpartition(".")[2]): v for n, v in theirs.items()
        },
        "Guidance": it.guidance,
        "Headless": it.headless,
        "History": [_earlier(each) for each in it.history],
        "Inputs": Fields(
            it.inputs,
            missing=lambda name: f"inputs.{name} is not declared{did_you_mean(name, it.inputs)}",
        ),
        "NeedsTakeOver": facts["turn.needs_take_over"],
        "Owned": facts["turn.owned"],
        "Payload": {
            "Arg": reading.url or str(unit),
            "Title": reading.title,
            "Contents": reading.contents,
        },
        "People": [
            {"Key": key, "Name": name, "Line": one_line(f"{key}: {name}")}
            for key, name in reading.people.items()
        ],
        "Plain": it.dry_run,
        "Planned": facts["turn.planned"],
        "Round": facts["turn.stage"],
        "Trigger": "automated" if facts["turn.automated"] else "by-hand",
        "Turn": it.turn,
        "Unit": Fields({"Provider": unit.provider, "Key": unit.key}, text=str(unit)),
        "Wording": {
            "Noun": provider.noun,
            "This": f"this {provider.noun}",
            "Ref": ref,
            "Short": reading.short or ref,
        },
        "WithoutProjectSettings": True,
        **dict.fromkeys(("Brief", "Dossier", "Resume", "Why")),
        **dict.fromkeys(("BriefMissing", "Local", "ManagerBinary"), ""),
        "FollowUpApproval": bool(facts["turn.automated"])
        and facts["turn.stage"] == "follow-up"
        and it.planned != "first",
        "Queued": False,
        **dict.fromkeys(("AutomatedReviewers", "Items"), ()),
        **it.extras,
    }


def _earlier(turn: Earlier) -> dict[str, object]:
    return {
        "When": turn.when,
        "Intent": turn.intent,
        "Trigger": "automated" if turn.automated else "by-hand",
        "State": turn.state,
        "Verdict": turn.verdict,
        "Head": turn.head,
        "Summary": turn.summary,
        "Next": turn.next,
        "Said": list(turn.said),
        "Endorsed": "",
        "Triage": turn.artifact,
        "Ledger": list(turn.ledger),
    }


@cache
def _camel(name: str) -> str:
    return name.title().replace("_", "").replace(".", "")


def _capitalised(value: object) -> Any:
    if isinstance(value, dict):
        return {_camel(key): _capitalised(item) for key, item in value.items()}
    return [_capitalised(item) for item in value] if isinstance(value, list) else value
