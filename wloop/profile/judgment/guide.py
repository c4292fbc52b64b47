"""Chooses the blocks that a turn reads, and lays them out for its template."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wloop.profile.judgment.blocks import Content
from wloop.profile.judgment.conditions import Condition, encode, needs_brief
from wloop.profile.judgment.globs import matches
from wloop.profile.judgment.headings import DEEPEST, shifted_below

MAX_GUIDE_BYTES = 48 * 1024
TOP_LEVEL = 3


@dataclass(frozen=True)
class Block:
    file: str
    label: str
    conditions: tuple[Condition, ...]
    content: Content

    def is_at_or_above(self, other: "Block") -> bool:
        return other.conditions[: len(self.conditions)] == self.conditions


def compose(
    blocks: Sequence[Block],
    dimensions: Mapping[str, Sequence[str]],
    paths: Sequence[str] | None,
    prefix: str,
) -> dict[str, Any]:
    """`blocks` are one profile's, in reading order."""
    values = {name: {encode(name, raw) for raw in raws} for name, raws in dimensions.items()}
    kept: list[Block] = []
    skipped = []
    for block in blocks:
        applies = _applies(block, values, paths)
        if applies is None:
            skipped.append(block)
        elif applies:
            if block.content.front.override:
                kept = [earlier for earlier in kept if not earlier.is_at_or_above(block)]
            kept.append(block)
    dropped = _cut_to_size(kept)
    shown = [block for block in kept if block.content.texts]
    named = (block.content.front.delegates for block in reversed(kept))
    delegates = next((table for table in named if any(table.values())), {})
    return {
        "Parts": [_part(block, shown) for block in shown],
        "Delegates": {agent: list(skills) for agent, skills in delegates.items() if skills},
        "Sources": [prefix + block.file for block in kept],
        "Skipped": [prefix + block.file for block in skipped],
        "Dropped": [prefix + block.file for block in dropped],
    }


def _applies(
    block: Block, values: Mapping[str, Collection[str]], paths: Sequence[str] | None
) -> bool | None:
    """None when only the brief, which is missing, could tell."""
    briefed = any(map(needs_brief, values))
    decidable = [each for each in block.conditions if briefed or not each.needs_brief]
    if not all(condition.holds(values) for condition in decidable):
        return False
    if globs := block.content.front.paths:
        if paths is None:
            return None
        if not any(matches(glob, path) for glob in globs for path in paths):
            return False
    return True if len(decidable) == len(block.conditions) else None


def _cut_to_size(kept: list[Block]) -> list[Block]:
    """Takes blocks off the end, and returns them. Root blocks come first and always stay."""
    size = sum(block.content.size for block in kept)
    dropped: list[Block] = []
    while size > MAX_GUIDE_BYTES and kept[-1].conditions:
        dropped.insert(0, kept.pop())
        size -= dropped[0].content.size
    return dropped


def _part(block: Block, shown: Sequence[Block]) -> dict[str, object]:
    above = {other.conditions for other in shown if other.is_at_or_above(block)}
    level = min(DEEPEST, TOP_LEVEL + len(above - {(), block.conditions}))
    text = "\n\n".join(shifted_below(level, text) for text in block.content.texts)
    return {"Label": block.label, "Level": level, "Text": text}
