"""What the author has changed since an earlier head, without what came from the base."""

from collections import Counter
from dataclasses import replace

from unidiff.patch import Hunk

from wloop.api import Checkout, Host
from wloop_plugin_github.changes import Change, Changes, changes_of


def diffs_since(host: Host, checkout: Checkout, previous: str) -> dict[str, str]:
    """The text to show for each path that has changed."""
    now, then = changes_of(host, checkout), changes_of(host, replace(checkout, head=previous))
    names = host.git(checkout, "diff", "--name-only", "--no-renames", "-z", then.base, now.base)
    plain = Changes(host, checkout, previous).files.values()
    mixed = set(names.split("\0"))
    # The base's edits follow a file to its new name.
    for change in [*then.files.values(), *now.files.values(), *plain]:
        if mixed & {change.path, change.old_path}:
            mixed |= {change.path, change.old_path}
    found = {
        change.path: "\n".join([f"=== {change}", *(_shown(hunk) for hunk in change.hunks)])
        for change in plain
        if change.path not in mixed
    }
    for path in mixed:
        if text := _compared(path, then.files.get(path), now.files.get(path)):
            found[path] = text
    return dict(sorted(found.items()))


def _compared(path: str, then: Change | None, now: Change | None) -> str:
    """Where the base changed the file too, the hunks by which the two pull requests differ."""
    if now and now.omitted:
        return f"=== {now}"
    old, new = (change.hunks if change else [] for change in (then, now))
    parts = [_shown(hunk) for hunk in _lacking(new, old)]
    parts += [_shown(hunk, gone=True) for hunk in _lacking(old, new)]
    if not parts and (then and then.status) == (now and now.status):
        return ""
    heading = f"=== {now or path}: the base changed it too, so these hunks are against the base"
    return "\n".join([heading, *parts])


def _lacking(hunks: list[Hunk], others: list[Hunk]) -> list[Hunk]:
    # With its context, so that the same lines in another place count as new.
    unmatched = Counter("".join(map(str, hunk)) for hunk in others)
    found = []
    for hunk in hunks:
        text = "".join(map(str, hunk))
        unmatched[text] -= 1
        if unmatched[text] < 0:
            found.append(hunk)
    return found


def _shown(hunk: Hunk, *, gone: bool = False) -> str:
    """Only lines of the head get a number: any other would be a wrong place for a finding."""
    lines = ["@@ as it was at the last review" if gone else f"@@ {hunk.section_header}".rstrip()]
    for line in hunk:
        number = "" if gone else line.target_line_no or ""
        lines.append(f"{number:>5} {line.line_type}{line.value}".rstrip("\r\n"))
    return "\n".join(lines)
