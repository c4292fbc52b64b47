"""What has happened to a pull request under a draft, for the person who decides on that."""

import re
from collections.abc import Iterator
from dataclasses import replace

from wloop.api import Checkout, Host, Part, Refused
from wloop_plugin_github.changes import Change, Changes, changes_of

MAX_COMMITS = 20
MAX_FILES = 30
MAX_LINES = 1_500
MAX_CHARACTERS = 150_000
"""These two are for all files together."""
BASIS = re.compile(r"([0-9a-f]{40}) \((.*)\)")


def sides(basis: str) -> tuple[str, str]:
    """Its head, and its state with the base branch."""
    if not (match := BASIS.fullmatch(basis)):
        raise Refused("bad_basis", f"{basis[:80]} is no state of a pull request")
    return match[1], match[2]


def between(host: Host, checkout: Checkout, old: str) -> Iterator[Part]:
    """The commits and the diff from an earlier head to the checkout's."""
    host.fetch(checkout)
    now = changes_of(host, checkout)
    if not now.has(old):
        gone = f"{old[:10]} was replaced, and was never fetched, so there is nothing to compare."
        yield Part(name="force-push", label="Force push", text=gone)
        return
    if dropped := int(host.git(checkout, "rev-list", "--count", old, f"^{now.head}")):
        text = f"The history was rewritten. Commits that are no longer on the branch: {dropped:,}"
        yield Part(name="force-push", label="Force push", text=text)
    yield from _commits(host, checkout, old)
    both = [*now.files.values(), *changes_of(host, replace(checkout, head=old)).files.values()]
    touched = {path for change in both for path in (change.path, change.old_path)}
    changed = Changes(host, checkout, old).files.values()
    ours = [it for it in changed if touched & {it.path, it.old_path}]
    yield from _files(ours)
    if others := len(changed) - len(ours):
        yield Part(name="base", text=f"Files that only the base branch changed: {others:,}")


def _commits(host: Host, checkout: Checkout, old: str) -> Iterator[Part]:
    new = (checkout.head, f"^{old}", f"^{checkout.base}")
    shape = "--format=%h %<(120,trunc)%s%x00%an"
    log = host.git(checkout, "log", f"-{MAX_COMMITS}", "--reverse", "--abbrev=10", shape, *new)
    entries = (line.partition("\0") for line in log.split("\n") if line)
    lines = [f"{subject.rstrip()} ({author[:80]})" for subject, _, author in entries]
    if earlier := int(host.git(checkout, "rev-list", "--count", *new)) - len(lines):
        lines.insert(0, f"Earlier commits that are left out: {earlier:,}")
    if lines:
        yield Part(name="commits", label="New commits", text="\n".join(lines))


def _files(changes: list[Change]) -> Iterator[Part]:
    lines, characters = MAX_LINES, MAX_CHARACTERS
    for number, change in enumerate(changes[:MAX_FILES], start=1):
        _, start, hunks = change.patch.partition("\n@@ ")
        diff = start[1:] + hunks
        note = str(change).removeprefix(f"{change.path} ")
        if diff.count("\n") > lines or len(diff) > characters:
            diff, note = "", f"{note}, too long to show here"
        lines, characters = lines - diff.count("\n"), characters - len(diff)
        yield Part(name=str(number), path=change.path, label=note, text="", diff=diff)
    if more := len(changes[MAX_FILES:]):
        yield Part(name="more", text=f"Changed files that are left out: {more:,}")
