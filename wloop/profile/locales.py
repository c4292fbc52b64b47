"""Translations: `locales/<language>/` in a layer mirrors the texts of the profile's files."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wloop.lang.problems import Keys, LoadError, Problem, dotted
from wloop.lang.suggest import did_you_mean
from wloop.lang.templates import Source, Templates
from wloop.lang.toml import TomlFile
from wloop.lang.validation import not_one_of
from wloop.profile.files import Layer

TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", re.ASCII | re.IGNORECASE)
DIALECTS = ["go", "jinja"]
DEEPEST_KEY = 8


@dataclass(frozen=True)
class English:
    """A text that is in force."""

    template: Source | None = None
    """None if it is shown as written."""
    check: Callable[[Source], object] | None = None
    """Raises `LoadError` for a template that would not render in its place."""


@dataclass(frozen=True)
class Original:
    """A file that can be translated. Its keys are dotted."""

    texts: Mapping[str, English]
    by_layer: Sequence[Mapping[str, object]]
    """What the file says with each layer laid over those below it, lowest first."""

    def changed_above(self, layer: int, key: str) -> bool:
        here = self.by_layer[layer].get(key)
        return any(above.get(key) != here for above in self.by_layer[layer + 1 :])


class Translations:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.problems: list[Problem] = []
        self.files: dict[str, list[tuple[int, str, Path]]] = {}
        """The layer, language and file of each translation, by the path that it mirrors."""
        # None stands for a translation with a problem, in whose place English shows.
        self._texts: dict[tuple[str, str], dict[tuple[int, str], Source | None]] = {}
        self._layers = layers
        for layer, root in enumerate(layers):
            for entry in sorted(root.path.glob("locales/[!.]*")):
                self._find(layer, entry)

    def load(self, path: str, original: Original) -> None:
        """Read and check every translation of one file."""
        for layer, language, found in self.files[path]:
            try:
                file = TomlFile.read(found, self._shown(layer, f"{language}/{path}"))
            except LoadError as error:
                self.problems += error.problems
                continue
            if (dialect := file.data.get("templates", "go")) not in DIALECTS:
                self.problems.append(file.problem(["templates"], not_one_of(dialect, DIALECTS)))
                continue
            for keys, value in leaves(file.data):
                key = dotted(keys)
                if key == "templates" or original.changed_above(layer, key):
                    continue
                source = Source(file.name, str(value), dialect, language)
                faults = list(_faults(original, key, value, source))
                self.problems += [file.problem(keys, fault) for fault in faults]
                held = self._texts.setdefault((path, key), {})
                held[layer, language.lower()] = None if faults else source

    def get(self, path: str, key: str, language: str) -> Source | None:
        """The translation that wins, or None for English. `pt-BR` falls back on `pt`."""
        held = self._texts.get((path, key), {})
        parts = language.lower().replace("_", "-").split("-")
        tags = ["-".join(parts[:length]) for length in range(len(parts), 0, -1)]
        places = ((layer, tag) for layer in reversed(range(len(self._layers))) for tag in tags)
        return next((held[place] for place in places if place in held), None)

    def refuse(self, path: str, message: str) -> None:
        """Report every translation of a path that has no original."""
        for layer, language, _ in self.files[path]:
            self.problems.append(Problem.of_file(self._shown(layer, f"{language}/{path}"), message))

    def _shown(self, layer: int, name: str) -> str:
        return self._layers[layer].shown(f"locales/{name}")

    def _find(self, layer: int, entry: Path) -> None:
        if entry.is_dir() and TAG.fullmatch(entry.name):
            for file in sorted(entry.rglob("*")):
                path = file.relative_to(entry)
                if not file.is_dir() and not any(part.startswith(".") for part in path.parts):
                    self.files.setdefault(path.as_posix(), []).append((layer, entry.name, file))
        elif entry.is_dir() or entry.suffix == ".toml":
            message = "must be a directory named by a BCP 47 language tag, such as pt-BR"
            self.problems.append(Problem.of_file(self._shown(layer, entry.name), message))


def system_language() -> str:
    """The language of messages as POSIX chooses it, or English."""
    setting = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    tag = re.split("[.@]", setting)[0].replace("_", "-")
    return tag if TAG.fullmatch(tag) else "en"


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, object]]:
    """Every value of a TOML table that is no table or list, with its keys."""
    if isinstance(value, dict | list) and len(keys) < DEEPEST_KEY:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, [*keys, key])
    else:
        yield keys, value


def _faults(original: Original, key: str, value: object, source: Source) -> Iterator[str]:
    english = original.texts.get(key)
    if english is None:
        yield f"is not a text that the English file has{did_you_mean(key, original.texts)}"
    elif not isinstance(value, str):
        yield "must be a string"
    elif not value.strip():
        yield "is empty; leave the key out to show the English"
    elif english.template:
        templates = Templates()
        try:
            templates.check(source, kind="action")
            known = templates.fields(english.template)
            if extra := sorted(templates.fields(source) - known):
                hint = did_you_mean(extra[0], known)
                yield f"reads {', '.join(extra)}, which the English text does not{hint}"
            elif english.check:
                english.check(source)
        except LoadError as error:
            yield from (problem.message for problem in error.problems)
