"""Stacks wloop's own profile, each plugin's, and the person's, and loads what results."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.templates import Source, Templates
from wloop.profile.intent import Intent
from wloop.registry import Registry

BUNDLED = Path(__file__).parent / "bundled"
SUFFIX = ".md.j2"


@dataclass
class Profile:
    intents: dict[str, Intent] = field(default_factory=dict)
    problems: dict[str, list[Problem]] = field(default_factory=dict)
    """By intent. One that is in `intents` too is running as bundled."""


def load_profile(directory: Path, registry: Registry) -> Profile:
    plugins = (Path(plugin.profile) for plugin in registry.plugins.values() if plugin.profile)
    bundled = [BUNDLED, *plugins]
    profile = _load([*bundled, directory], registry)
    if profile.problems:
        profile.intents = _load(bundled, registry).intents | profile.intents
    return profile


def _load(layers: list[Path], registry: Registry) -> Profile:
    files: dict[str, dict[str, Path]] = defaultdict(dict)
    partials: dict[str, Source] = {}
    profile = Profile()
    for layer in layers:
        for path in layer.glob("intents/[!.]*/[!.]*"):
            files[path.parent.name][path.name] = path
        for path in layer.glob(f"partials/[!.]*{SUFFIX}"):
            shown = f"partials/{path.name}"
            try:
                partials[path.name.removesuffix(SUFFIX)] = Source(shown, read_source(path, shown))
            except LoadError as error:
                profile.problems[shown] = error.problems
    templates = Templates(partials)
    for name in sorted(files):
        try:
            profile.intents[name] = Intent(name, files[name], templates, registry)
        except LoadError as error:
            profile.problems[name] = error.problems
    return profile
