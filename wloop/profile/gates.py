"""gates.toml: the gates that a profile names, and the approval of what no intent decides."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from wloop.lang.problems import KeyFault, LoadError, Problem, dotted, read_source
from wloop.lang.toml import Table, TomlFile, or_else
from wloop.lang.validation import faults
from wloop.profile.approval import Approval, GateKind, Policy, compile_approval
from wloop.profile.files import Layer
from wloop.profile.locales import leaves
from wloop.registry import Registry

FILE = "gates.toml"
EVERY_PLAN = 'gate.kind == "plan"'
Status = Literal["approved", "rejected", "answered", "dismissed", "superseded"]
Events = Annotated[str | list[str], or_else("must be a string, or a list of strings")]


class GateIntent(Table, frozen=True):
    label: str = Field("", description="What the choice is called.")
    summary: str = Field("", description="What it does, in one line.")
    note: str = Field("", description="A template: more about it.")
    confirm: str = Field("", description="A template to ask before it is done.")
    status: Status | None = Field(None, description="The status that it leaves the gate in.")
    answer: bool = Field(False, description="It takes text.")


class Gate(Table, frozen=True):
    kind: GateKind = Field(description="What the gate decides on.")
    label: str = Field("", description="What the gate is called.")
    text: str = Field("", description="A template: what it asks.")
    closes_with: Events = Field("", description="Events on its unit that withdraw it.")
    card_says: str = Field("", description="A template: what its row says on the board.")
    ends_task: dict[Status, Literal["done", "dropped"]] = Field(
        {}, description="How its task ends, by the status that the gate closes with."
    )
    intents: dict[str, GateIntent] = Field({}, description="The wording of its choices.")


class GatesFile(Table, frozen=True):
    gates: dict[str, Gate] = Field({}, description="The gates, by name.")
    approval: Approval = Field(Approval(), description="The mode of what no intent decides.")
    effects: dict[str, Any] = Field({}, description="By effect, a template shown with a draft.")
    drafts: dict[str, Any] = Field({}, description="By delivery, a template shown with a draft.")


@dataclass(frozen=True)
class Gates:
    named: Mapping[str, Gate] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    texts: Mapping[str, str] = field(default_factory=dict)
    """Every string of the merged files, by dotted key."""
    as_bundled: Collection[str] = ()
    """The gates that still have wloop's label, which clients have better words for."""

    @property
    def kinds(self) -> dict[str, GateKind]:
        return {name: gate.kind for name, gate in self.named.items()}


def mentions(layers: Sequence[Layer], keys: Sequence[str]) -> bool:
    """False only if no layer above wloop's own sets such a key. It parses nothing."""
    for layer in layers[1:]:
        with suppress(LoadError):
            text = read_source(layer.path / FILE, FILE)
            if any(key in text for key in keys):
                return True
    return False


def load_gates(files: Sequence[TomlFile], registry: Registry) -> tuple[Gates, list[Problem]]:
    """Merge the layers' files, lowest first.

    A file with problems is left out. It may have held back what another releases, so then no
    file's approval applies.
    """
    merged: dict[str, Any] = {}
    gates, problems = Gates(), []
    for file in files:
        data = _overlay(merged, file.data)
        try:
            gates, merged = _compile(data, file, registry), data
        except LoadError as error:
            problems += error.problems
    labels = {name for file in files[1:] for name in _labelled(file)}
    gates = replace(gates, as_bundled=gates.named.keys() - labels)
    return replace(gates, policy=Policy()) if problems else gates, problems


def _labelled(file: TomlFile) -> list[str | int]:
    return [keys[1] for keys, _ in leaves(file.data) if list(keys[::2]) == ["gates", "label"]]


def _compile(data: Mapping[str, Any], file: TomlFile, registry: Registry) -> Gates:
    try:
        parsed = GatesFile.model_validate(data)
    except ValidationError as error:
        found: list[KeyFault] = list(faults(GatesFile, error))
    else:
        providers = list(registry.providers.values())
        policy, found = compile_approval(parsed.approval, providers, registry, any_kind=True)
        if not found:
            texts = {dotted(keys): it for keys, it in leaves(data) if isinstance(it, str)}
            return Gates(parsed.gates, policy, texts)
        found = [(["approval", *keys], text) for keys, text in found]
    raise LoadError(file.problem(keys, text) for keys, text in found)


def _overlay(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(lower)
    if upper.get("mode", "delay") != "delay":
        # The lower window belonged to the mode that this one replaces.
        merged.pop("window", None)
    for key, value in upper.items():
        both_tables = isinstance(value, dict) and isinstance(lower.get(key), dict)
        merged[key] = _overlay(lower[key], value) if both_tables else value
    if upper.get("rule") and isinstance(upper["rule"], list):
        # A person's rules for drafts must not leave every workflow waiting for them.
        plans = [rule for rule in lower.get("rule", ()) if rule["when"] == EVERY_PLAN]
        merged["rule"] = [*upper["rule"], *plans]
    return merged
