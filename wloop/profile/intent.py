"""One intent: loaded, checked against samples, and rendered for a turn."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from wloop.api import Unit
from wloop.lang.predicates import Predicate, PredicateError, compile_predicate
from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.templates import Source, Templates
from wloop.lang.text import one_line
from wloop.lang.toml import TomlFile
from wloop.profile import context
from wloop.profile.context import Earlier, Situation
from wloop.profile.manifest import InputValue, Manifest
from wloop.profile.names import fault_in_name
from wloop.profile.rules import faults_in
from wloop.registry import Registry

MANIFEST = "intent.toml"
INSTRUCTIONS = "instructions.md.j2"
SAMPLE_INPUTS: dict[str, InputValue] = {"bool": True, "text": "text", "list": ["one", "two"]}
SAMPLE_HISTORY = [Earlier(intent="sample", state="done", head="1", summary="Done", next="Look")]


class Intent:
    """Building one either gives an intent that renders, or raises `LoadError`."""

    def __init__(
        self, name: str, files: Mapping[str, Path], templates: Templates, registry: Registry
    ) -> None:
        folder = f"intents/{name}"
        faults = [fault_in_name(name)]
        faults += [f"{file} is missing" for file in (MANIFEST, INSTRUCTIONS) if file not in files]
        _refuse(Problem(f"{folder}/{MANIFEST}", 1, 1, "", fault) for fault in faults if fault)
        self.name = name
        self._templates = templates
        self._file = TomlFile.read(files[MANIFEST], f"{folder}/{MANIFEST}")
        self.manifest = self._file.parse(Manifest)
        _refuse(self._file.problem(*fault) for fault in faults_in(self.manifest, registry))
        self.provider = registry.providers[self.manifest.provider]
        shown = f"{folder}/{INSTRUCTIONS}"
        self._instructions = Source(shown, read_source(files[INSTRUCTIONS], shown))
        self._fact_types = context.turn_fact_types(self.manifest, self.provider)
        self._conditions: dict[int, Predicate] = {}
        _refuse(self._check())

    @property
    def version(self) -> str:
        """Changes when the instructions are edited."""
        return hashlib.sha256(self._instructions.text.encode()).hexdigest()[:12]

    def render(self, situation: Situation) -> str:
        facts = self._facts(situation)
        holding = (index for index, holds in self._conditions.items() if holds(facts))
        headline = self._headline(next(holding, len(self.manifest.headline.new) - 1), situation)
        body = self._body(headline, situation)
        # An agent may take a prompt that starts with "/" for a command, so this line comes first.
        return f"Instructions {situation.turn} for {self.name} in {situation.unit.key}.\n\n{body}\n"

    def _facts(self, situation: Situation) -> dict[str, object]:
        facts = context.turn_facts(self.provider, situation)
        return {name: value for name, value in facts.items() if name in self._fact_types}

    def _headline(self, index: int, situation: Situation) -> str:
        source = Source("headline", self.manifest.headline.new[index].line)
        try:
            return one_line(self._templates.render(source, context.nested(self._facts(situation))))
        except LoadError as error:
            keys = ("headline", "new", index, "line")
            raise LoadError(self._file.problem(keys, p.message) for p in error.problems) from None

    def _body(self, headline: str, situation: Situation) -> str:
        data = context.template_data(self.name, self.manifest, self.provider, situation)
        return self._templates.render(self._instructions, {**data, "Headline": headline})

    def _check(self) -> Iterator[Problem]:
        cases = self.manifest.headline.new
        for index, case in enumerate(cases[:-1]):
            try:
                self._conditions[index] = compile_predicate(case.when or "", self._fact_types)
            except PredicateError as error:
                yield self._file.problem(["headline", "new", index, "when"], str(error))
        for sample in self._samples():
            for index in range(len(cases)):
                try:
                    self._headline(index, sample)
                except LoadError as error:
                    yield from error.problems
            try:
                self._body("A headline", sample)
            except LoadError as error:
                yield from error.problems

    def _samples(self) -> Iterator[Situation]:
        for reading in self.provider.samples:
            for full in (False, True):
                yield Situation(
                    turn="0" * 12,
                    agent="sample",
                    unit=Unit(self.provider.id, "sample"),
                    reading=reading,
                    inputs={
                        name: SAMPLE_INPUTS[each.type] if full else each.zero
                        for name, each in self.manifest.inputs.items()
                    },
                    guidance="Some guidance" if full else "",
                    history=SAMPLE_HISTORY if full else (),
                )


def _refuse(problems: Iterator[Problem]) -> None:
    if found := list(problems):
        raise LoadError(found)
