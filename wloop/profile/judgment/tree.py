"""Finds the files of a layer that are, or look meant to be, judgment blocks."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wloop.profile.judgment.conditions import TAGS

LEAF = re.compile(r"intent=(.*)\.md", re.IGNORECASE)
OTHER_LAYERS = ("plugins", "locales")
# Deep enough to notice a misplaced block, without walking a checkout kept in the profile.
MAX_PLAIN_DIRECTORIES = 2
MAX_DEPTH = 40

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Found:
    parts: Parts
    unreadable: str = ""  # Why, when this is a directory that may hide blocks.

    @property
    def file(self) -> str:
        return "/".join(self.parts) or "."

    @property
    def directories(self) -> Parts:
        return _conditional(self.parts[:-1])

    @property
    def profile(self) -> str | None:
        leaf = None if self.unreadable else LEAF.fullmatch(self.parts[-1])
        return leaf[1] if leaf else None

    @property
    def intent(self) -> str | None:
        """The intent in whose directory this is."""
        return self.parts[1] if len(self.parts) > 2 and self.parts[0] == "intents" else None


def find(layer: Path) -> Iterator[Found]:
    if os.path.isdir(layer):
        yield from _walk((), (os.path.realpath(layer),))


def _walk(parts: Parts, trail: Parts) -> Iterator[Found]:
    """`trail` has the real path of each directory on the way here."""
    directories = _conditional(parts)
    in_tree = all(map(_is_condition, directories))
    try:
        with os.scandir(trail[-1]) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        if in_tree and (directories or not parts):
            yield Found(parts, f"cannot be read: {error.strerror}")
        return
    for entry in entries:
        name, here = entry.name, (*parts, entry.name)
        if name.startswith(".") or (not parts and name in OTHER_LAYERS):
            continue
        linked = entry.is_symlink()
        if LEAF.fullmatch(name):
            yield Found(here)
        elif os.path.isdir(entry) if linked else entry.is_dir():
            real = os.path.realpath(entry) if linked else entry.path
            if _worth_entering(here) and not (linked and _leads_back(real, trail)):
                yield from _walk(here, (*trail, real))
        elif in_tree and directories and name.lower().endswith(".md"):
            yield Found(here)
        elif in_tree and linked and _is_condition(name) and not os.path.exists(entry):
            yield Found(here, "is a link that leads nowhere")


def _conditional(directories: Parts) -> Parts:
    """The directories that count as conditions: `intents/<name>/` stands for the root."""
    if directories[:1] != ("intents",):
        return directories
    below = directories[1:]
    return below if below and _is_condition(below[0]) else below[1:]


def _is_condition(name: str) -> bool:
    return "=" in name or name == TAGS


def _worth_entering(parts: Parts) -> bool:
    plain = sum(not _is_condition(name) for name in _conditional(parts))
    return plain <= MAX_PLAIN_DIRECTORIES and len(parts) <= MAX_DEPTH


def _leads_back(target: str, trail: Parts) -> bool:
    return any(Path(visited).is_relative_to(target) for visited in trail)
