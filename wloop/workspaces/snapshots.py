"""Reads what a workspace holds without trusting it.

Git runs in the sandbox, with the workspace read-only, from a git directory of wloop's own. That
has copies of the workspace's refs and index, and none of its configuration or hooks. Only plumbing
is used, since `git add` and `git status` start another git inside each nested repository.
"""

import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from wloop.api import Changes, Refused
from wloop.workspaces import local
from wloop.workspaces.git import bare_environment, commit_tree, git, output, run
from wloop.workspaces.programs import needs
from wloop.workspaces.repositories import COMMIT, borrow, keeping, pins, results
from wloop.workspaces.sandbox import Sandbox

DEADLINE_SECONDS = 120.0
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
COPY = """cd "$1/.git" 2>/dev/null && [ -f HEAD ] || exit 0
cp -R refs "$2" &
cat HEAD > "$2/HEAD" || exit
for name in packed-refs index sharedindex.* info/exclude logs/refs/stash; do
    [ ! -f "$name" ] || cp -p "$name" "$2/$name" || exit
done
wait $!"""
HEAD = ("rev-parse", "--revs-only", "HEAD")
INDEX = ("ls-files", "-z", "-v", "--stage")
UNSTAGED = ("diff-files", "-z", "--name-status", "--ignore-submodules=all")
OTHERS = ("ls-files", "-z", "--others", "--exclude-standard")
STAGED = ("diff-index", "-z", "--cached", "HEAD", "--")
NEW_COMMITS = ("rev-list", "--all", "--stdin")
# A sandbox takes longer to start than git takes to answer, so the first one is asked all of these.
USUAL = (INDEX, UNSTAGED, HEAD, NEW_COMMITS, OTHERS, STAGED)
ASK = [f'git -C "$1" {" ".join(args)} 2>/dev/null; printf "$3%s$3" $?' for args in USUAL]
# The two halves are asked side by side. The second has the stdin, and its answers come last.
OPEN = f"({COPY}) || exit\n{{ {'; '.join(ASK[3:])}; }} | {{ {'; '.join(ASK[:3])}; cat; }}"


@dataclass(frozen=True, kw_only=True)
class Subject:
    path: Path
    copy: Path | None
    repo: str
    start: str
    landed: str
    setup_edits: Mapping[str, str]
    """What `setup` left in each tracked file that it changed, as a blob's id."""


@contextmanager
def snapshot(subject: Subject, sandbox: Sandbox | None) -> Iterator["Snapshot"]:
    with tempfile.TemporaryDirectory(prefix="wloop-", ignore_cleanup_errors=True) as scratch:
        yield Snapshot(subject, sandbox, Path(scratch).resolve())


class Snapshot:
    def __init__(self, subject: Subject, sandbox: Sandbox | None, scratch: Path) -> None:
        self._subject, self._scratch = subject, scratch
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        self._env = bare_environment()
        self._env |= {"GIT_DIR": str(scratch), "GIT_WORK_TREE": str(subject.path)}
        self._confined: list[str] = []
        (scratch / "HEAD").write_text("ref: refs/heads/main\n")
        (scratch / "config").write_text("[core]\nbare = false\n")
        for directory in ("info", "logs/refs", "objects/info", "objects/pack", "refs"):
            (scratch / directory).mkdir(parents=True)
        if os.path.isdir(theirs := subject.path / ".git/objects"):
            (scratch / "objects/info/alternates").write_bytes(os.fsencode(theirs) + b"\n")
        copies = [subject.copy, results(subject.copy)] if subject.copy else []
        copies = [copy for copy in copies if (copy / "objects").is_dir()]
        for copy in reversed(copies):
            borrow(scratch, copy)
        if sandbox:
            read = {subject.path, *needs("git", self._env["PATH"])}
            read |= {copy / "objects" for copy in copies}
            self._confined = sandbox.wrap([], scratch, read=read, write={scratch: scratch})
        self._answers = self._open()
        checked_out = self._line(*HEAD)
        self.head = checked_out or subject.start
        self._base = "HEAD" if checked_out else self.head or EMPTY_TREE
        self._stage_tracked()

    @cached_property
    def others(self) -> list[str]:
        """Untracked paths. One that ends in a slash is a repository."""
        return self._paths(*OTHERS)

    @cached_property
    def nested(self) -> list[str]:
        """Repositories inside the workspace, whose files no commit of it can hold."""
        entries = self._paths(*INDEX)
        linked = [entry.partition("\t")[2] for entry in entries if entry[2:8] == "160000"]
        present = [path for path in linked if os.path.lexists(self._subject.path / path / ".git")]
        return [*present, *(path[:-1] for path in self.others if path.endswith("/"))]

    def loose(self) -> list[str]:
        """Untracked paths, with a wholly untracked directory as one."""
        return self._paths("ls-files", "-z", "--others", "--exclude-standard", "--directory")

    def edits(self, since: str = "") -> dict[str, list[str]]:
        """For each changed path: the old and new mode, the old and new blob, and a letter."""
        words = self._paths("diff-index", "-z", "--cached", since or self._base, "--")
        return {path: raw[1:].split() for raw, path in zip(words[::2], words[1::2], strict=True)}

    def changes(self) -> Changes:
        landed = self._subject.landed
        untracked, since = len({*self.others, *(f"{path}/" for path in self.nested)}), ""
        if landed and not self._unknown([self.head], [landed]):
            self._stage_untracked()
            untracked, since = len(self.nested), landed
        letters = [edit[-1] for edit in self.edits(since).values()]
        return Changes(
            modified=len(letters) - letters.count("A"),
            untracked=untracked + letters.count("A"),
            commits=len(self._new_commits()),
        )

    def result(self, message: str) -> str:
        """A commit of all that is checked out, or nothing if that is nothing new."""
        landed = self._subject.landed
        if self.head == self._subject.start and not (landed or self.others or self.edits()):
            return ""
        tree = self._stage_untracked()
        if tree == self._tree_of(self._subject.start) and not landed:
            return ""
        # Building on what was landed lets the next landing merge only what is new.
        parents = self._line("merge-base", "--independent", *filter(None, (self.head, landed)))
        if len(parents.split()) == 1 and tree == self._tree_of(parents):
            return parents if self._unknown([parents], self._pins) else ""
        return self._commit(tree, parents.split(), message)

    def everything(self, message: str) -> str:
        """A commit of all that is checked out, whose parents are every branch and stash."""
        tips = self._tips()
        new = set(self._unknown(tips, self._known))
        parents = dict.fromkeys([self.head, *(tip for tip in tips if tip in new)])
        return self._commit(self._stage_untracked(), parents, message)

    def keep(self, commit: str, ref: str) -> None:
        """Bring a commit into wloop's results, which refuse a broken object or a tree with .git."""
        copy = self._subject.copy
        if not copy or not COMMIT.fullmatch(commit):
            raise Refused("unreadable", f"{self._subject.path} gave no commit")
        with tempfile.TemporaryFile() as pack:
            wanted = _revisions([commit], self._known)
            self._git("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted, stdout=pack)
            pack.seek(0)
            with keeping(copy) as kept:
                git(kept, "index-pack", "--strict", "--stdin", stdin=pack)
                git(kept, "update-ref", ref, commit)

    @cached_property
    def _pins(self) -> list[str]:
        return pins(self._subject.copy) if self._subject.copy else []

    @property
    def _known(self) -> list[str]:
        return [*self._pins, self._subject.landed]

    def _open(self) -> dict[tuple[str, ...], str]:
        """Copy the refs and the index, and get the usual answers. One that fails is asked again."""
        mark = f"<{secrets.token_hex(16)}>"
        argv = ["/bin/sh", "-c", OPEN, "sh", str(self._subject.path), str(self._scratch), mark]
        said = self._run(argv, _revisions([], self._known)).split(mark)
        answers = zip(USUAL, said[::2], said[1::2], strict=False)
        return {args: answer for args, answer, status in answers if status == "0"}

    def _new_commits(self) -> list[str]:
        if NEW_COMMITS in self._answers and not (self._scratch / "logs/refs/stash").exists():
            return self._answers[NEW_COMMITS].split()
        return self._unknown(self._tips(), self._known)

    def _tips(self) -> list[str]:
        tips = self._line("rev-list", "--no-walk", "--all").split()
        if (self._scratch / "logs/refs/stash").exists():
            tips += self._line("rev-list", "--walk-reflogs", "refs/stash").split()
        return tips

    def _unknown(self, tips: Iterable[str], known: Iterable[str]) -> list[str]:
        return self._git("rev-list", "--stdin", stdin=_revisions(tips, known)).split()

    def _tree_of(self, commit: str) -> str:
        return self._line("rev-parse", f"{commit}^{{tree}}")

    def _stage_tracked(self) -> None:
        if not (self._scratch / "index").exists():
            self._answers.clear()
            self._git("read-tree", self.head or EMPTY_TREE)
        # Edits to files that git was told to overlook are work too, and would be deleted unseen.
        flagged = [entry.partition("\t")[2] for entry in self._paths(*INDEX) if entry[0] in "hsS"]
        present = [path for path in flagged if os.path.lexists(self._subject.path / path)]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            self._update([flag, "--stdin"], present)
        words = self._paths(*UNSTAGED)
        changed = dict(zip(words[1::2], words[::2], strict=True))
        self._update(["--force-remove", "--stdin"], [p for p in changed if changed[p] == "D"])
        self._update(["--add", "--remove", "--stdin"], [p for p in changed if changed[p] != "D"])
        if made := self._subject.setup_edits:
            undone = [
                f"{mode} {before}\t{path}"
                for path, (mode, _, before, after, _) in self.edits().items()
                if made.get(path) == after
            ]
            self._update(["--index-info"], undone)

    def _stage_untracked(self) -> str:
        files = [path for path in self.others if not path.endswith("/")]
        self._update(["--add", "--replace", "--stdin"], files)
        return self._line("write-tree")

    def _update(self, options: Sequence[str], lines: Sequence[str]) -> None:
        if lines:
            self._answers.clear()
            listed = os.fsencode("".join(f"{line}\0" for line in lines))
            self._git("update-index", "-z", *options, stdin=listed)

    def _commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        options = commit_tree(tree, parents, local.identity(self._subject.repo))
        text = message.replace("\0", "").strip() or "Work of an agent"
        return self._git(*options, stdin=f"{text}\n".encode(errors="replace")).strip()

    def _paths(self, *args: str) -> list[str]:
        return self._git(*args).split("\0")[:-1]

    def _line(self, *args: str) -> str:
        return self._git(*args).strip()

    def _git(
        self, *args: str, stdin: bytes = b"", stdout: int | IO[bytes] = subprocess.PIPE
    ) -> str:
        if args in self._answers:
            return self._answers[args]
        return self._run(["git", "-C", str(self._subject.path), *args], stdin, stdout)

    def _run(
        self, argv: Sequence[str], stdin: bytes = b"", stdout: int | IO[bytes] = subprocess.PIPE
    ) -> str:
        left = self._deadline - time.monotonic()
        command = [*self._confined, *argv]
        try:
            done = run(command, self._env, stdin=stdin, stdout=stdout, timeout=left)
        except subprocess.TimeoutExpired:
            message = f"git did not finish reading it in {DEADLINE_SECONDS:g} seconds"
            raise Refused("unreadable", message) from None
        return os.fsdecode(output(done))


def _revisions(tips: Iterable[str], known: Iterable[str]) -> bytes:
    lines = [*filter(None, tips), *(f"^{commit}" for commit in known if commit)]
    return "".join(f"{line}\n" for line in lines).encode()
