"""Loads a whole profile. Whatever is broken disables only itself, and is blamed on its own file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from wloop.lang.problems import LoadError, Problem
from wloop.lang.templates import Templates
from wloop.lang.toml import TomlFile
from wloop.profile.clashes import Claims, hand_out_shortcuts, must_yield
from wloop.profile.compiling import Compiler
from wloop.profile.defaults import Defaults, load_defaults
from wloop.profile.files import (
    MANIFEST,
    Layer,
    files_under,
    layers_of,
    misplaced,
    overlay,
    shown_as,
    stem,
)
from wloop.profile.gates import Gates, load_gates
from wloop.profile.intent import Intent
from wloop.profile.judgment import load_judgment
from wloop.profile.partials import Partials
from wloop.profile.records import Records, load_records
from wloop.profile.rules import Vocabulary
from wloop.profile.wrapper import Wrapper, load_wrapper
from wloop.registry import Registry

# A profile may have had its own intent of such a name before one was bundled, and keeps it.
NEWCOMERS = ("reply",)


@dataclass(frozen=True)
class Profile:
    layers: list[Layer]
    intents: dict[str, Intent]
    problems: dict[str, list[Problem]]
    """By intent, or by file for what belongs to none."""
    disabled: dict[str, list[Problem]]
    """The intents that did not load, and have no bundled version to run in their place."""
    templates: Templates
    defaults: Defaults
    gates: Gates
    records: Records
    wrapper: Wrapper

    @property
    def all_problems(self) -> list[Problem]:
        return sorted({problem for found in self.problems.values() for problem in found})

    def by_role(self, role: str, provider: str) -> Intent | None:
        """The intent that holds a role: the person's, if one of theirs does."""
        holders = [
            intent
            for intent in self.intents.values()
            if intent.manifest.role == role and provider in (each.id for each in intent.providers)
        ]
        return max(holders, key=lambda intent: intent.origin == "yours", default=None)

    def for_step(self, intent: str, role: str, provider: str) -> Intent | None:
        """The intent that a workflow means by a name or by a role."""
        named = self.intents.get(intent)
        if named and named.taken_over:
            return self.by_role(named.manifest.role, provider) or named
        return self.by_role(role, provider) if role else named

    def builder(self, provider: str, builds: str = "brief") -> Intent | None:
        """What builds a provider's briefs, or its items: the person's before a bundled one."""
        builders = [
            intent
            for intent in self.intents.values()
            if intent.manifest.builds == builds
            and provider in (each.id for each in intent.providers)
        ]
        return max(
            builders, key=lambda it: (it.origin == "yours", not it.any_provider), default=None
        )


def load_profile(directory: Path, registry: Registry, *, thorough: bool) -> Profile:
    """Unless `thorough`, instructions that no file of the person's has a part in are not tried."""
    return _Loader(directory, registry, thorough).load()


class _Loader:
    def __init__(self, directory: Path, registry: Registry, thorough: bool) -> None:
        self._thorough = thorough
        self._layers = layers = layers_of(directory, registry)
        self._problems: dict[str, list[Problem]] = {}
        self._bundled = files_under("intents", (layer for layer in layers if not layer.yours))
        self._yours = files_under("intents", (layer for layer in layers if layer.yours))
        for name in set(NEWCOMERS) & self._bundled.keys() & self._yours.keys():
            if overlay(self._bundled[name], self._yours[name]) == self._yours[name]:
                del self._bundled[name]
        defaults, in_defaults = load_defaults(self._root_files("defaults.toml"), registry)
        self._gates, in_gates = load_gates(self._root_files("gates.toml"), registry)
        self._records, in_records = load_records(layers)
        self._wrapper, in_wrapper = load_wrapper(layers)
        self._note([*in_defaults, *in_gates, *in_records, *in_wrapper])
        names = {*self._bundled, *self._yours}
        known = Vocabulary(registry, names, self._gates.kinds, self._records.kinds)
        self._partials = Partials(layers)
        self._compiler = Compiler(known, layers, defaults, self._partials.templates())

    def load(self) -> Profile:
        # Leaving a partial out changes what every intent renders, so loading starts again.
        while True:
            partials = len(self._partials.yours)
            self._compiler.templates = self._partials.templates()
            failed: dict[str, list[Problem]] = {}
            bundled = {n: it for n in sorted(self._bundled) if (it := self._try(n, False, failed))}
            theirs = [it for name in sorted(self._yours) if (it := self._try(name, True, failed))]
            self._check_protocol([*bundled.values(), *theirs])
            if len(self._partials.yours) == partials:
                break
        self._problems |= failed
        for layer in (layer for layer in self._layers if layer.yours):
            for name, problem in misplaced(layer, self._bundled):
                self._problems.setdefault(name, []).append(problem)
                theirs = [intent for intent in theirs if intent.name != name]
        intents = self._settle(bundled, theirs)
        self._judge(intents)
        self._note(self._partials.problems)
        named = {*self._bundled, *self._yours} - intents.keys()
        disabled = {name: self._problems[name] for name in sorted(named)}
        compiler = self._compiler
        return Profile(
            self._layers,
            intents,
            self._problems,
            disabled,
            compiler.templates,
            compiler.defaults,
            self._gates,
            self._records,
            self._wrapper,
        )

    def _check_protocol(self, intents: list[Intent]) -> None:
        for intent in intents if self._partials.yours else ():
            if not intent.is_builder and intent.owes_record(sample := intent.sample()):
                self._partials.check_protocol(intent.data(sample))
                return

    def _try(self, name: str, yours: bool, failed: dict[str, list[Problem]]) -> Intent | None:
        below, above = self._bundled.get(name, {}), self._yours[name] if yours else {}
        files = overlay(below, above)
        self._compiler.rehearses = self._thorough or yours or bool(self._partials.yours)
        try:
            intent = self._compiler.compile(name, files)
        except LoadError as error:
            if not self._blame_a_partial(name, files, error):
                failed[name] = [
                    self._blamed(name, above, it) if yours else it for it in error.problems
                ]
            return None
        intent.origin = "bundled" if not yours else "override" if below else "yours"
        intent.overridden = sorted(f for f in above if stem(f) in map(stem, below))
        return intent

    def _blame_a_partial(self, name: str, files: dict[str, Path], error: LoadError) -> bool:
        """Leave out a partial of the person's, if the intent loads without it."""
        blamed = {problem.file for problem in error.problems}
        suspects = sorted(self._partials.replacing, key=lambda source: source.file not in blamed)
        for count in range(1, len(suspects) + 1):
            without = replace(self._compiler, templates=self._partials.templates(suspects[:count]))
            try:
                without.compile(name, files)
            except LoadError:
                continue
            source = suspects[0] if suspects[0].file in blamed else suspects[count - 1]
            self._partials.reject(source, error.problems)
            self._compiler.templates = self._partials.templates()
            return True
        return False

    def _blamed(self, name: str, above: dict[str, Path], problem: Problem) -> Problem:
        """A problem in a file that the person did not write is one that their own files caused."""
        manifest_first = sorted(above.values(), key=lambda path: path.name != MANIFEST)
        written = [shown_as(path, self._layers) for path in manifest_first]
        overriding = name in self._bundled and problem.file.startswith(f"intents/{name}/")
        if problem.file in written or not (overriding or problem.file.startswith("bundled ")):
            return problem
        place = f"the bundled {problem.file.removeprefix('bundled ')}, line {problem.line}"
        what = f"{problem.field} {problem.message}" if problem.field else problem.message
        return Problem.of_file(written[0], f"it breaks {place}: {what}")

    def _settle(self, bundled: dict[str, Intent], theirs: list[Intent]) -> dict[str, Intent]:
        yours = [intent for intent in theirs if intent.origin == "yours"]
        for override in (intent for intent in theirs if intent.origin == "override"):
            others = [*(each for each in bundled.values() if each.name != override.name), *yours]
            if problems := must_yield(override, bundled.get(override.name), others):
                self._problems[override.name] = problems
            else:
                bundled[override.name] = override
        claims, intents = Claims(), {}
        for intent in (*bundled.values(), *yours):
            if problems := claims.clashes(intent):
                self._problems[intent.name] = problems
            else:
                claims.add(intent)
                intents[intent.name] = intent
        for intent, problem in hand_out_shortcuts(list(intents.values())):
            self._problems.setdefault(intent.name, []).append(problem)
        return intents

    def _judge(self, intents: dict[str, Intent]) -> None:
        profiles: dict[str, set[str]] = {}
        for manifest in (intent.manifest for intent in intents.values()):
            profiles.setdefault(manifest.profile, set()).update(manifest.dims)
            for also in manifest.also_profile:
                profiles.setdefault(also.profile, set()).update(
                    also.dims.model_dump(exclude_none=True)
                )
        profiles.pop("none", None)
        broken = [name for name in self._yours if name in self._problems]
        suspended = dict.fromkeys(broken, ("stage", "reviewer"))
        extra = {
            key: values for each in intents.values() for key, values in each.extra_dims.items()
        }
        judgment = load_judgment(self._layers, profiles, suspended, extra)
        self._note(judgment.problems)
        for intent in intents.values():
            intent.judgment = judgment

    def _root_files(self, name: str) -> list[TomlFile]:
        files = []
        for layer in self._layers:
            try:
                if file := layer.toml(name):
                    files.append(file)
            except LoadError as error:
                self._note(error.problems)
        return files

    def _note(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self._problems.setdefault(problem.file, []).append(problem)
