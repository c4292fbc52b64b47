"""JSON Schemas of the files that people write, for editors."""

from datetime import timedelta
from typing import Any

from pydantic import BaseModel, TypeAdapter

from wloop.api import durations
from wloop.profile.actions import actions_file
from wloop.profile.automations.manifest import KINDS as TRIGGERS
from wloop.profile.automations.manifest import AutomationFile, PersonaFile
from wloop.profile.defaults import DefaultsFile
from wloop.profile.gates import GatesFile
from wloop.profile.loops import LoopFile
from wloop.profile.manifest import Manifest
from wloop.profile.records import RecordsFile
from wloop.profile.settings import Settings
from wloop.profile.workflows.manifest import WorkflowFile, WorkflowSettings
from wloop.profile.workflows.tasks import AGENT
from wloop.profile.workflows.unit_steps import usable_steps
from wloop.registry import Registry

KINDS: dict[str, type[BaseModel]] = {
    "intent": Manifest,
    "workflow": WorkflowFile,
    "automation": AutomationFile,
    "persona": PersonaFile,
    "loop": LoopFile,
    "config": Settings,
    "defaults": DefaultsFile,
    "actions": actions_file(),
    "gates": GatesFile,
    "records": RecordsFile,
}


def json_schema(kind: str, registry: Registry) -> dict[str, Any]:
    """The values that plugins declare are those of the plugins that are installed."""
    schema: dict[str, Any] = _for_toml(KINDS[kind].model_json_schema())
    if kind == "intent":
        keys, providers = schema["properties"], list(registry.providers)
        keys["role"]["enum"] = list(registry.roles)
        keys["workspace"]["oneOf"][0]["enum"] = list(registry.workspaces)
        keys["provider"]["oneOf"][0]["enum"] = [*providers, "any"]
        keys["provider"]["oneOf"][1]["items"]["enum"] = providers
        on_drafts = schema["$defs"]["Drafts"]["properties"]["allowed_effects"]
        for key, on in [(keys["effects"], "turn"), (on_drafts, "draft")]:
            key["items"]["enum"] = [
                each.name for each in registry.effects.values() if on in each.on
            ]
    if kind == "workflow":
        schema["properties"]["provider"]["enum"] = list(registry.providers)
        schema["dependentRequired"] = {"provider": ["when"], "when": ["provider"]}
        _add_steps(schema["$defs"], registry)
    if kind == "automation":
        trigger = schema["$defs"]["AutomationTrigger"]
        trigger["properties"]["listen"]["enum"] = list(registry.providers)
        trigger["oneOf"] = [{"required": [name]} for name in TRIGGERS]
        schema["oneOf"] = [{"required": ["prompt"]}, {"required": ["workflow"]}]
    if kind == "config":
        each = _for_toml(WorkflowSettings.model_json_schema())
        schema["$defs"] |= each.pop("$defs")
        schema["properties"]["workflows"]["additionalProperties"] = each
        tables = {
            name: _for_toml(it.config.model_json_schema())
            for name, it in registry.plugins.items()
            if it.config
        }
        schema["$defs"] |= {
            n: d for table in tables.values() for n, d in table.pop("$defs", {}).items()
        }
        schema["properties"]["plugins"]["properties"] = tables
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _add_steps(known: dict[str, Any], registry: Registry) -> None:
    step, models = known["StepTable"], usable_steps(registry)
    step["properties"]["use"]["enum"] = list(models)
    del step["additionalProperties"]
    step["allOf"] = []
    for name, model in models.items():
        then = _for_toml(model.model_json_schema())
        then["properties"] = dict.fromkeys(step["properties"], True) | then["properties"]
        known |= then.pop("$defs", {})
        used = {"properties": {"use": {"const": name}}, "required": ["use"] * (name != AGENT)}
        step["allOf"].append({"if": used, "then": then})


def _for_toml(node: Any) -> Any:
    """With no null, which TOML lacks, and with no default that wloop would refuse if written."""
    if not isinstance(node, dict):
        return [_for_toml(item) for item in node] if isinstance(node, list) else node
    node = {key: _for_toml(value) for key, value in node.items() if value is not None}
    if "$ref" in node and isinstance(node.get("default"), dict):
        # Each key of the table has its own.
        del node["default"]
    if node.get("pattern") == durations.PATTERN and "default" in node:
        node["default"] = durations.spelled(TypeAdapter(timedelta).validate_python(node["default"]))
    if {"type": "null"} in node.get("anyOf", ()):
        node["anyOf"].remove({"type": "null"})
        if len(node["anyOf"]) == 1:
            return {**node.pop("anyOf")[0], **node}
    return node
