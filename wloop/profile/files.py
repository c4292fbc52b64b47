"""The directories that make up a profile, and which of their files is in force."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.templates import Source
from wloop.lang.toml import TomlFile
from wloop.registry import Registry

BUNDLED = Path(__file__).parent / "bundled"
MANIFEST = "intent.toml"
DIALECTS: dict[str, Literal["go", "jinja"]] = {".md.tmpl": "go", ".md.j2": "jinja"}
EXPECTED = (MANIFEST, *(f"instructions{suffix}" for suffix in DIALECTS))


@dataclass(frozen=True)
class Layer:
    path: Path
    yours: bool
    prefix: str = ""
    """Its place in the person's profile."""

    def shown(self, name: str) -> str:
        return self.prefix + name

    def toml(self, name: str) -> TomlFile | None:
        """None if it has no such file. A link that leads nowhere is a problem."""
        if not os.path.lexists(path := self.path / name):
            return None
        # Reading a pipe would wait for ever.
        if path.is_fifo():
            raise LoadError([Problem.of_file(self.shown(name), "is not a regular file")])
        return TomlFile.read(path, self.shown(name))


def layers_of(directory: Path, registry: Registry) -> list[Layer]:
    """Lowest first: wloop's, each plugin's, the person's, and the person's for each plugin."""
    plugins = registry.plugins.values()
    bundled = [BUNDLED, *(Path(plugin.profile) for plugin in plugins if plugin.profile)]
    prefixes = [f"plugins/{plugin.name}/" for plugin in plugins]
    prefixes = ["", *(each for each in prefixes if os.path.lexists(directory / each))]
    yours = [Layer(directory / prefix, True, prefix) for prefix in prefixes]
    return [*(Layer(path, False) for path in bundled), *yours]


def stem(name: str) -> str:
    """A template's name in either dialect. Any other file's name is its own."""
    return next((name.removesuffix(end) for end in DIALECTS if name.endswith(end)), name)


def overlay(below: Mapping[str, Path], above: Mapping[str, Path]) -> dict[str, Path]:
    replaced = set(map(stem, above))
    return {name: path for name, path in below.items() if stem(name) not in replaced} | dict(above)


def files_under(folder: str, layers: Iterable[Layer]) -> dict[str, dict[str, Path]]:
    """Each intent's or workflow's files by name. Judgment blocks among them make none."""
    merged: dict[str, dict[str, Path]] = {}
    for layer in layers:
        found: dict[str, dict[str, Path]] = defaultdict(dict)
        for path in layer.path.glob(f"{folder}/[!.]*/[!.]*[!~]"):
            if "=" not in path.name:
                found[path.parent.name][path.name] = path
        merged |= {name: overlay(merged.get(name, {}), files) for name, files in found.items()}
    return merged


def shown_as(path: Path, layers: Iterable[Layer]) -> str:
    """The name in messages of a file that `files_under` has found."""
    prefix = next((layer.prefix for layer in layers if layer.path == path.parents[2]), "")
    return prefix + "/".join(path.parts[-3:])


def manifest_among(files: Mapping[str, Path], name: str) -> Path:
    """Where it is or, if it is missing, where it belongs."""
    return files.get(name) or next(iter(files.values())).with_name(name)


def template_source(path: Path, shown: str) -> Source:
    dialect = next(dialect for end, dialect in DIALECTS.items() if path.name.endswith(end))
    return Source(shown, read_source(path, shown), dialect)


def directory_fault(path: Path) -> str:
    """Why what lies there cannot serve as a directory. Nothing if it can, or if nothing does."""
    usable = os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)
    return "" if usable or not os.path.lexists(path) else "is not a directory that can be read"


def misplaced(
    layer: Layer, bundled: Mapping[str, Mapping[str, Path]]
) -> Iterator[tuple[str, Problem]]:
    """What a person meant to take effect and wloop would pass over, with the intent it is in."""
    root = layer.path
    folders = [root, root / "intents", root / "partials", *root.glob("intents/[!.]*")]
    for path in folders:
        shown = layer.shown(path.relative_to(root).as_posix())
        stray = path.parent.name == "intents" and path.suffix and path.is_file()
        if not stray and (fault := directory_fault(path)):
            owner = path.name if path.parent.name == "intents" else shown
            yield owner, Problem.of_file(shown, fault)
    for name in bundled:
        for path in root.glob(f"intents/{name}/[!.]*[!~]"):
            close = get_close_matches(path.name.lower(), EXPECTED, 1, cutoff=0.8)
            if close and path.name not in EXPECTED and not path.name.startswith(EXPECTED):
                message = f"is not read; did you mean {close[0]}?"
                yield name, Problem.of_file(layer.shown(f"intents/{name}/{path.name}"), message)
