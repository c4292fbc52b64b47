"""Writes a new plugin's package into the working directory."""

import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from wloop.api import API_VERSION, Refused
from wloop.registry import CORE_NAMES
from wloop.services.declared import Declared

SOURCE = Path(__file__).with_name("scaffold") / "plugin"
# Its intent is NAME-reply, and an intent's name has up to 24 characters.
LONGEST = 18
OURS = "wloop any github slack task session workspace marks"
# The name starts each of its facts, in predicates and in templates.
KEYWORDS = """
    and as break const continue else false for function if import in is let loop namespace none not
    null or package return self true var void while
"""
RESERVED = f"{OURS} {KEYWORDS} {CORE_NAMES['fact prefix']}".split()


@dataclass(frozen=True)
class NewPlugin:
    directory: Path
    written: list[Path]
    commands: list[str]
    """What to run next."""


def new_plugin(declared: Declared, name: str) -> NewPlugin:
    _refuse_name(declared, name)
    directory, snake = Path.cwd() / f"wloop-plugin-{name}", name.replace("-", "_")
    words = {"name": name, "snake": snake, "package": f"wloop_plugin_{snake}", "api": API_VERSION}
    try:
        directory.mkdir()
    except FileExistsError:
        raise Refused("exists", f"{directory} already exists") from None
    written = []
    for source in sorted(SOURCE.rglob("*.in")):
        place = source.relative_to(SOURCE).with_suffix("").as_posix()
        path = directory / place.replace("PACKAGE", f"wloop_plugin_{snake}").replace("NAME", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Template(source.read_text("utf-8")).substitute(words).encode())
        written.append(path)
    python = shlex.quote(sys.executable)
    commands = [
        f"cd {directory.name}",
        f"{python} -m pip install -e . pytest",
        f"{python} -m pytest",
        f"wloop plugin check {name}",
    ]
    return NewPlugin(directory, written, commands)


def _refuse_name(declared: Declared, name: str) -> None:
    if name.startswith(("wloop-plugin-", "wloop_plugin_")):
        raise Refused("bad_name", "leave out wloop-plugin-, which is put before the name")
    if not (2 <= len(name) <= LONGEST and re.fullmatch("[a-z][a-z0-9]*(-[a-z0-9]+)*", name)):
        fault = f"must be 2 to {LONGEST} lower-case letters, digits and single hyphens"
        raise Refused("bad_name", f"the name {name[:80]!r} {fault}, with a letter first")
    registry, snake = declared.registry, name.replace("-", "_")
    owners = {it.name: it.package for it in (*registry.plugins.values(), *registry.dropped)}
    for provider in registry.providers.values():
        package = owners[registry.owner("provider", provider.id)]
        owners |= dict.fromkeys((provider.id, provider.fact_prefix), package)
    if owner := owners.get(name) or owners.get(snake):
        raise Refused("exists", f"the name {name} is taken by {owner}; choose another")
    if name in RESERVED:
        raise Refused("bad_name", f"the name {name} is reserved; choose another")
    if f"{name}-reply" in declared.profile.intents:
        raise Refused("exists", f"there is already an intent {name}-reply; choose another name")
