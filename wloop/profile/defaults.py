"""defaults.toml: what a manifest gets for the keys that it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wloop.lang.problems import LoadError, Problem
from wloop.lang.templates import Source, Templates
from wloop.lang.toml import Table, TomlFile, key
from wloop.profile.inline import Text
from wloop.profile.manifest import Dialect
from wloop.profile.rules import provider_faults
from wloop.profile.slots import sample_facts
from wloop.registry import Registry


class DefaultsFile(Table, frozen=True):
    templates: Dialect = key("go", "The dialect of `session_name`.")
    provider: str = key("", "The provider of a manifest that names none.")
    session_name: str = key("", "A template over the name facts, for a session with no `name`.")
    refusal: str = key("", "The reason that is given when a refusal's own comes out empty.")


@dataclass(frozen=True)
class Defaults:
    provider: str = ""
    session_name: Text | None = None
    refusal: str = ""


def load_defaults(files: Sequence[TomlFile], registry: Registry) -> tuple[Defaults, list[Problem]]:
    """Merged per key, lowest layer first. A layer with a problem is left out."""
    defaults = Defaults()
    problems: list[Problem] = []
    for file in files:
        try:
            defaults = _over(defaults, file, registry)
        except LoadError as error:
            problems += error.problems
    return defaults, problems


def _over(below: Defaults, file: TomlFile, registry: Registry) -> Defaults:
    table = file.parse(DefaultsFile)
    if table.provider and (faults := list(provider_faults([table.provider], registry))):
        raise LoadError(file.problem(*fault) for fault in faults)
    if table.session_name:
        source = Source(file.name, table.session_name, table.templates)
        name = Text(
            file, ("session_name",), source, "name", Templates(), sample_facts("name", None)
        )
        name.check()
        below = replace(below, session_name=name)
    return replace(
        below, provider=table.provider or below.provider, refusal=table.refusal or below.refusal
    )
