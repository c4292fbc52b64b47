"""The directories that make up a profile, and which of their files is in force."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wloop.lang.problems import read_source
from wloop.lang.templates import Source
from wloop.registry import Registry

BUNDLED = Path(__file__).parent / "bundled"
MANIFEST = "intent.toml"
DIALECTS: dict[str, Literal["go", "jinja"]] = {".md.tmpl": "go", ".md.j2": "jinja"}


@dataclass(frozen=True)
class Layer:
    path: Path
    yours: bool


def layers_of(directory: Path, registry: Registry) -> list[Layer]:
    """Lowest first: wloop's, each plugin's, the person's, and the person's for each plugin."""
    plugins = registry.plugins.values()
    bundled = [BUNDLED, *(Path(plugin.profile) for plugin in plugins if plugin.profile)]
    for_plugins = (directory / "plugins" / plugin.name for plugin in plugins)
    yours = [directory, *filter(Path.is_dir, for_plugins)]
    return [*(Layer(path, False) for path in bundled), *(Layer(path, True) for path in yours)]


def stem(name: str) -> str:
    """A template's name in either dialect. Any other file's name is its own."""
    return next((name.removesuffix(end) for end in DIALECTS if name.endswith(end)), name)


def overlay(below: Mapping[str, Path], above: Mapping[str, Path]) -> dict[str, Path]:
    replaced = set(map(stem, above))
    return {name: path for name, path in below.items() if stem(name) not in replaced} | dict(above)


def intent_files(layers: Iterable[Layer]) -> dict[str, dict[str, Path]]:
    """Each intent's files by name. Judgment blocks may sit among them, but make no intent."""
    merged: dict[str, dict[str, Path]] = {}
    for layer in layers:
        found: dict[str, dict[str, Path]] = defaultdict(dict)
        for path in layer.path.glob("intents/[!.]*/[!.]*"):
            if "=" not in path.name:
                found[path.parent.name][path.name] = path
        merged |= {name: overlay(merged.get(name, {}), files) for name, files in found.items()}
    return merged


def template_source(path: Path, shown: str) -> Source:
    dialect = next(dialect for end, dialect in DIALECTS.items() if path.name.endswith(end))
    return Source(shown, read_source(path, shown), dialect)
