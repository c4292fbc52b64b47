"""Merges a commit of wloop's copy into a person's checkout, whole or not at all.

The merge is made in a scratch repository. The checkout only ever sees a fast-forward to it.
"""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wloop.api import Refused
from wloop.lang.amounts import first_few
from wloop.workspaces import local
from wloop.workspaces.git import commit_tree, environment, git, is_ancestor, output, run

UNDER_WAY = {
    "MERGE_HEAD": "a merge",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "BISECT_LOG": "a bisection",
}
MAX_NAMED = 5


@contextmanager
def merging(checkout: Path, copy: Path) -> Iterator["Merge"]:
    with tempfile.TemporaryDirectory(prefix="wloop-") as scratch:
        yield Merge(checkout, copy, Path(scratch))


class Merge:
    def __init__(self, checkout: Path, copy: Path, scratch: Path) -> None:
        self.checkout, self._scratch = checkout, scratch
        self.head, self.branch = local.head(checkout), self._branch()
        git(scratch, "init", "--quiet", "--bare", "--template=")
        stores = (self._inside("objects"), copy / "objects")
        (scratch / "objects/info/alternates").write_bytes(b"\n".join(map(os.fsencode, stores)))
        if (shallow := self._inside("shallow")).exists():
            (scratch / "shallow").write_bytes(shallow.read_bytes())

    def holds(self, commit: str, within: str = "") -> bool:
        """Whether a commit is in the history of the checkout's head, or of another commit."""
        return is_ancestor(self._scratch, commit, within or self.head)

    def after(self, commit: str, earlier: str, message: str) -> str:
        """The same files as a commit, recorded as following an earlier one too."""
        return self._commit(f"{commit}^{{tree}}", [commit, earlier], message)

    def make(self, commit: str, message: str) -> str:
        """The commit that the checkout would move to."""
        if self.holds(self.head, commit):
            return commit
        options = ["--write-tree", "--name-only", "--no-messages", "-z", self.head, commit]
        done = run(["git", "-C", str(self._scratch), "merge-tree", *options], environment())
        tree, *conflicts = os.fsdecode(done.stdout).rstrip("\0").split("\0")
        if done.returncode == 1 and tree:
            files = first_few(conflicts, MAX_NAMED)
            raise Refused("conflict", f"it conflicts with {self.place} in {files}")
        if done.stderr.startswith(b"usage:"):
            raise Refused("old_git", "it is no fast-forward, and merging needs git 2.38 or later")
        output(done)
        return self._commit(tree, [self.head, commit], message)

    @property
    def place(self) -> str:
        return f"{self.branch or 'the detached HEAD'} of {self.checkout}"

    def files(self, merged: str) -> dict[str, str]:
        """The paths that would change, each with A, D, M or T."""
        argv = ["git", "-C", str(self._scratch), "diff-tree", "-r", "-z", "--name-status"]
        words = os.fsdecode(output(run([*argv, self.head, merged], environment()))).split("\0")
        return dict(zip(words[1::2], words[:-1:2], strict=True))

    def diff(self, merged: str, most: int) -> tuple[str, bool]:
        """At most so many bytes of the patch, and whether that is all of it."""
        argv = ["git", "-C", str(self._scratch), "-c", "core.quotePath=false", "diff"]
        with tempfile.TemporaryFile() as patch:
            output(run([*argv, "--stat", "-p", self.head, merged], environment(), stdout=patch))
            patch.seek(0)
            return patch.read(most).decode(errors="replace"), not patch.read(1)

    def check_idle(self) -> None:
        for name, what in UNDER_WAY.items():
            if self._inside(name).exists():
                message = f"{what} is in progress in {self.checkout}; finish or abort it first"
                raise Refused("in_progress", message)
        if self._git("ls-files", "--unmerged"):
            raise Refused("in_progress", f"{self.checkout} has conflicts; resolve them first")

    def check_room(self, merged: str) -> None:
        """Refuse what git would. Git's own refusal comes after it has rewritten ORIG_HEAD."""
        files = self.files(merged)
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        dirty = {entry[3:] for entry in self._git(*status, "--ignore-submodules=all").split("\0")}
        going = {self.checkout / path for path in files if files[path] == "D"}
        clashes = [
            path
            for path in files
            if path in dirty or (files[path] == "A" and self._blocked(path, going))
        ]
        if clashes:
            raise Refused(
                "overlap",
                f"it would overwrite {first_few(clashes, MAX_NAMED)}, which you have not "
                f"committed in {self.checkout}; commit or move that first",
            )

    def apply(self, merged: str) -> None:
        self.check_idle()
        if (local.head(self.checkout), self._branch()) != (self.head, self.branch):
            raise Refused("moved", f"{self.checkout} has moved since the diff was made; try again")
        self.check_room(merged)
        with tempfile.TemporaryFile() as pack:
            argv = ["git", "-C", str(self._scratch), "pack-objects", "-q", "--revs", "--stdout"]
            wanted = f"{merged}\n^{self.head}\n".encode()
            output(run(argv, environment(), stdin=wanted, stdout=pack))
            pack.seek(0)
            git(self.checkout, "unpack-objects", "-q", network={}, stdin=pack)
        # No hook runs: with core.hooksPath in the tree, it could be one that the agent wrote.
        options = ("--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash")
        self._git("merge", *options, merged)

    def _blocked(self, name: str, going: set[Path]) -> bool:
        path = self.checkout / name
        for parent in reversed([self.checkout / each for each in Path(name).parents[:-1]]):
            if parent.is_symlink() or parent.is_file():
                return parent not in going
        if path.is_dir() and not path.is_symlink():
            inside = (each for each in path.rglob("*") if each.is_symlink() or not each.is_dir())
            return any(each not in going for each in inside)
        return os.path.lexists(path)

    def _commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        options = commit_tree(tree, parents, local.identity(str(self.checkout)))
        return git(self._scratch, *options, stdin=f"{message}\n".encode(errors="replace")).strip()

    def _branch(self) -> str:
        return local.ask(self.checkout, "symbolic-ref", "--quiet", "--short", "HEAD")

    def _inside(self, name: str) -> Path:
        return self.checkout / self._git("rev-parse", "--git-path", name).removesuffix("\n")

    def _git(self, *args: str) -> str:
        return os.fsdecode(output(run(["git", "-C", str(self.checkout), *args], environment({}))))
