"""Keys that load and do nothing. Released files must keep loading, so these are only warned of."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from wloop.lang.problems import Keys, LoadError, Problem, read_source
from wloop.lang.toml import TomlFile
from wloop.profile.config import Config
from wloop.profile.files import MANIFEST, Layer
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile

Reasons = Mapping[str, str]
"""Why a key does nothing, by its dotted name. `*` stands for any name or index."""

ACTIONS = dict.fromkeys(("trust_run", "unblock"), "no agent asks wloop to trust a folder")
ROOT_FILES = ("actions.toml", "defaults.toml", "gates.toml", "labels.toml", "records.toml")
FOR_BUILDERS = ("label", "summary", "templates", "provider", "builds", "prompt", "schema")
FOR_WORKFLOWS = ("cleanup.idle", "cleanup.asked_idle", "cleanup.manual_idle")


def in_profile(profile: Profile) -> Iterator[Problem]:
    """Those in the person's own files."""
    rules = (intent.manifest.record for intent in profile.intents.values())
    unowed = profile.records.kinds.keys() - {each.requires for each in rules if each}
    keys = [f"records.{kind}.{key}" for kind in unowed for key in ("writers", "projects")]
    by_file = {
        "actions.toml": ACTIONS,
        "locales/*/actions.toml": ACTIONS,
        "records.toml": dict.fromkeys(keys, "no intent's record.requires names this kind"),
    }
    for layer in (layer for layer in profile.layers if layer.yours):
        for pattern, reasons in by_file.items():
            for path in layer.path.glob(pattern.replace("*", "[!.]*")):
                with suppress(LoadError):
                    yield from _found(TomlFile.read(path, _shown(layer, path)), reasons)
        yield from _unread_files(layer)
    for intent in profile.intents.values():
        if intent.origin == "yours" or MANIFEST in intent.overridden:
            yield from _found(intent.file, _unused_by(intent))


def in_config(config: Config, profile: Profile) -> Iterator[Problem]:
    """The session plugin's workflow reads these, if that is installed."""
    texts = [str(config.settings.workflows)]
    for layer in profile.layers:
        for path in layer.path.glob("workflows/*/workflow.toml"):
            with suppress(LoadError):
                texts.append(read_source(path, path.name))
    unread = (key for key in FOR_WORKFLOWS if not any(f"config.{key}" in it for it in texts))
    return _found(config.file, {key: f"no workflow reads config.{key}" for key in unread})


def _unused_by(intent: Intent) -> Reasons:
    """The keys that the rest of this manifest leaves with no use."""
    it = intent.manifest
    if intent.is_builder:
        keys = intent.file.data.keys() - {*FOR_BUILDERS, "user_facing"}
        return dict.fromkeys(keys, "a builder has no turns")
    on_tasks = any(provider.verbs for provider in intent.providers)
    shared = it.session and it.session.strategy == "reuse_live"
    prepared = [f"inputs.{n}.from" for n, each in it.inputs.items() if each.source == "prepare"]
    by_hand = [f"inputs.{n}.by_hand_only" for n, each in it.inputs.items() if each.source == "user"]
    helps = ["help.summary", "help.group", "help.examples", "help.docs"]
    cases: list[tuple[object, list[str], str]] = [
        (not it.action, ["shortcut", "guidance.label"], "without an [action], no row offers it"),
        (not it.user_facing and not it.skill, helps, "it has no command"),
        (not it.role, prepared, "without a role, nothing prepares an input"),
        (True, by_hand, "only a person sets this input in any case"),
        (not on_tasks, ["record.attach_url", "drafts.attach_posts"], "it serves no tasks"),
        (not (it.record and it.record.outcome), ["record.outcome_doc"], "it has no record.outcome"),
        (not it.reports, ["record.missing"], "with reports = false, no such gate opens"),
        (shared, ["workspace.name"], "with reuse_live, it works in the main checkout"),
    ]
    return {key: why for holds, keys, why in cases if holds for key in keys}


def _unread_files(layer: Layer) -> Iterator[Problem]:
    for path in layer.path.glob("[!.]*.toml"):
        stems = [name.removesuffix(".toml") for name in ROOT_FILES]
        close = get_close_matches(path.stem.lower(), stems, 1, cutoff=0.8)
        if path.name not in ROOT_FILES and (close or path.stem in ("tasks", "tools")):
            hint = f"; did you mean {close[0]}.toml?" if close else ""
            message = f"does nothing: wloop reads no file of this name{hint}"
            yield Problem(_shown(layer, path), 1, 1, "", message)


def _shown(layer: Layer, path: Path) -> str:
    return layer.shown(path.relative_to(layer.path).as_posix())


def _found(file: TomlFile, reasons: Reasons) -> Iterator[Problem]:
    for pattern, why in reasons.items():
        for keys in _matching(file.data, pattern.split("."), []):
            yield file.problem(keys, f"does nothing: {why}")


def _matching(value: object, pattern: list[str], keys: Keys) -> Iterator[Keys]:
    if not pattern:
        yield keys
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if pattern[0] in ("*", key):
                yield from _matching(inner, pattern[1:], [*keys, key])
