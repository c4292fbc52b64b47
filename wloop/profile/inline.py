"""The predicates and templates that stand inside a TOML file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wloop.lang.problems import LoadError
from wloop.lang.templates import Source, Templates
from wloop.lang.toml import TomlFile
from wloop.profile.manifest import Manifest, WorkspaceTable
from wloop.profile.slots import Slot, nested

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Text:
    """One template of a file. Its problems are reported at its key."""

    file: TomlFile
    keys: KeyPath
    source: Source
    kind: str
    templates: Templates
    samples: Sequence[Mapping[str, object]]

    def render(self, facts: Mapping[str, object], source: Source | None = None) -> str:
        """Only the facts that the samples have are shown to it, so it fails at load or never."""
        data = nested({name: facts.get(name, value) for name, value in self.samples[0].items()})
        try:
            return self.templates.render(source or self.source, data, kind=self.kind).strip()
        except LoadError as error:
            raise self._placed(error) from None

    def check(self, source: Source | None = None) -> None:
        source = source or self.source
        if "{" in source.text:
            self.templates.trial(source, self.kind, self.samples, lambda: self._try(source))

    def _try(self, source: Source) -> None:
        try:
            self.templates.check(source, kind=self.kind)
        except LoadError as error:
            raise self._placed(error) from None
        for sample in self.samples:
            self.render(sample, source)

    def _placed(self, error: LoadError) -> LoadError:
        return LoadError(self.file.problem(self.keys, it.message) for it in error.problems)


def predicates_in(it: Manifest) -> Iterator[tuple[KeyPath, str, Slot]]:
    """Each predicate's key, source and slot."""
    for index, case in enumerate(it.refuse):
        yield ("refuse", index, "when"), case.when, "workflow"
    for index, also in enumerate(it.also_profile):
        yield ("also_profile", index, "when"), also.when, "turn"
    for index, line in enumerate(it.headline.new if it.headline else ()):
        if line.when is not None:
            yield ("headline", "new", index, "when"), line.when, "turn"
    if it.record:
        yield ("record", "when"), it.record.when, "turn"
    if it.action:
        yield ("action", "when"), it.action.when, "action"
        yield ("action", "primary", "when"), it.action.primary.when, "action"
        for index, case in enumerate(it.action.refuse):
            yield ("action", "refuse", index, "when"), case.when, "action"


def texts_in(it: Manifest) -> Iterator[tuple[KeyPath, str, Slot | None, str]]:
    """Each template's key, source, slot and kind. A task's title has no slot."""
    yield ("why",), it.why, "workflow", "headline"
    yield ("target", "title"), it.target.title, None, "title"
    for index, case in enumerate(it.refuse):
        yield ("refuse", index, "why"), case.why, "workflow", "headline"
    if it.session:
        yield ("session", "name"), it.session.name, "name", "name"
    if isinstance(it.workspace, WorkspaceTable):
        yield ("workspace", "name"), it.workspace.name, "name", "name"
    if it.headline:
        yield ("headline", "resumed"), it.headline.resumed, "turn", "headline"
        for index, line in enumerate(it.headline.new):
            yield ("headline", "new", index, "line"), line.line, "turn", "headline"
    if it.action:
        for name in ("note", "warning", "confirm"):
            yield ("action", name), getattr(it.action, name), "action", "action"
        for index, case in enumerate(it.action.refuse):
            yield ("action", "refuse", index, "why"), case.why, "action", "action"
