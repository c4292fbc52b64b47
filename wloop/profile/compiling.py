"""Checks one intent's files as a compiler would, and reports every problem that they have."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from wloop.api.facts import Kind
from wloop.api.providers import prefix_of
from wloop.lang.predicates import FactType, PredicateError, compile_predicate
from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.templates import Source, Templates
from wloop.lang.toml import TomlFile
from wloop.profile import samples
from wloop.profile.approval import Approval, compile_approval
from wloop.profile.briefing import ExtraField
from wloop.profile.defaults import Defaults
from wloop.profile.files import DIALECTS, MANIFEST, Layer, manifest_among, shown_as, template_source
from wloop.profile.inline import Text, predicates_in, texts_in
from wloop.profile.intent import Intent
from wloop.profile.manifest import Manifest
from wloop.profile.names import fault_in_name
from wloop.profile.rehearsal import rehearse
from wloop.profile.rules import Vocabulary, faults_in, provider_faults
from wloop.profile.salvage import merged_problems, salvage
from wloop.profile.slots import Slot, fact_types, sample_facts
from wloop.registry import Registry

INPUT_KINDS: dict[str, Kind] = {"bool": "bool", "text": "string", "list": "list"}


class ExtraFields(BaseModel):
    properties: dict[str, ExtraField]


@dataclass
class Compiler:
    known: Vocabulary
    layers: Sequence[Layer]
    defaults: Defaults
    templates: Templates
    rehearses: bool = True
    _samples: dict[tuple[Slot, str], list[dict[str, object]]] = field(default_factory=dict)

    def compile(self, name: str, files: Mapping[str, Path]) -> Intent:
        """An intent that renders, or `LoadError`."""
        shown = shown_as(manifest_among(files, MANIFEST), self.layers)
        faults = [fault_in_name(name), "" if MANIFEST in files else "is missing"]
        if any(faults):
            raise LoadError(Problem.of_file(shown, fault) for fault in faults if fault)
        file = TomlFile.read(files[MANIFEST], shown)
        shape: list[Problem] = []
        manifest: Manifest | None
        try:
            manifest = file.parse(Manifest)
        except LoadError as error:
            shape, manifest = error.problems, salvage(Manifest, file.data)
            if manifest is None:
                raise
        try:
            intent = self._build(name, file, manifest, files)
        except LoadError as error:
            raise LoadError(merged_problems(shape, error.problems)) from None
        if shape:
            raise LoadError(shape)
        return intent

    def _build(
        self, name: str, file: TomlFile, manifest: Manifest, files: Mapping[str, Path]
    ) -> Intent:
        registry = self.known.registry
        named = manifest.provider
        if "provider" not in manifest.model_fields_set:
            named = self.defaults.provider
            if not named:
                raise LoadError([file.problem(["provider"], _no_default(registry))])
        ids = [named] if isinstance(named, str) else list(dict.fromkeys(named))
        if problems := [file.problem(*fault) for fault in provider_faults(ids, registry)]:
            raise LoadError(problems)
        # The default provider first: its sample is the one that `profile show` prints.
        everyone = sorted(registry.providers, key=lambda each: each != self.defaults.provider)
        providers = [registry.providers[each] for each in (everyone if ids == ["any"] else ids)]
        if not providers and not manifest.builds:
            raise LoadError([file.problem(["provider"], "no provider is installed")])
        policy, faults = compile_approval(
            manifest.gates.approval or Approval(), providers, registry
        )
        problems += [file.problem(["gates", "approval", *keys], text) for keys, text in faults]
        problems += [
            file.problem(*f) for f in faults_in(manifest, [p.id for p in providers], self.known)
        ]
        try:
            instructions = (
                self._prompt(file, manifest)
                if manifest.builds
                else _instructions(file, files, self.layers)
            )
        except LoadError as error:
            instructions, problems = Source("", "", "go"), problems + error.problems
        intent = Intent(
            name=name,
            file=file,
            manifest=manifest,
            providers=providers,
            any_provider=ids == ["any"],
            files=dict(files),
            instructions=instructions,
            templates=self.templates,
            defaults=self.defaults,
            policy=policy,
            shortcut=manifest.shortcut,
        )
        problems += [*self._predicates(intent), *self._texts(intent)]
        if manifest.builds:
            problems += _extra_fields(intent, self.layers)
        elif self.rehearses:
            problems += rehearse(intent)
        if problems:
            raise LoadError(self._explained(intent, problem) for problem in problems)
        return intent

    def _explained(self, intent: Intent, problem: Problem) -> Problem:
        """Name the cause of an unknown name that another provider, or the other dialect, has."""
        unknown = re.search(r"unknown (field|function) (\w+)", problem.message)
        if unknown is None:
            return problem
        for provider in self.known.registry.providers.values():
            if unknown[2] not in (prefix_of(provider), provider.template_root):
                continue
            if unknown[1] == "function":
                cause = 'Go writes a dot before it; Jinja needs templates = "jinja", or .md.j2'
            elif intent.only_provider is not provider:
                cause = f"only an intent that serves just {provider.id} can read it"
            else:
                continue
            return replace(problem, message=f"{problem.message.partition(';')[0]}; {cause}")
        return problem

    def _prompt(self, file: TomlFile, manifest: Manifest) -> Source:
        for layer in reversed(self.layers):
            path = layer.path / manifest.prompt
            if (
                os.path.isfile(path)
                and ".." not in path.parts
                and not manifest.prompt.startswith("/")
            ):
                shown = layer.shown(manifest.prompt)
                return Source(shown, read_source(path, shown), "go")
        missing = file.problem(["prompt"], f"the profile has no file {manifest.prompt}")
        raise LoadError([missing] if manifest.prompt else [])

    def _predicates(self, intent: Intent) -> Iterator[Problem]:
        manifest = intent.manifest
        for keys, source, slot in predicates_in(manifest):
            types = fact_types(slot, intent.only_provider)
            if slot == "turn":
                types |= {
                    f"inputs.{n}": FactType(INPUT_KINDS[i.type]) for n, i in manifest.inputs.items()
                }
                if "stage" not in manifest.dims:
                    del types["turn.stage"]
            try:
                intent.predicates[keys] = compile_predicate(source, types)
            except PredicateError as error:
                yield intent.file.problem(keys, str(error))

    def _texts(self, intent: Intent) -> Iterator[Problem]:
        for keys, text, slot, kind in texts_in(intent.manifest):
            source = Source(intent.file.name, text, intent.manifest.templates)
            facts = self._facts(intent, slot) if slot else [{"guidance": "# Fix it\nSoon."}]
            intent.texts[keys] = Text(intent.file, keys, source, kind, self.templates, facts)
            try:
                intent.texts[keys].check()
            except LoadError as error:
                yield from error.problems

    def _facts(self, intent: Intent, slot: Slot) -> list[dict[str, object]]:
        provider = intent.only_provider
        at = (slot, provider.id if provider else "")
        if at not in self._samples:
            # `started_by` reads turn.automated, and a reason may call it as a headline does.
            more = {"turn.automated": False} if slot == "workflow" else {}
            self._samples[at] = [facts | more for facts in sample_facts(slot, provider)]
        if slot != "turn":
            return self._samples[at]
        inputs = intent.manifest.inputs.items()
        return [
            facts
            | {
                f"inputs.{name}": samples.INPUTS[each.type] if full else each.zero
                for name, each in inputs
            }
            for facts in self._samples[at]
            for full in ((False, True) if inputs else (False,))
        ]


def _no_default(registry: Registry) -> str:
    dropped = [f"; {registry.why_missing(plugin.name)}" for plugin in registry.dropped]
    return f"is required, since neither a plugin nor defaults.toml names one{''.join(dropped)}"


def _instructions(manifest: TomlFile, files: Mapping[str, Path], layers: Sequence[Layer]) -> Source:
    names = [f"instructions{suffix}" for suffix in DIALECTS]
    found = [each for each in names if each in files]
    if len(found) != 1:
        message = f"needs {'only one' if found else 'one'} of {' and '.join(names)} beside it"
        raise LoadError([Problem.of_file(manifest.name, message)])
    return template_source(files[found[0]], shown_as(files[found[0]], layers))


def _extra_fields(intent: Intent, layers: Sequence[Layer]) -> list[Problem]:
    name = intent.manifest.extra
    if not name:
        return []
    if name not in intent.files:
        return [intent.file.problem(["schema"], f"there is no file {name} beside the manifest")]
    shown = shown_as(intent.files[name], layers)
    try:
        fields = ExtraFields.model_validate_json(read_source(intent.files[name], shown)).properties
    except ValidationError as error:
        return [
            Problem.of_file(shown, f"is no JSON Schema of an object: {error.errors()[0]['msg']}")
        ]
    intent.extra_fields = fields
    return [
        Problem(shown, 1, 1, f"properties.{key}", "must be a string, integer, boolean or array")
        for key, each in fields.items()
        if each.type not in ("string", "integer", "boolean", "array")
    ]
