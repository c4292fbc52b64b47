"""Reads every layer's blocks, and remembers which profiles a bad one stops."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from wloop.lang.problems import LoadError, Problem
from wloop.lang.suggest import did_you_mean
from wloop.lang.text import one_line
from wloop.profile.files import Layer
from wloop.profile.judgment.blocks import read_block
from wloop.profile.judgment.conditions import DECLARED, BadPath, Condition, Dimensions
from wloop.profile.judgment.guide import Block, compose
from wloop.profile.judgment.labels import load_labels
from wloop.profile.judgment.tree import Found, find

Names = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Judgment:
    problems: list[Problem]
    _blocks: Mapping[str, Sequence[Block]]
    _stopping: Mapping[str, Sequence[Problem]]

    def guide(
        self,
        profile: str,
        dimensions: Mapping[str, Sequence[str]],
        *,
        paths: Sequence[str] | None = None,
        prefix: str = "",
    ) -> dict[str, Any]:
        """A template's `Guide`. Refuses rather than let a turn run without the person's rules."""
        if problems := self._stopping.get(profile):
            raise LoadError(problems)
        return compose(self._blocks.get(profile, ()), dimensions, paths, prefix)


def load_judgment(
    layers: Sequence[Layer], profiles: Names, suspended: Names, extra_dims: Names
) -> Judgment:
    """The blocks of `layers`, which are lowest first.

    `profiles` has the declared dimensions of each profile. `suspended` has the profiles and
    dimensions that only a broken intent declares; their blocks are passed over in silence.
    """
    loader = _Loader(layers, profiles, suspended, extra_dims)
    for layer in layers:
        loader.add_layer(layer)
    # The sort is stable, so the lower layer stays first within a directory.
    blocks = {
        profile: sorted(found, key=lambda block: block.conditions)
        for profile, found in loader.blocks.items()
    }
    return Judgment(sorted(set(loader.problems)), blocks, dict(loader.stopping))


class _Loader:
    def __init__(
        self, layers: Sequence[Layer], profiles: Names, suspended: Names, extra_dims: Names
    ) -> None:
        self._profiles = profiles
        self._suspended = suspended
        self._dimensions = Dimensions(extra_dims)
        self._labels, self.problems = load_labels(layers, self._dimensions.names)
        self.blocks: dict[str, list[Block]] = defaultdict(list)
        self.stopping: dict[str, list[Problem]] = defaultdict(list)

    def add_layer(self, layer: Layer) -> None:
        included: set[Path] = set()
        unread = set()
        strays = []
        # An intent's own block adds to the one at the root, so it comes second.
        for found in sorted(find(layer.path), key=lambda found: found.parts[:1] == ("intents",)):
            if found.unreadable:
                self._report(layer, found, [Problem.of_file(found.file, found.unreadable)])
            elif found.profile is None:
                strays.append(found)
            elif block := self._add(layer, found, found.profile):
                included.update(block.content.included)
            else:
                unread.add(found.parts[:-1])
        for found in strays:
            # Beside a block that did not load, this may be one of its includes.
            path = Path(os.path.abspath(layer.path / found.file))
            if path not in included and found.parts[:-1] not in unread:
                message = "is no block; name it intent=<name>.md, or include it from a block"
                self._report(layer, found, [Problem.of_file(found.file, message)])

    def _add(self, layer: Layer, found: Found, profile: str) -> Block | None:
        if self._is_suspended(found, profile):
            return None
        try:
            block = self._block(layer, found, profile)
        except BadPath as error:
            self._report(layer, found, [Problem.of_file(found.file, str(error))])
        except LoadError as error:
            self._report(layer, found, error.problems)
        else:
            self.blocks[profile].append(block)
            return block
        return None

    def _is_suspended(self, found: Found, profile: str) -> bool:
        if profile not in self._profiles:
            return profile in self._suspended
        missing = set(self._suspended.get(profile, ())) - set(self._profiles[profile])
        return any(name.partition("=")[0] in missing for name in found.directories)

    def _block(self, layer: Layer, found: Found, profile: str) -> Block:
        conditions = self._conditions(found, profile)
        content = read_block(layer.path, found.file)
        if conditions:
            label = self._labels.heading(conditions[-1])
        else:
            label = f"Your {profile} guide" if layer.yours else f"wloop's {profile} guide"
        title = one_line(content.front.title.strip() or label)
        return Block(layer.shown(found.file), title, conditions, content)

    def _conditions(self, found: Found, profile: str) -> tuple[Condition, ...]:
        if (name := found.parts[-1]) != name.lower():
            raise BadPath(f"a block's name is lower case; rename it {name.lower()}")
        if profile not in self._profiles:
            hint = did_you_mean(profile, self._profiles)
            raise BadPath(f'no intent has profile = "{profile}"{hint}')
        conditions = self._dimensions.parse(found.directories)
        for dimension in (condition.dimension for condition in conditions):
            if dimension in DECLARED and dimension not in self._profiles[profile]:
                raise BadPath(f'{dimension}= needs "{dimension}" in the dims of {profile}')
        return conditions

    def _report(self, layer: Layer, found: Found, problems: Sequence[Problem]) -> None:
        problems = [replace(it, file=layer.shown(it.file)) for it in problems]
        self.problems += problems
        for profile in self._meant_for(found):
            self.stopping[profile] += problems

    def _meant_for(self, found: Found) -> Collection[str]:
        """The profiles that a bad file may belong to: all of them, when nothing says which."""
        named = (found.profile or "").lower()
        if named in self._profiles:
            return [named]
        if found.intent and found.profile in (None, found.intent):
            return [found.intent]
        return get_close_matches(named, list(self._profiles)) or self._profiles
