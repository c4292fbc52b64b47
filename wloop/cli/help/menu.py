"""Every command, for the main help and for completion, kept in a cache in the home.

Finding the plugins costs several times what the rest of `--help` does, so what is installed and
what the manifests say are cached apart: an edit to the profile redoes only the second.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from wloop.profile.home import Home
from wloop.profile.names import COMMANDS
from wloop.services.outlines import Outline, manifests, outlines

Stamps = dict[str, list[int]]


class Menu(NamedTuple):
    root: Outline
    note: str
    """What to install, when there is no provider."""


def load_menu() -> Menu:
    home = Home.find()
    path = home.state / "commands.json"
    cached = _read(path)
    fresh = dict(cached)
    lasting = True
    if not cached or cached["installed_key"] != _installed_key(cached["modules"]):
        from wloop.cli.help.survey import survey

        installed, lasting = survey(home)
        modules = _own_modules()
        fresh = {
            "installed": installed,
            "modules": modules,
            "installed_key": _installed_key(modules),
        }
    installed = fresh["installed"]
    yours = [str(home.profile), *(f"{home.profile}/plugins/{p}" for p in installed["plugins"])]
    layers = [*installed["layers"], *yours]
    files = [each for paths in manifests(layers).values() for each in paths]
    key = _stamps([*files, *(f"{layer}/defaults.toml" for layer in layers)])
    if fresh.get("intents_key") != key:
        fresh["intents_key"] = key
        fresh["intents"] = outlines(installed["layers"], yours, installed["addressed"])
    if lasting and fresh != cached:
        _write(path, fresh)
    root: Outline = installed["root"].copy()
    intents = fresh["intents"]
    root["commands"] = intents | {
        name: each
        for name, each in root["commands"].items()
        if name in COMMANDS or name not in intents
    }
    return Menu(root, installed["note"])


def _own_modules() -> list[str]:
    """The source of wloop and its plugins, which an editable install changes in place."""
    own = (module for name, module in list(sys.modules.items()) if name.startswith("wloop"))
    return sorted(file for module in own if (file := getattr(module, "__file__", None)))


def _installed_key(modules: Iterable[str]) -> Stamps:
    found = list(modules)
    for directory in sys.path:
        with suppress(OSError), os.scandir(directory or ".") as entries:
            found += [e.path for e in entries if e.name.endswith((".dist-info", ".egg-info"))]
    return _stamps(found)


def _stamps(paths: Iterable[str]) -> Stamps:
    stamps: Stamps = {}
    for path in paths:
        try:
            stat = Path(path).stat()
        except OSError:
            stamps[path] = []
        else:
            stamps[path] = [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino]
    return stamps


def _seal(body: bytes) -> bytes:
    # It covers this file too, so a wloop that stores another shape never reads this one.
    return b"%08x" % zlib.crc32(body + repr(_stamps([__file__])).encode())


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        seal, _, body = path.read_bytes().partition(b"\n")
        if seal == _seal(body):
            return dict(json.loads(body))
    return {}


def _write(path: Path, content: dict[str, Any]) -> None:
    body = json.dumps(content).encode()
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial.write_bytes(_seal(body) + b"\n" + body)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
