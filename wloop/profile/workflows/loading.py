"""Loads every workflow of a profile. One that is broken disables only itself."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue, ValidationError

from wloop.api import Provider
from wloop.lang.predicates import FactType, Predicate, PredicateError, compile_predicate
from wloop.lang.problems import KeyFault, Keys, LoadError, Problem, read_source
from wloop.lang.suggest import did_you_mean
from wloop.lang.toml import TomlFile
from wloop.lang.validation import faults as faults_of
from wloop.profile.config import Config
from wloop.profile.files import Layer, files_under, manifest_among, shown_as
from wloop.profile.layers import Profile
from wloop.profile.rules import provider_faults
from wloop.profile.salvage import merged_problems, salvage
from wloop.profile.workflows.approving import policies
from wloop.profile.workflows.asking import asked_workflow, kind_problems
from wloop.profile.workflows.designing import Designer
from wloop.profile.workflows.facts import DRAFT_TYPES, workflow_types
from wloop.profile.workflows.manifest import WorkflowFile, WorkflowSettings, split_steps
from wloop.profile.workflows.prompts import Surroundings
from wloop.profile.workflows.strays import MANIFEST, misplaced, unknown_tables
from wloop.profile.workflows.triggering import key_of, trigger_of
from wloop.profile.workflows.unit_steps import UnitDesigner
from wloop.profile.workflows.workflow import AskedWorkflow, Limits, Workflow, Workflows
from wloop.registry import Registry

NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")


@dataclass(frozen=True)
class _Read:
    name: str
    files: Mapping[str, Path]
    file: TomlFile
    manifest: WorkflowFile
    arguments: list[dict[str, JsonValue]]
    provider: Provider | None
    """None if it runs when it is asked to."""
    shape: list[Problem]
    """What had to be mended, so that its other mistakes are found in the same run."""

    def around(self, config: Config) -> Surroundings:
        return Surroundings(self.files[MANIFEST].parent, self.files, config.agents)

    def settings(self, config: Config, problems: list[Problem]) -> WorkflowSettings:
        problems += kind_problems(self.name, self.file, config.file)
        try:
            return config.file.parse(WorkflowSettings, "workflows", self.name)
        except LoadError as error:
            problems += error.problems
            return WorkflowSettings()

    def expect_none(self, problems: list[Problem]) -> None:
        if problems or self.shape:
            raise LoadError(merged_problems(self.shape, problems))


def load_workflows(profile: Profile, config: Config, registry: Registry) -> Workflows:
    bundled = files_under("workflows", (it for it in profile.layers if not it.yours))
    yours = files_under("workflows", (it for it in profile.layers if it.yours))
    files = files_under("workflows", profile.layers)
    problems: dict[str, list[Problem]] = {}
    for name, problem in (*misplaced(profile.layers, files), *unknown_tables(config, files)):
        problems.setdefault(name, []).append(problem)
    read = []
    for name in sorted(files):
        try:
            read.append(_read(name, files[name], profile.layers, registry))
        except LoadError as error:
            problems.setdefault(name, []).extend(error.problems)
    loaded, asked = [], []
    for each in read:
        origin = (
            "bundled" if each.name not in yours else "override" if each.name in bundled else "yours"
        )
        try:
            if each.provider is None:
                asked.append(_compile_asked(each, origin, config))
                continue
            types = _types(each.provider, read)
            loaded.append(_compile(each, origin, types, profile, config, registry))
        except LoadError as error:
            problems.setdefault(each.name, []).extend(error.problems)
    loaded.sort(key=lambda workflow: (workflow.order, workflow.name))
    return Workflows(
        {it.name: it for it in loaded if it.name not in problems},
        problems,
        {it.name: it for it in asked if it.name not in problems},
        frozenset(_cleanup_read(files, config)),
    )


def _cleanup_read(files: Mapping[str, Mapping[str, Path]], config: Config) -> Iterator[str]:
    """It goes by the text, so that a mistake in a workflow does not hand its key to another."""
    for name, own in files.items():
        text = str(config.settings.workflows.get(name))
        with suppress(KeyError, LoadError):
            text += read_source(own[MANIFEST], MANIFEST)
        if "given" not in (keys := re.findall(r"config\.cleanup\.(\w+)", text)):
            yield from keys


def _read(name: str, files: Mapping[str, Path], layers: list[Layer], registry: Registry) -> _Read:
    shown = shown_as(manifest_among(files, MANIFEST), layers)
    if not NAME.fullmatch(name):
        fault = f"the name {name} must be a lower-case letter, then up to 39 letters, digits or -"
        raise LoadError([Problem.of_file(shown, fault)])
    if MANIFEST not in files:
        raise LoadError([Problem.of_file(shown, "is missing")])
    file = TomlFile.read(files[MANIFEST], shown)
    (data, arguments), shape = split_steps(file.data), []
    absent = [name for name in ("provider", "when") if name not in data]
    if len(absent) == 1:
        fault = "is required: `provider` and `when` go together; with neither, it runs when asked"
        shape.append(file.problem(absent, fault))
    try:
        manifest = WorkflowFile.model_validate(data)
    except ValidationError as error:
        shape += [file.problem(*each) for each in faults_of(WorkflowFile, error)]
        mended = salvage(WorkflowFile, data)
        sound = mended and (len(absent) == 2 or mended.provider in registry.providers)
        if not (mended and sound and len(mended.step) == len(arguments)):
            raise LoadError(shape) from None
        manifest = mended
    if len(absent) == 2:
        return _Read(name, files, file, manifest, arguments, None, shape)
    if "provider" in absent:
        raise LoadError(shape)
    faults: list[KeyFault] = (
        [(["provider"], "must be one provider")] if manifest.provider == "any" else []
    )
    if faults := faults or list(provider_faults([manifest.provider], registry)):
        raise LoadError(file.problem(*each) for each in faults)
    return _Read(
        name, files, file, manifest, arguments, registry.providers[manifest.provider], shape
    )


def _types(provider: Provider, everyone: list[_Read]) -> dict[str, FactType]:
    types = workflow_types(provider)
    return types | {
        f"marks.{other.name}/{mark}": FactType(types[fact].kind)
        for other in everyone
        for mark, fact in other.manifest.marks.items()
        if other.provider is provider and fact in types
    }


def _compile_asked(it: _Read, origin: str, config: Config) -> AskedWorkflow:
    designer = Designer(it.file, it.manifest, it.around(config), [])
    switch = it.settings(config, designer.problems).enabled
    enabled = it.manifest.enabled if switch is None else switch
    workflow = asked_workflow(it.name, origin, enabled, designer, it.arguments)
    it.expect_none(designer.problems)
    return workflow


def _compile(
    it: _Read,
    origin: str,
    types: Mapping[str, FactType],
    profile: Profile,
    config: Config,
    registry: Registry,
) -> Workflow:
    assert it.provider
    manifest, file, problems = it.manifest, it.file, list[Problem]()

    def predicate(holder: TomlFile, keys: Keys, source: str, **more: FactType) -> Predicate | None:
        try:
            return compile_predicate(source, {**types, **more}, marks=True)
        except PredicateError as error:
            problems.append(holder.problem(keys, str(error)))
            return None

    settings = it.settings(config, problems)
    conditions = {"when": predicate(file, ["when"], manifest.when)}
    if settings.only_when is not None:
        at = ["workflows", it.name, "only_when"]
        conditions["only_when"] = predicate(config.file, at, settings.only_when)
    withdraw = manifest.drafts.withdraw
    withdraw_when = (
        predicate(file, ["drafts", "withdraw", "when"], withdraw.when, **DRAFT_TYPES)
        if withdraw
        else None
    )
    faults = list(_mark_faults(manifest, types))
    trigger = trigger_of(manifest.trigger, it.provider, faults)
    key = key_of(manifest, it.provider, types, faults)
    problems += [file.problem(*each) for each in faults]
    designer = UnitDesigner(
        file, manifest, it.around(config), problems, it.name, it.provider, profile, registry
    )
    design = designer.design(it.arguments)
    own, configured = (file, manifest.gates.approval), (config.file, settings.gates.approval)
    approval, of_turns = policies(
        it.name, own, configured, it.provider, designer.intents, registry, problems
    )
    it.expect_none(problems)
    return Workflow(
        name=it.name,
        summary=manifest.summary,
        origin=origin,
        provider=it.provider,
        conditions={name: each for name, each in conditions.items() if each},
        design=design,
        enabled=manifest.enabled if settings.enabled is None else settings.enabled,
        observe=manifest.observe if settings.observe is None else settings.observe,
        order=manifest.order,
        key=key,
        trigger=trigger,
        limits=Limits(**dict(manifest.limits)),
        marks=manifest.marks,
        withdraw_when=withdraw_when,
        withdraw_reason=withdraw.reason if withdraw else "",
        approval=approval,
        turn_approval=of_turns,
    )


def _mark_faults(manifest: WorkflowFile, types: Mapping[str, FactType]) -> Iterator[KeyFault]:
    for mark, fact in manifest.marks.items():
        if not re.fullmatch(r"[\w.-]{1,40}", mark):
            yield ["marks", mark], "a mark's name is 1 to 40 letters, digits, _, . or -"
        elif fact not in types or fact.startswith("marks."):
            yield ["marks", mark], f"unknown fact {fact[:80]}{did_you_mean(fact, types)}"
        elif types[fact].kind not in ("string", "int", "timestamp"):
            yield ["marks", mark], f"{fact} must be a string, an int or a timestamp"
