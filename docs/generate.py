"""Writes the reference pages from the models. A test checks that they are fresh."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wloop.api import durations
from wloop.api.facts import Declared
from wloop.profile.schema import json_schema
from wloop.profile.slots import CORE_FACTS, slot_facts
from wloop.profile.workflows.facts import SETTINGS
from wloop.profile.workflows.unit_steps import usable_steps
from wloop.registry import Registry
from wloop.services.declared import Declared as Installed

FILES = {
    "intent": "intents/NAME/intent.toml",
    "workflow": "workflows/NAME/workflow.toml",
    "automation": "automations/NAME.toml",
    "persona": "personas/NAME.toml",
    "loop": "loop.toml",
    "defaults": "defaults.toml",
    "gates": "gates.toml",
    "records": "records.toml",
}
NOTICE = "<!-- Written by docs/generate.py. -->"
KEYS = """Every key of a profile's files. `wloop profile schema` prints the same as JSON Schema.
[Files](files.md#keys-that-do-nothing) lists the few that do nothing, and
[Actions](actions.md) covers actions.toml."""
FACTS = """What predicates and inline templates read.
A fact that is not known reads as its type's zero.

| Slot | Read by |
|---|---|
| action | `[action]` |
| turn | Headlines, `record.when` and `also_profile.when`, which also read `inputs.NAME` |
| name | `session.name`, `workspace.name` and `session_name` |
| workflow | Workflows, `why` and `[[refuse]]`. Every fact of a provider is in this slot. |

An intent reads a provider's facts only if it serves that provider alone.
[Approval rules](approval.md) read them in any intent, except those marked untrusted."""


def pages(registry: Registry) -> dict[str, str]:
    keys = ["# Keys", NOTICE, KEYS]
    for kind, name in FILES.items():
        schema = json_schema(kind, registry)
        rows = _keys(schema, "", schema.get("$defs", {}))
        keys += [f"## {name}", _table(["Key", "Kind", "Default", "Meaning"], rows)]
    keys.append("## Steps of a workflow")
    for name, model in usable_steps(registry).items():
        doc = registry.steps[name].doc if name in registry.steps else str(model.__doc__)
        schema = model.model_json_schema()
        rows = _keys(schema, "", schema.get("$defs", {}))
        table = [_table(["Key", "Kind", "Default", "Meaning"], rows)] if model.model_fields else []
        keys += [f"### {name}", doc, *table]
    facts = ["# Facts", NOTICE, FACTS, "## Every unit", _facts(CORE_FACTS)]
    settings = ", ".join(f"`config.{key}`" for key in SETTINGS)
    facts.append(f"A workflow also reads these keys of config.toml: {settings}.")
    for provider in registry.providers.values():
        readable = slot_facts("workflow", provider)
        theirs = {name: it for name, it in readable.items() if it is not CORE_FACTS.get(name)}
        facts += [f"## {provider.id}", _facts(theirs)]
    effects = (
        [f"`{e.name}`", e.provider, ", ".join(e.on), e.doc] for e in registry.effects.values()
    )
    facts += ["## Effects", _table(["Effect", "Provider", "On", "Does"], effects)]
    return {"keys.md": "\n\n".join(keys) + "\n", "facts.md": "\n\n".join(facts) + "\n"}


def _keys(table: dict[str, Any], prefix: str, known: dict[str, Any]) -> Iterator[list[str]]:
    for key, node in table.get("properties", {}).items():
        shapes = _shapes(node, known)
        default = f"`{json.dumps(node['default'])}`" if _plain(node.get("default")) else ""
        default = "required" if key in table.get("required", ()) else default
        kinds = " or ".join(dict.fromkeys(_kind(shape, known) for shape in shapes))
        yield [f"`{prefix}{key}`", kinds, default, node.get("description", "")]
        for shape in shapes:
            named = [
                shape.get("additionalProperties"),
                *shape.get("patternProperties", {}).values(),
            ]
            inner = [(".", shape), ("[].", shape.get("items")), *((".NAME.", it) for it in named)]
            for joint, child in inner:
                if isinstance(child, dict):
                    yield from _keys(_followed(child, known), f"{prefix}{key}{joint}", known)


def _shapes(node: dict[str, Any], known: dict[str, Any]) -> list[dict[str, Any]]:
    if branches := node.get("oneOf", node.get("anyOf")):
        return [shape for branch in branches for shape in _shapes(branch, known)]
    return [] if node.get("type") == "null" else [_followed(node, known)]


def _plain(default: object) -> bool:
    return default not in (None, "", []) and not isinstance(default, dict)


def _followed(node: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    return dict(known[node["$ref"].rpartition("/")[2]]) if "$ref" in node else node


def _kind(node: dict[str, Any], known: dict[str, Any]) -> str:
    if "anyOf" in node:
        return " or ".join(_kind(shape, known) for shape in _shapes(node, known))
    if values := node.get("enum") or ([node["const"]] if "const" in node else []):
        return ", ".join(f"`{value}`" for value in values)
    if node.get("type") == "array":
        return f"list of {_kind(_followed(node['items'], known), known)}"
    kind = "duration" if node.get("pattern") == durations.PATTERN else str(node.get("type", "any"))
    return "table" if kind == "object" else kind


def _facts(facts: dict[str, Declared]) -> str:
    rows = (
        [
            f"`{name}`",
            ", ".join(f'`"{value}"`' for value in it.values) or it.kind,
            ", ".join(it.fact.slots),
            it.fact.doc + " Untrusted." * it.fact.untrusted,
        ]
        for name, it in facts.items()
    )
    return _table(["Fact", "Type", "Slots", "Meaning"], rows)


def _table(header: list[str], rows: Iterator[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


if __name__ == "__main__":
    for page, text in pages(Installed().registry).items():
        Path(__file__).with_name(page).write_text(text, encoding="utf-8")
