"""Finds plugins and merges what they declare."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import importlib_metadata
from pydantic import BaseModel

from wloop.api import (
    API_VERSION,
    Command,
    Driver,
    Effect,
    Program,
    Provider,
    Refused,
    Role,
    Step,
    Tool,
    Workspace,
)
from wloop.declarations import (
    KINDS,
    Misfit,
    call_hooks,
    checked_trigger_types,
    claimed_names,
    name_of,
    typed,
)

CORE_NAMES = {
    "fact prefix": "brief config draft gate inputs now row trigger turn unit",
    "template root": "Agent Brief Command Def Dossier Facts Guidance Guide Guides Headless "
    "Headline History Inputs Intent Items Payload Records Resume Round Trigger Turn Unit Why "
    "Wording",
    "step": "agent draft.propose gate.open notify.self turn.dismiss turn.start",
    "program": "draft_propose draft_withdraw task_post task_read turn_end wloop",
}


@dataclass
class Plugin:
    name: str
    package: str
    version: str = ""
    api_version: int | None = None
    """None if it broke before it could say."""
    problem: str = ""
    declares: dict[str, list[str]] = field(default_factory=dict)
    profile: Path | None = None
    config: type[BaseModel] | None = None

    @property
    def fix(self) -> str:
        """What to do if it was dropped."""
        if (self.api_version or 0) > API_VERSION:
            return f"upgrade wloop, or uninstall {self.package}"
        return f"upgrade or uninstall {self.package}"


class Registry:
    """What the plugins that loaded declare, by name."""

    def __init__(self) -> None:
        self.plugins: dict[str, Plugin] = {}
        self.dropped: list[Plugin] = []
        self.providers: dict[str, Provider] = {}
        self.roles: dict[str, Role] = {}
        self.workspaces: dict[str, Workspace] = {}
        self.effects: dict[str, Effect] = {}
        self.steps: dict[str, Step] = {}
        self.drivers: dict[str, Driver] = {}
        self.tools: dict[str, Tool] = {}
        self.programs: dict[str, Program] = {}
        self.commands: dict[str, Command] = {}
        self.trigger_types: dict[str, str] = {}
        self._owners = {
            (kind, name): "wloop" for kind, names in CORE_NAMES.items() for name in names.split()
        }

    def owner(self, kind: str, name: str) -> str:
        """The plugin that declared this provider, role, workspace, effect, step or the like."""
        return self._owners[kind, name]

    def provider(self, provider_id: str) -> Provider:
        if provider_id not in self.providers:
            raise Refused("no_provider", self.why_missing(provider_id))
        return self.providers[provider_id]

    def why_missing(self, name: str) -> str:
        for plugin in self.dropped:
            if plugin.name == name:
                return f"the plugin {name} did not load: {plugin.problem}"
        return (
            f"{name} needs the package wloop-plugin-{name}; "
            f"in a clone of wloop's repository, run: pip install . plugins/{name}"
        )

    def add(self, plugin: Plugin, module: object) -> None:
        """Merge one plugin whole, or raise and leave everything as it was."""
        _agree_on_version(plugin, module)
        answers = call_hooks(module)
        declared = {kind: typed(kind, answers[kind] or ()) for kind in KINDS}
        names: dict[tuple[str, str], str] = {}
        types = checked_trigger_types(answers["trigger_types"] or {})
        claims = [*claimed_names(declared), *(("trigger type", name) for name in types)]
        for claim in [("plugin", plugin.name), *claims]:
            if owner := self._owners.get(claim) or names.get(claim):
                raise Misfit(f"the {claim[0]} {claim[1]} is already declared by {owner}")
            names[claim] = plugin.name
        plugin.profile, plugin.config = answers["profile"], answers["config"]
        if plugin.profile is not None and not Path(plugin.profile).is_dir():
            raise Misfit(f"its profile {plugin.profile} is not a directory")
        if plugin.config is not None:
            plugin.config.model_validate({})
        self._owners |= names
        self.plugins[plugin.name] = plugin
        self.trigger_types |= types
        if types:
            plugin.declares["trigger_types"] = list(types)
        for kind, items in declared.items():
            getattr(self, kind).update((name_of(item), item) for item in items)
            if items:
                plugin.declares[kind] = [name_of(item) for item in items]


def discover(builtins: Mapping[str, object]) -> Registry:
    """Merge wloop's own plugins, then every installed one."""
    registry = Registry()
    ours, installed = _installed(tuple((place, _changed_at(place)) for place in sys.path))
    for name, module in builtins.items():
        registry.add(Plugin(name, "wloop", ours), module)
    for point, package, version in installed:
        plugin = Plugin(point.name, package, version)
        try:
            registry.add(plugin, point.load())
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, Misfit) else f"{type(error).__name__}: "
            plugin.problem = kind + " ".join(str(error).split())
            # A plugin for a newer API may fail on import, before it can state its version.
            if isinstance(error, ImportError | AttributeError) and "'wloop.api'" in str(error):
                plugin.problem += "; it may need a newer wloop"
            registry.dropped.append(plugin)
    return registry


@lru_cache(maxsize=1)
def _installed(_path: object) -> tuple[str, list[tuple[importlib_metadata.EntryPoint, str, str]]]:
    """wloop's version, and each plugin's entry point, package and version.

    To install or remove a package changes a directory of the path, and so the argument.
    """
    points = sorted(importlib_metadata.entry_points(group="wloop"), key=lambda point: point.name)
    plugins = [(it, it.dist.name, it.dist.version) if it.dist else (it, "", "") for it in points]
    return importlib_metadata.version("wloop"), plugins


def _changed_at(directory: str) -> int | None:
    return Path(directory).stat().st_mtime_ns if os.path.exists(directory or ".") else None


def _agree_on_version(plugin: Plugin, module: object) -> None:
    # Not through pluggy, which would first complain of the hooks of another version.
    stated = getattr(module, "wloop_api_version", lambda: None)()
    if stated is not None and type(stated) is not int:
        raise Misfit(f"wloop_api_version returned a {type(stated).__name__}, not a whole number")
    plugin.api_version = version = 1 if stated is None else stated
    if version != API_VERSION:
        behind = "wloop" if version > API_VERSION else plugin.package
        raise Misfit(
            f"it is written for plugin API {version}, and this wloop has {API_VERSION}; "
            f"upgrade {behind}"
        )
