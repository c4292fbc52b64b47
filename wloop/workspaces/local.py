"""Reads a person's own repository, without writing to it or running what it configures."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from wloop.api import Refused
from wloop.workspaces.git import environment, output, run

NOBODY = {"user.name": "wloop", "user.email": "wloop@localhost"}


def top(text: str) -> Path:
    """The top directory of the working tree that a path is in."""
    path = os.path.expanduser(text)
    if not os.path.isdir(path):
        raise Refused("no_repository", f"{text[:200]!r} is neither a directory nor an owner/name")
    done = run(["git", "-C", path, "rev-parse", "--show-toplevel"], environment({}))
    if b"not a git repository" in done.stderr or b"must be run in a work tree" in done.stderr:
        message = f"{os.path.abspath(path)} is not in the working tree of a git repository"
        raise Refused("no_repository", message)
    found = os.fsdecode(output(done).removesuffix(b"\n"))
    if re.search("[\n\ud800-\udfff]", found):
        raise Refused("no_repository", f"{found!r} has a line break or bytes that are not UTF-8")
    return Path(found).resolve()


def head(repository: Path) -> str:
    commit = ask(repository, "rev-parse", "--quiet", "--verify", "HEAD")
    if not commit:
        raise Refused("no_commits", f"{repository} has no commits; make one first")
    if len(commit) != 40:
        raise Refused("no_repository", f"{repository} uses SHA-256, and wloop reads only SHA-1")
    return commit


def is_partial(repository: Path) -> bool:
    """Whether it lacks old files, as a blobless clone does."""
    keys = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    return bool(ask(repository, "config", "--get-regexp", keys))


def has_uncommitted(repository: Path) -> bool:
    keys = ask(repository, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    unfiltered = {key: "" for key in keys.split("\0") if key}
    status = ("status", "--porcelain", "--ignore-submodules=all", "--untracked-files=normal")
    return bool(ask(repository, *status, settings=unfiltered))


def identity(repo: str) -> dict[str, str]:
    """Who commits are by: the person, as git knows them in that repository or everywhere."""
    where = Path(repo) if repo.startswith("/") and os.path.isdir(repo) else Path("/")
    listed = ask(where, "config", "-z", "--get-regexp", r"^user\.(name|email)$").split("\0")
    theirs = dict(entry.partition("\n")[::2] for entry in listed)
    return {key: theirs.get(key) or ours for key, ours in NOBODY.items()}


def ask(repository: Path, *args: str, settings: Mapping[str, str] | None = None) -> str:
    """What git answers under the person's configuration, or nothing if it fails."""
    done = run(["git", "-C", str(repository), *args], environment(settings or {}))
    return "" if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
