"""What a person's gates.toml says in vain. It loads all the same, so it is only warned of."""

from collections.abc import Iterator
from contextlib import suppress

from wloop.lang.problems import Keys, LoadError, Problem, dotted
from wloop.lang.suggest import did_you_mean
from wloop.lang.templates import Source
from wloop.lang.toml import TomlFile
from wloop.profile.actions import BuiltInActions
from wloop.profile.choices import DECISIONS, choices, closing_events
from wloop.profile.gates import FILE
from wloop.profile.layers import Profile
from wloop.profile.locales import leaves
from wloop.registry import Registry

ALWAYS_OPENED = ("draft", "plan", "question", "post")
"""Each is the name of a gate, and its kind."""
TEMPLATES = ("text", "card_says", "note", "confirm")


def in_profile(profile: Profile, registry: Registry) -> Iterator[Problem]:
    """A file with problems has those reported instead."""
    for layer in (layer for layer in profile.layers if layer.yours):
        if layer.shown(FILE) not in profile.problems:
            with suppress(LoadError):
                file = TomlFile.read(layer.path / FILE, layer.shown(FILE))
                for keys, why in _in_file(file, profile, registry):
                    yield file.problem(keys, f"does nothing: {why}")


def _in_file(file: TomlFile, profile: Profile, registry: Registry) -> Iterator[tuple[Keys, str]]:
    opened = _opened(profile)
    for name, own in file.data.get("gates", {}).items():
        at, gate = ["gates", name], profile.gates.named[name]
        if name not in opened:
            yield from (([*at, key], "nothing opens this gate") for key in own.keys() - {"kind"})
            continue
        kind, unknown = opened[name], closing_events(gate, registry).items()
        for intent in own.get("intents", {}).keys() - set(choices(gate, kind).values()):
            offered = ", ".join(DECISIONS[kind])
            yield [*at, "intents", intent], f"it stands for no choice that is left of {offered}"
        if "closes_with" in own and (names := [event for event, kinds in unknown if not kinds]):
            yield [*at, "closes_with"], f"there is no event {', '.join(names)}"
    yield from _texts(file, profile, registry)


def _texts(file: TomlFile, profile: Profile, registry: Registry) -> Iterator[tuple[Keys, str]]:
    providers = list(registry.providers.values())
    known = {
        "drafts": {each.name for provider in providers for each in provider.deliveries},
        "effects": {name for name, effect in registry.effects.items() if "draft" in effect.on},
    }
    actions = BuiltInActions([], providers)
    for keys, text in leaves(file.data):
        table, name = str(keys[0]), dotted(keys[1:])
        if table in known and name not in known[table]:
            yield keys, f"no draft has {name}{did_you_mean(name, known[table])}"
        elif table in known and not isinstance(text, str):
            yield keys, "it is not a text"
        elif table in known or (table == "gates" and keys[-1] in TEMPLATES):
            try:
                actions.check("gate", Source(FILE, str(text), "go"))
            except LoadError as error:
                yield keys, f"it does not render: {error.problems[0].message}"


def _opened(profile: Profile) -> dict[str, str]:
    """The kind that each gate is opened as, by name."""
    rules = (intent.manifest.record for intent in profile.intents.values())
    return {
        **{name: kind for name, kind in profile.gates.kinds.items() if kind == "step"},
        **{each.missing: "question" for each in rules if each and each.missing},
        **{name: name for name in ALWAYS_OPENED},
    }
