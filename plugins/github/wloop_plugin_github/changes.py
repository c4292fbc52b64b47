"""What a pull request changes, from local git, which has none of the API's size limits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from unidiff.patch import Hunk, PatchSet

from wloop.api import Checkout, Host

MAX_FILE_BYTES = 5 * 1024 * 1024
# Past any of these, GitHub shows no diff and takes no inline comment.
MAX_PATCH_BYTES = 500_000
MAX_PATCH_LINES = 20_000
MAX_FILES = 3_000
STATUS = {"A": "added", "D": "deleted", "M": "modified", "R": "renamed", "T": "changed in type"}


@dataclass(frozen=True)
class Change:
    path: str
    old_path: str
    status: str
    patch: str
    """Its section of `git diff`; only the heading if it is omitted."""
    omitted: str
    """Why its lines are left out, or nothing."""
    commentable: bool

    @cached_property
    def hunks(self) -> list[Hunk]:
        start = self.patch.find("\n@@ ")
        # The names are known already, and git's quoting of them would only trip the parser.
        return list(PatchSet(f"--- a\n+++ b{self.patch[start:]}")[0]) if start >= 0 else []

    def __str__(self) -> str:
        origin = f" from {self.old_path}" if self.status == "renamed" else ""
        added = sum(hunk.added for hunk in self.hunks)
        removed = sum(hunk.removed for hunk in self.hunks)
        return f"{self.path} ({self.status}{origin}, {self.omitted or f'+{added} -{removed}'})"


class Changes:
    """The diff from where the pull request left its base to its head, as GitHub shows it.

    With `start`, it is the diff from that commit, which the head need not descend from.
    """

    def __init__(self, host: Host, checkout: Checkout, start: str = "") -> None:
        self._host = host
        self._checkout = checkout
        self.head = checkout.head
        # A review's findings come file by file.
        self.lines = lru_cache(maxsize=1)(self._lines)
        self.base = start or self._git("merge-base", checkout.base, checkout.head).strip()
        self.files = {change.path: change for change in self._read()}

    @property
    def omitted(self) -> list[str]:
        return [f"{c.path} ({c.omitted})" for c in self.files.values() if c.omitted]

    def has(self, commit: str) -> bool:
        """Whether a commit was ever fetched. One that a force push replaced may not have been."""
        if not re.fullmatch("[0-9a-f]{40}", commit):
            return False
        return bool(self._git("rev-list", "--ignore-missing", "--no-walk", commit))

    def _lines(self, commit: str, path: str) -> list[str] | None:
        """A text file's lines. None if there is no such file, and none if it cannot be shown."""
        listed = self._git(
            "--literal-pathspecs", "ls-tree", "-l", commit, "--", f"./{path}"
        ).split()
        if listed[1:2] != ["blob"]:
            return None
        text = self._git("cat-file", "blob", listed[2]) if int(listed[3]) <= MAX_FILE_BYTES else ""
        return text.removesuffix("\n").split("\n") if text and "\0" not in text else []

    def _git(self, *args: str) -> str:
        return self._host.git(self._checkout, *args)

    def _read(self) -> Iterator[Change]:
        # git takes a file past the threshold for binary, and so never loads it.
        options = ("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}", "-c", "core.quotePath=false")
        diff = (*options, "diff", "--find-renames", "-l3000", "--no-abbrev", self.base, self.head)
        sections = iter(re.split(r"(?m)^(?=diff --git )", self._git(*diff))[1:])
        fields = iter(self._git(*diff, "--raw", "-z").split("\0")[:-1])
        for index, summary in enumerate(fields):
            *_, old_blob, new_blob, status = summary.split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            patch = next(sections)
            if status == "T":
                # git writes a change between file and link as a removal, then an addition.
                patch = next(sections)
            omitted = self._why_omitted(patch, old_blob if status == "D" else new_blob)
            yield Change(
                path=path,
                old_path=old_path,
                status=STATUS[status[0]],
                patch=patch.partition("\n")[0] + "\n" if omitted else patch,
                omitted=omitted,
                commentable=not omitted and status != "T" and index < MAX_FILES,
            )

    def _why_omitted(self, patch: str, blob: str) -> str:
        if re.search(r"(?m)^Binary files ", patch):
            size = int(self._git("cat-file", "-s", blob))
            return f"too large: {size / 1e6:.0f} MB" if size > MAX_FILE_BYTES else "binary"
        lines, size = patch.count("\n"), len(patch.encode())
        if lines > MAX_PATCH_LINES or size > MAX_PATCH_BYTES:
            return f"too large: a diff of {lines:,} lines, {size / 1e3:,.0f} kB"
        return ""


@lru_cache(maxsize=8)
def changes_of(host: Host, checkout: Checkout) -> Changes:
    return Changes(host, checkout)
