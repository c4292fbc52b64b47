"""Finds the files of one directory of the profile, and reads each as far as it can be read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Generic

from pydantic import ValidationError

from wloop.lang.problems import KeyFault, Keys, LoadError, Problem
from wloop.lang.toml import Model, TomlFile
from wloop.lang.validation import faults, not_one_of
from wloop.profile.automations.manifest import PromptFile
from wloop.profile.files import Layer, directory_fault
from wloop.profile.salvage import merged_problems, salvage
from wloop.profile.workflows.prompts import Surroundings, text_of

NAME = re.compile(r"[a-zA-Z0-9][a-zA-Z0-9_-]{0,59}")
Broken = dict[str, list[Problem]]


@dataclass(frozen=True)
class Read(Generic[Model]):
    name: str
    file: TomlFile
    table: Model
    around: Surroundings
    shape: list[Problem]
    """What had to be mended, so that its other mistakes are found in the same run."""
    faults: list[KeyFault] = field(default_factory=list)

    def fault(self, keys: Keys, message: str) -> None:
        self.faults.append((keys, message))

    def expect(self, keys: Keys, name: str, known: Collection[str]) -> None:
        if name not in known:
            self.fault(keys, not_one_of(name, sorted(known)))

    def agent(self, name: str) -> str:
        if name and self.around.agents:
            self.expect(["agent"], name, self.around.agents)
        return name

    def prompt(self, written: str | PromptFile | None) -> str:
        if not isinstance(written, PromptFile):
            return written or ""
        try:
            return text_of(self.around.path(written.file))
        except ValueError as error:
            self.fault(["prompt", "file"], str(error))
            return ""

    @property
    def problems(self) -> list[Problem]:
        return merged_problems(self.shape, (self.file.problem(*each) for each in self.faults))


def read_all(
    folder: str, model: type[Model], layers: list[Layer], agents: Collection[str]
) -> tuple[list[Read[Model]], Broken]:
    """Only the person's own count: installing a plugin must not set work going."""
    paths, read, broken = dict[str, tuple[Path, str]](), [], Broken()
    for layer in (layer for layer in layers if layer.yours):
        for path in (layer.path / folder).glob("[!.]*.toml"):
            paths[path.stem] = path, layer.shown(f"{folder}/{path.name}")
        for name, path, fault in _misplaced(layer.path, folder):
            shown = layer.shown(path.relative_to(layer.path).as_posix())
            broken.setdefault(name, []).append(Problem.of_file(shown, fault))
    for name, (path, shown) in sorted(paths.items()):
        try:
            read.append(_read(name, model, path, shown, agents))
        except LoadError as error:
            broken.setdefault(name, []).extend(error.problems)
    return read, broken


def _read(
    name: str, model: type[Model], path: Path, shown: str, agents: Collection[str]
) -> Read[Model]:
    if not NAME.fullmatch(name):
        fault = f"the name {name} must be a letter or digit, then up to 59 of those, _ or -"
        raise LoadError([Problem.of_file(shown, fault)])
    file, around = TomlFile.read(path, shown), Surroundings(path.parent, agents=agents)
    try:
        return Read(name, file, model.model_validate(file.data), around, [])
    except ValidationError as error:
        shape = [file.problem(*each) for each in faults(model, error)]
    if (mended := salvage(model, file.data)) is None:
        raise LoadError(shape)
    return Read(name, file, mended, around, shape)


def _misplaced(profile: Path, folder: str) -> Iterator[tuple[str, Path, str]]:
    """What a person meant to take effect, and wloop would pass over. Prompts may lie anywhere."""
    root = profile / folder
    if fault := directory_fault(root):
        yield f"{folder}/", root, fault
    strays = list(root.glob("[!.]*/[!.]*.toml"))
    strays += [it for it in root.glob("[!.]*.*[!~]") if it.suffix != ".toml" and _is_near(it)]
    for other in profile.glob("[!.]*/"):
        near = get_close_matches(other.name.lower(), [folder], 1, cutoff=0.85)
        if near and not (root.exists() and other.samefile(root)):
            strays += other.glob("[!.]*.toml")
    for path in strays:
        name = path.name.partition(".")[0]
        name = path.parent.name if name == folder[:-1] and path.parent != root else name
        # Beside the file that is read, it is a copy.
        if not (root / f"{name}.toml").exists():
            yield name, path, f"is not read; move it to {folder}/{name}.toml"


def _is_near(path: Path) -> bool:
    """`.toml.txt` is what some editors save. `.toml.off` and the like are put aside on purpose."""
    ending = path.name.lower().partition(".")[2]
    return ending in ("toml", "toml.txt", "tml", "tom", "tmol", "yaml", "yml")
