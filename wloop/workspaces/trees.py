"""What a directory holds after each round, by content.

The index and the ignore rules are wloop's own and last from round to round, so a look reads only
what has changed, and nothing that an agent tells its own git hides a file.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from wloop.api import Refused
from wloop.workspaces.git import bare_environment, output, run
from wloop.workspaces.programs import needs
from wloop.workspaces.sandbox import Sandbox
from wloop.workspaces.snapshots import DEADLINE_SECONDS
from wloop.workspaces.standing_shell import StandingShell

CACHES = "__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\nnode_modules/\n.venv/\n"
ATTRIBUTES = "* -text -ident !eol !filter !diff !working-tree-encoding\n"
IGNORE_FILE = ".gitignore"
MAX_LISTED = 200
OTHERS = "git ls-files -z --others --exclude-standard"
CHANGED = "git diff-files -z --name-only --ignore-submodules=all"
# The two lists are made side by side, and the changed files come first.
# The second way is for a directory that has become a link, whose files only force can remove.
TAKE = f"""stage() {{
    {OTHERS} | {{ {CHANGED}; cat; }} | git update-index -z --add --remove --replace --stdin
}}
stage 2>/dev/null || {{
    {CHANGED} --diff-filter=D | git update-index -z --force-remove --stdin && stage
}} && git write-tree"""
START = """[ -z "$1" ] || git read-tree "$1" || exit
{ [ ! -f .git/info/exclude ] || cat .git/info/exclude; echo; } > "$GIT_DIR/info/exclude"
{ [ ! -f .gitignore ] || cat .gitignore; } > "$GIT_DIR/frozen"
"""
UNSEEN = 'git ls-files -z --others -X "$GIT_DIR/info/exclude" -X "$GIT_DIR/frozen"'


@dataclass
class Trees:
    """Its looks share one sandbox, until it is closed."""

    directory: Path
    """wloop's own git directory."""
    workspace: Path
    objects: Path | None
    sandbox: Sandbox | None
    _shell: StandingShell | None = field(default=None, init=False)
    _shown: os.stat_result | None = field(default=None, init=False)
    """The workspace when the shell started. A sandbox would not see one that has replaced it."""

    def close(self) -> None:
        if self._shell:
            self._shell.close()
            self._shell = None

    def start(self, commit: str) -> str:
        """Take the first tree. The files of `commit` count even where a rule ignores them."""
        self.close()
        shutil.rmtree(self.directory, ignore_errors=True)
        for name in ("info", "objects/info", "refs"):
            (self.directory / name).mkdir(parents=True)
        (self.directory / "HEAD").write_text("ref: refs/heads/main\n")
        (self.directory / "info/attributes").write_text(ATTRIBUTES)
        if self.objects:
            (self.directory / "objects/info/alternates").write_bytes(os.fsencode(self.objects))
        self._script(START, commit)
        self._exclude(CACHES)
        tree = self.take()
        # A round then writes only the entries that have changed, and not all of them twice.
        self._script("git update-index --split-index")
        (self.directory / "unseen").write_bytes(os.fsencode(self._script(UNSEEN)))
        return tree

    def take(self) -> str:
        # Only a git that was killed leaves it, since the caller has the workspace's claim.
        (self.directory / "index.lock").unlink(missing_ok=True)
        return self._script(TAKE).strip()

    def hidden(self, changed: Sequence[str]) -> list[str]:
        """What is new and in no tree: repositories, and files below an ignore file that is new too.

        `changed` are the paths that differ from the start.
        """
        before = set(_paths(os.fsdecode((self.directory / "unseen").read_bytes())))
        new = [path for path in _paths(self._script(UNSEEN)) if path not in before]
        made = (line.removeprefix("/") for line in self.disowned.split("\n"))
        rules = (path for path in (*changed, *new, *made) if path.rpartition("/")[2] == IGNORE_FILE)
        below = tuple(path.removesuffix(IGNORE_FILE) for path in rules)
        return [path for path in new if path.startswith(below) or path.endswith("/")]

    def nested(self) -> list[str]:
        """Repositories in the directory, whose files no tree can hold."""
        return [path for path in _paths(self._script(OTHERS)) if path.endswith("/")]

    def disown(self) -> list[str]:
        """What has appeared since the last tree was taken is nobody's work. Returns that."""
        made = [path for path in _paths(self._script(OTHERS)) if not path.endswith("/")]
        if len(made) > MAX_LISTED:
            whole = self._script(f"{OTHERS} --directory --no-empty-directory")
            self._exclude(patterns(_paths(whole)))
        elif made:
            self._exclude(patterns(made))
        return made

    @property
    def disowned(self) -> str:
        """As lines of an ignore file."""
        return os.fsdecode((self.directory / "disowned").read_bytes())

    def changed(self, old: str, new: str) -> list[str]:
        argv = ["diff-tree", "-r", "-z", "--name-only", old, new]
        return [] if old == new else _paths(self._git(*argv))

    def untrue(self, base: str, tree: str, start: str, result: str, kept_in: Path) -> list[str]:
        """The paths that were worked on, and that the commit `result` has otherwise than `tree`."""
        env = self._env | {
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": json.dumps(
                str(kept_in / "objects"), ensure_ascii=False
            )
        }

        def changed(old: str, new: str) -> list[str]:
            argv = ["git", "diff-tree", "-r", "-z", "--name-only", old, new]
            return _paths(os.fsdecode(output(run(argv, env))))

        if not (differing := changed(tree, result)):
            return []
        worked_on = {*changed(base, tree), *changed(start, result)}
        return [path for path in differing if path in worked_on]

    def diff(self, old: str, new: str, most: int) -> str:
        return cut_diff(["git", "diff-tree", old, new], self._env, most)

    def copy(self, tree: str, target: Path) -> None:
        """Write a tree's files into a directory where no agent has been."""
        with tempfile.TemporaryDirectory(prefix="wloop-") as scratch:
            env = self._env | {"GIT_WORK_TREE": str(target), "GIT_INDEX_FILE": f"{scratch}/index"}
            output(run(["git", "-C", str(target), "read-tree", "-u", "--reset", tree], env))

    def _exclude(self, lines: str) -> None:
        for name in ("info/exclude", "disowned"):
            with (self.directory / name).open("ab") as file:
                file.write(os.fsencode(lines))

    @cached_property
    def _env(self) -> dict[str, str]:
        return bare_environment() | {"GIT_DIR": str(self.directory)}

    @cached_property
    def _confined(self) -> Sequence[str]:
        if not self.sandbox:
            return []
        read = {self.workspace, *needs("git", self._env["PATH"]), *filter(None, [self.objects])}
        write = {self.directory: self.directory}
        return self.sandbox.wrap([], self.workspace, read=read, write=write)

    def _git(self, *args: str) -> str:
        return os.fsdecode(output(run(["git", "-C", str(self.directory), *args], self._env)))

    def _script(self, script: str, *args: str) -> str:
        script = f'cd "$GIT_WORK_TREE" || exit\n{script}'
        try:
            return os.fsdecode(output(self._ready_shell().run(script, args, DEADLINE_SECONDS)))
        except subprocess.TimeoutExpired:
            message = f"git did not read {self.workspace} in {DEADLINE_SECONDS:g} seconds"
            raise Refused("unreadable", message) from None

    def _ready_shell(self) -> StandingShell:
        there = self.workspace.stat() if self.workspace.is_dir() else None
        same = there and self._shown and os.path.samestat(there, self._shown)
        if not (self._shell and self._shell.alive and same):
            self.close()
            env = self._env | {"GIT_WORK_TREE": str(self.workspace)}
            self._shell, self._shown = StandingShell(self._confined, env), there
        return self._shell


def cut_diff(argv: Sequence[str], env: dict[str, str], most: int) -> str:
    """The list of files comes first, so a diff that is cut still names them."""
    with tempfile.TemporaryFile() as patch:
        output(run([*argv, "-r", "-p", "--stat=120,80,200"], env, stdout=patch))
        patch.seek(0)
        text = patch.read(most).decode(errors="replace")
        return f"{text}\n(cut here, at {most:,} bytes)" if patch.read(1) else text


def patterns(paths: Iterable[str]) -> str:
    """Lines of an ignore file that match just these."""
    escaped = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    return "".join(f"\n/{path}" for path in escaped) + "\n"


def _paths(listed: str) -> list[str]:
    return listed.split("\0")[:-1]
