"""Checks the steps that need a unit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel, JsonValue, ValidationError

from wloop.api import Provider, Unit
from wloop.lang.problems import KeyFault, Keys, LoadError
from wloop.lang.suggest import did_you_mean
from wloop.lang.templates import Source
from wloop.lang.validation import faults, not_one_of
from wloop.profile.files import DIALECTS, shown_as, stem, template_source
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.profile.manifest import WorkspaceTable
from wloop.profile.slots import sample_facts
from wloop.profile.workflows.design import Node, Wording
from wloop.profile.workflows.designing import Designer
from wloop.profile.workflows.facts import SAMPLE_ITEMS, text_data
from wloop.profile.workflows.steps import CORE_STEPS, DraftPropose, GateOpen, NotifySelf, TurnStart
from wloop.profile.workflows.tasks import AGENT
from wloop.profile.workflows.work import AgentStep
from wloop.registry import Registry


@dataclass
class UnitDesigner(Designer):
    name: str
    provider: Provider
    profile: Profile
    registry: Registry
    intents: list[Intent] = field(default_factory=list)
    """Those that its steps start."""

    def _node(self, index: int, node: Node, given: dict[str, JsonValue]) -> Node:
        at: Keys = ["step", index]
        models = usable_steps(self.registry, self.provider.id)
        if node.use not in models:
            other = self.registry.steps.get(node.use)
            wrong = other and f"{node.use} is for the provider {other.provider}"
            self._note(at, [(["use"], wrong or not_one_of(node.use, list(models)))])
            return node
        try:
            step = models[node.use].model_validate(given, extra="forbid")
            node = Node(id=node.id, use=node.use, needs=node.needs, arguments=given)
        except ValidationError as error:
            self._note(at, faults(models[node.use], error))
            return node
        if isinstance(step, TurnStart):
            self._note(at, self._turn_faults(step))
        elif isinstance(step, GateOpen):
            known = [name for name, kind in self.profile.gates.kinds.items() if kind == "step"]
            self._note(at, [] if step.name in known else [(["name"], not_one_of(step.name, known))])
        elif isinstance(step, DraftPropose):
            self._note(at, self._draft_faults(step, node.arguments))
        if isinstance(step, DraftPropose | NotifySelf):
            items = SAMPLE_ITEMS if isinstance(step, DraftPropose) and step.items else {}
            wording = self._wording([*at, "text"], step.text, items)
            return node.model_copy(update={"wording": wording})
        return node

    def _turn_faults(self, step: TurnStart) -> Iterator[KeyFault]:
        at = ["role" if step.role else "intent"]
        if bool(step.intent) == bool(step.role):
            yield at, "give either `intent` or `role`"
        elif intent := self.profile.for_step(step.intent, step.role, self.provider.id):
            self.intents.append(intent)
            if fault := _unfit(intent, self.provider):
                yield at, f"{intent.name} {fault}"
            elif step.runner and step.runner not in intent.manifest.runners:
                yield ["runner"], f"{intent.name} has no {step.runner} runner"
        elif step.role and step.role not in self.registry.roles:
            yield at, not_one_of(step.role, list(self.registry.roles))
        elif step.role:
            yield at, f"no intent holds {step.role} on {self.provider.id}"
        elif step.intent in self.profile.disabled:
            yield at, f"the intent {step.intent} does not load"
        else:
            hint = did_you_mean(step.intent, self.profile.intents)
            yield at, f"there is no intent {step.intent[:80]}{hint}"

    def _draft_faults(
        self, step: DraftPropose, arguments: dict[str, JsonValue]
    ) -> Iterator[KeyFault]:
        plain = [each.name for each in self.provider.deliveries if each.text_field]
        if not plain:
            yield ["use"], f"no text can be posted on a {self.provider.noun}"
        elif step.delivery and step.delivery not in plain:
            yield ["delivery"], not_one_of(step.delivery, plain)
        else:
            arguments["delivery"] = step.delivery or plain[0]
        if step.per == "person" and step.items in ("", "unowned"):
            yield ["per"], "needs items that somebody owes: all, owed or resolved"
        effects = [
            each.name
            for each in self.registry.effects.values()
            if "draft" in each.on and each.provider in (self.provider.id, "any")
        ]
        for index, name in enumerate(step.effects):
            if name not in effects:
                yield ["effects", index], not_one_of(name, effects)

    def _wording(self, at: Keys, text: str, items: Mapping[str, object]) -> Wording | None:
        inline = bool(text) and not re.fullmatch(r"\S+\.(md|txt|tmpl|j2)", text)
        wanted = stem(text).removesuffix(".md") or "text"
        names = [each for each in self.around.files if each != wanted == stem(each)]
        if not inline and len(names) != 1:
            both = " and ".join(wanted + end for end in DIALECTS)
            self._note(at, [([], f"needs {'only one' if names else 'one'} of {both} beside it")])
            return None
        try:
            source = Source(self.file.name, text, self.manifest.templates)
            if not inline:
                path = self.around.files[names[0]]
                source = template_source(path, shown_as(path, self.profile.layers))
            self.profile.templates.check(source, kind="workflow")
            for facts in sample_facts("workflow", self.provider):
                data = text_data(self.name, self.provider, Unit(self.provider.id, "sample"), facts)
                self.profile.templates.render(source, {**data, **items}, kind="workflow")
        except LoadError as error:
            self.problems += [
                self.file.problem(at, it.message) if inline else it for it in error.problems
            ]
            return None
        return Wording(file=source.file, text=source.text, dialect=source.dialect)


def usable_steps(registry: Registry, provider: str = "") -> dict[str, type[BaseModel]]:
    """The model of each step's arguments. With a provider, only the steps for its units."""
    theirs = (
        it for it in registry.steps.values() if not provider or it.provider in (provider, "any")
    )
    return {AGENT: AgentStep, **CORE_STEPS, **{step.name: step.arguments for step in theirs}}


def _unfit(intent: Intent, provider: Provider) -> str:
    workspace = intent.manifest.workspace
    if intent.is_builder:
        return "is a builder, which has no turns"
    if provider not in intent.providers:
        return f"does not work on a {provider.noun}"
    if isinstance(workspace, WorkspaceTable) and workspace.repo_input:
        return "takes its repository from an input, which only a person may set"
    return "runs in a workspace that a person names" if workspace == "given" else ""
