"""Moves a Markdown text's headings below the heading that it is printed under."""

import re
from collections.abc import Iterator

DEEPEST = 6
_HEADING = re.compile(r" {0,3}(#{1,6})(?=\s|$)")
_FENCE = re.compile(r"\s*(`{3,}+(?!.*`)|~{3,})(.*)")


def shifted_below(level: int, text: str) -> str:
    lines = text.split("\n")
    headings = dict(_headings(lines))
    shift = max(0, level + 1 - min((len(found[1]) for found in headings.values()), default=0))
    for index, found in headings.items():
        lines[index] = "#" * min(DEEPEST, len(found[1]) + shift) + lines[index][found.end() :]
    return "\n".join(lines)


def _headings(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    opened = ""
    for index, line in enumerate(lines):
        fence = _FENCE.match(line)
        if opened:
            if fence and fence[1].startswith(opened) and not fence[2].strip():
                opened = ""
        elif fence:
            opened = fence[1]
        elif heading := _HEADING.match(line):
            yield index, heading
