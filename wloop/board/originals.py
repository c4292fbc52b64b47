"""Finds the English behind each translated file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from wloop.lang.problems import LoadError, dotted
from wloop.lang.suggest import did_you_mean
from wloop.lang.templates import Source
from wloop.lang.toml import TomlFile
from wloop.profile.actions import ACTIONS, BuiltInActions
from wloop.profile.files import MANIFEST
from wloop.profile.gates import FILE as GATES
from wloop.profile.gates import load_gates
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.profile.locales import English, Original, Translations, leaves
from wloop.registry import Registry

MANIFEST_STRINGS = ("label", "summary", "guidance.label", "guidance.help")
MANIFEST_TEMPLATES = ("why", "note", "warning", "confirm")
GATE_STRINGS = ("gates.*.label", "gates.*.summary")
GATE_TEMPLATES = (
    "gates.*.text",
    "gates.*.card_says",
    "gates.*.note",
    "gates.*.confirm",
    "effects.*",
    "drafts.*",
)


def manifest_path(name: str) -> str:
    return f"intents/{name}/{MANIFEST}"


def load_translations(
    profile: Profile, built_in: BuiltInActions, registry: Registry
) -> Translations:
    layers = [layer.path for layer in profile.layers]
    translations = Translations(profile.layers)
    intents = {manifest_path(name): intent for name, intent in profile.intents.items()}
    # A broken intent has its own problems, and no English to compare with.
    broken = {manifest_path(name) for name in profile.disabled}
    for path in translations.files.keys() - broken:
        if path == ACTIONS:
            translations.load(path, _actions(built_in))
        elif path == GATES:
            translations.load(path, _gates(layers, registry))
        elif path in intents:
            translations.load(path, _manifest(intents[path], layers))
        else:
            hint = did_you_mean(path, [ACTIONS, GATES, *intents])
            translations.refuse(path, f"mirrors no file that can be translated{hint}")
    return translations


def _actions(built_in: BuiltInActions) -> Original:
    texts = dict.fromkeys(built_in.by_layer[-1], English())
    for action, table in built_in.tables.items():
        for key, source in table.templates.items():
            texts[f"{action}.{key}"] = English(source, partial(built_in.check, action))
    return Original(texts, built_in.by_layer)


def _manifest(intent: Intent, layers: Sequence[Path]) -> Original:
    texts = dict.fromkeys(MANIFEST_STRINGS, English())
    for keys, text in intent.texts.items():
        if keys[-1] in MANIFEST_TEMPLATES and text.source.text:
            texts[dotted(keys)] = English(text.source, text.check)
    by_layer: list[Mapping[str, object]] = []
    said: Mapping[str, object] = {}
    in_force = False
    for layer in layers:
        path = layer / manifest_path(intent.name)
        # A manifest above the one in force is an override that did not load.
        if not in_force:
            with suppress(LoadError):
                said = _flat(TomlFile.read(path, path.name))
            in_force = path == intent.files[MANIFEST]
        by_layer.append(said)
    return Original(texts, by_layer)


def _gates(layers: Sequence[Path], registry: Registry) -> Original:
    by_layer = list(_merged_gates(layers, registry))
    texts: dict[str, English] = {}
    for key, text in by_layer[-1].items():
        if any(fnmatchcase(key, pattern) for pattern in GATE_STRINGS):
            texts[key] = English()
        elif isinstance(text, str) and any(fnmatchcase(key, each) for each in GATE_TEMPLATES):
            texts[key] = English(Source(GATES, text, "go"))
    return Original(texts, by_layer)


def _merged_gates(layers: Sequence[Path], registry: Registry) -> Iterator[Mapping[str, object]]:
    sound: list[TomlFile] = []
    said: dict[str, object] = {}
    for layer in layers:
        with suppress(LoadError):
            file = TomlFile.read(layer / GATES, GATES)
            if not load_gates([*sound, file], registry)[1]:
                sound.append(file)
                said = said | _flat(file)
        yield said


def _flat(file: TomlFile) -> dict[str, object]:
    return {dotted(keys): value for keys, value in leaves(file.data)}
