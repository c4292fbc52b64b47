"""What a workflow reads besides its unit's facts, and what its texts are given."""

from collections.abc import Mapping
from datetime import timedelta
from operator import attrgetter
from typing import Any

from wloop.api import Provider, Unit
from wloop.lang.predicates import FactType
from wloop.profile.settings import Settings
from wloop.profile.slots import SAMPLES, ZEROS, fact_types, slot_facts

SETTINGS = (
    "cleanup.idle",
    "cleanup.asked_idle",
    "cleanup.manual_idle",
    "cleanup.workspace_grace",
    "cleanup.stale_workspace",
    "cleanup.given",
    "drafts.repeat_after",
    "turns.per_day",
    "turns.per_unit_per_day",
)
DRAFT_TYPES = {"draft.items_owed": FactType("int"), "draft.unit_open": FactType("bool")}
"""What `drafts.withdraw.when` reads besides."""
NO_ITEMS: dict[str, object] = {"Items": [], "Person": "", "People": [], "Since": ZEROS["timestamp"]}
SAMPLE_ITEMS: dict[str, object] = {
    "Items": [{"Line": "When? (done)", "Ask": "When?", "Resolution": "done"}],
    "Person": "Dana",
    "People": [{"Key": "sample:dana", "Name": "Dana", "Mention": "Dana"}],
    "Since": SAMPLES["timestamp"],
}


def config_facts(settings: Settings) -> dict[str, object]:
    return {f"config.{key}": attrgetter(key)(settings) for key in SETTINGS}


def workflow_types(provider: Provider) -> dict[str, FactType]:
    """All but the marks of workflows."""
    kinds: dict[type, Any] = {int: "int", timedelta: "duration", list: "list"}
    settings = config_facts(Settings()).items()
    return fact_types("workflow", provider) | {
        name: FactType(kinds[type(value)]) for name, value in settings
    }


def text_data(
    workflow: str, provider: Provider, unit: Unit, facts: Mapping[str, object]
) -> dict[str, object]:
    """For the `text` of a step, which is rendered as the kind `workflow`."""
    return {
        **NO_ITEMS,
        "Workflow": workflow,
        "Unit": str(unit),
        "Facts": {name: facts[name] for name in slot_facts("workflow", provider)},
    }
