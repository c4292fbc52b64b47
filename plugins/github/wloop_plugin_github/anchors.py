"""Decides where a finding can go, by GitHub's rules, and cuts out the code to show beside it."""

from dataclasses import dataclass

from unidiff.patch import Hunk

from wloop_plugin_github.changes import Changes
from wloop_plugin_github.review import Side

CONTEXT = 3
MAX_SHOWN_LINES = 40
MAX_SHOWN_WIDTH = 400


@dataclass(frozen=True)
class Anchor:
    path: str
    lines: list[str] | None
    """The whole file on that side; None if there is no such file."""
    code: str
    outside: str


def anchor(changes: Changes, path: str, side: Side, start: int, end: int) -> Anchor:
    renamed = {each.old_path: each for each in changes.files.values() if each.status == "renamed"}
    change = changes.files.get(path) or renamed.get(path)
    # GitHub knows a renamed file by its new path, on both sides.
    path, old_path = (change.path, change.old_path) if change else (path, path)
    lines = changes.lines(*((changes.base, old_path) if side == "LEFT" else (changes.head, path)))
    for hunk in change.hunks if change and change.commentable else ():
        if code := _in_hunk(hunk, side, start, end):
            return Anchor(path, lines, code, "")
    if lines is None:
        return Anchor(path, lines, "", "there is no such file")
    if lines and end > len(lines):
        return Anchor(path, lines, "", f"the file has only {len(lines)} lines")
    first = max(1, start - CONTEXT, end - MAX_SHOWN_LINES + 1)
    code = _excerpt(first, first, [f" {line}" for line in lines[first - 1 : end]])
    if change and not change.commentable:
        return Anchor(path, lines, code, "GitHub shows no diff for this file")
    return Anchor(path, lines, code, "outside the diff" if start == end else "not within one hunk")


def _in_hunk(hunk: Hunk, side: Side, start: int, end: int) -> str:
    lines = [line for line in hunk if line.line_type in ("+", "-", " ")]
    numbers = [line.source_line_no if side == "LEFT" else line.target_line_no for line in lines]
    if start not in numbers or end not in numbers:
        return ""
    last = numbers.index(end) + 1
    first = max(0, numbers.index(start) - CONTEXT, last - MAX_SHOWN_LINES)
    return _excerpt(
        hunk.source_start + sum(not line.is_added for line in lines[:first]),
        hunk.target_start + sum(not line.is_removed for line in lines[:first]),
        [line.line_type + line.value.removesuffix("\n") for line in lines[first:last]],
    )


def _excerpt(old: int, new: int, lines: list[str]) -> str:
    olds, news = (sum(not line.startswith(sign) for line in lines) for sign in "+-")
    cut = [line if len(line) <= MAX_SHOWN_WIDTH else f"{line[:MAX_SHOWN_WIDTH]}…" for line in lines]
    return "\n".join([f"@@ -{old},{olds} +{new},{news} @@", *cut]) if lines else ""
