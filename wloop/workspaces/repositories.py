"""wloop's own bare copy of each repository, and the workspaces that share its objects."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from wloop.api import Checkout, Refused
from wloop.store.locks import locked
from wloop.workspaces import local
from wloop.workspaces.git import git

COMMIT = re.compile(r"[0-9a-f]{40}")
PINS = "refs/wloop/pins"


class Repositories:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def path(self, checkout: Checkout) -> Path:
        # The name comes from outside, and two servers can both have it.
        digest = hashlib.sha256(os.fsencode(checkout.url)).hexdigest()[:8]
        return self._directory / f"{_stem(checkout.repo)}-{digest}.git"

    def holding(self, repo: str, head: str) -> Path | None:
        """The copy that a commit was fetched into, for a workspace that has no address stored."""
        copies = sorted(self._directory.glob(f"{_stem(repo)}-{'?' * 8}.git"))
        return next((path for path in copies if head in pins(path)), None)

    def holds(self, checkout: Checkout) -> bool:
        commits = (checkout.head, checkout.base or checkout.head)
        return all(_pinned(self.path(checkout), commit) for commit in commits)

    def fetch(self, checkout: Checkout) -> None:
        """Get the checkout's commits, and pin them so that no clean-up takes them from a clone."""
        commits = (checkout.head, checkout.base or checkout.head)
        if not all(map(COMMIT.fullmatch, commits)):
            raise Refused("bad_checkout", f"the head and base of {checkout.repo} are no commit ids")
        if self.holds(checkout):
            return
        fetched = self.latest(checkout).head
        if fetched != checkout.head:
            raise Refused(
                "head_moved",
                f"{checkout.ref} is at {fetched[:10]}, not {checkout.head[:10]}: "
                "someone has just pushed; run the command again",
            )

    def latest(self, checkout: Checkout, *, history: bool = True) -> Checkout:
        """Fetch and pin whatever the checkout's ref points at."""
        path = self.path(checkout)
        wanted = [f"+{checkout.ref}:refs/wloop/fetched"]
        if checkout.base:
            wanted.append(f"+{checkout.base}:{PINS}/{checkout.base}")
        with writing(path):
            git(self._directory, "init", "--quiet", "--bare", "--template=", path.name)
            depth = "--update-shallow" if history else "--depth=1"
            options = ("--quiet", "--no-tags", "--no-recurse-submodules", depth)
            git(path, "fetch", *options, "--", checkout.url, *wanted, network=network(checkout))
            fetched = git(path, "rev-parse", "refs/wloop/fetched").strip()
            git(path, "update-ref", f"{PINS}/{fetched}", fetched)
        return replace(checkout, head=fetched)

    def at(self, checkout: Checkout, commit: str) -> Checkout:
        """Another commit of a checkout that has been fetched. It may be abbreviated."""
        path, own = self.path(checkout), Path(checkout.url)
        known = own if own.is_absolute() else path
        found = re.fullmatch("[0-9a-fA-F]{4,40}", commit) and (
            local.ask(known, "rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}")
        )
        # A branch can have such a name too.
        full = found if found and found.startswith(commit.lower()) else commit.lower()
        lacking = f"{checkout.repo} has no commit {commit[:80]}"
        if not COMMIT.fullmatch(full):
            raise Refused("no_commit", lacking)
        try:
            return self.latest(replace(checkout, ref=full, base=""))
        except Refused as error:
            # Any other failure, such as the network's, says nothing about the commit.
            if re.search("not our ref|unadvertised object|couldn't find remote ref", str(error)):
                raise Refused("no_commit", lacking) from None
            raise

    def clone(self, checkout: Checkout, workspace: Path) -> None:
        """Fill an empty directory. It has no remote, and holds no address or credential."""
        # `git clone --shared` would copy a shallow source, and so miss what is fetched later.
        git(workspace, "init", "--quiet", "--template=", "--initial-branch=main")
        borrow(workspace / ".git", self.path(checkout))
        git(workspace, "checkout", "--quiet", "--detach", checkout.head)
        if checkout.base:
            git(workspace, "update-ref", "refs/heads/base", self.fork_point(checkout))

    def fork_point(self, checkout: Checkout) -> str:
        if not checkout.base:
            return ""
        return git(self.path(checkout), "merge-base", checkout.base, checkout.head).strip()


def network(checkout: Checkout) -> dict[str, str]:
    """The settings with which git reaches the checkout's server."""
    settings = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "300"}
    if checkout.authorization:
        settings[f"http.{checkout.url}.extraHeader"] = f"Authorization: {checkout.authorization}"
        settings["credential.helper"] = ""
    return settings


def borrow(git_dir: Path, copy: Path) -> None:
    """Let a new repository read the objects of a copy."""
    with (git_dir / "objects/info/alternates").open("ab") as alternates:
        alternates.write(os.fsencode(copy / "objects") + b"\n")
    if (copy / "shallow").exists():
        shutil.copy(copy / "shallow", git_dir)


def results(copy: Path) -> Path:
    """Where agents' work is kept. Every turn on the repository can read the copy, but none this."""
    return copy.with_suffix(".work.git")


@contextmanager
def keeping(copy: Path) -> Iterator[Path]:
    kept = results(copy)
    with writing(kept):
        git(copy.parent, "init", "--quiet", "--bare", "--template=", kept.name)
        if not (kept / "objects/info/alternates").exists():
            borrow(kept, copy)
        elif (copy / "shallow").exists():
            shutil.copy(copy / "shallow", kept)
        yield kept


def pins(copy: Path) -> list[str]:
    """The commits that came from the repository itself. Git is started only if they are packed."""
    if (copy / PINS).is_dir() and not (copy / "packed-refs").exists():
        names = sorted(pin.name for pin in (copy / PINS).iterdir())
        return [name for name in names if COMMIT.fullmatch(name) and _pinned(copy, name)]
    return git(copy, "for-each-ref", "--format=%(objectname)", PINS).split()


def _pinned(copy: Path, commit: str) -> bool:
    """Git writes a pin only once it has the commit whole. A packed pin only costs a fetch."""
    pin = copy / PINS / commit
    return pin.is_file() and pin.read_bytes().strip() == commit.encode()


@contextmanager
def writing(copy: Path) -> Iterator[None]:
    with locked(copy.with_suffix(".lock")):
        # Only a git that was killed leaves these, since every writer holds our lock.
        for stale in [*copy.glob("*.lock"), *copy.glob("refs/**/*.lock")]:
            stale.unlink(missing_ok=True)
        yield


def _stem(repo: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", repo.lower().lstrip("/"))[:80]
