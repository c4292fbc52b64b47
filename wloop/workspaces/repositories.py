"""wloop's own bare copy of each repository, and the workspaces that share its objects."""

import hashlib
import re
from pathlib import Path

from wloop.api import Checkout, Refused
from wloop.store.locks import locked
from wloop.workspaces.git import git

COMMIT = re.compile(r"[0-9a-f]{40}")


class Repositories:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def path(self, checkout: Checkout) -> Path:
        # The name comes from outside, and two servers can both have it.
        name = re.sub(r"[^a-z0-9]+", "-", checkout.repo.lower())[:80]
        return (
            self._directory / f"{name}-{hashlib.sha256(checkout.url.encode()).hexdigest()[:8]}.git"
        )

    def fetch(self, checkout: Checkout) -> None:
        """Get the checkout's commits, and pin them so that no clean-up takes them from a clone."""
        if not all(
            COMMIT.fullmatch(commit) for commit in (checkout.head, checkout.base or checkout.head)
        ):
            raise Refused("bad_checkout", f"the head and base of {checkout.repo} are no commit ids")
        path = self.path(checkout)
        network = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "300"}
        if checkout.authorization:
            network[f"http.{checkout.url}.extraHeader"] = f"Authorization: {checkout.authorization}"
            network["credential.helper"] = ""
        wanted = [f"+{checkout.ref}:refs/wloop/fetched"]
        if checkout.base:
            wanted.append(f"+{checkout.base}:refs/wloop/pins/{checkout.base}")
        with locked(path.with_suffix(".lock")):
            # Only a git that was killed leaves these, since every writer holds our lock.
            for stale in [*path.glob("*.lock"), *path.glob("refs/**/*.lock")]:
                stale.unlink(missing_ok=True)
            git(self._directory, "init", "--quiet", "--bare", "--template=", path.name)
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            git(path, "fetch", *options, "--", checkout.url, *wanted, network=network)
            fetched = git(path, "rev-parse", "refs/wloop/fetched").strip()
            if fetched != checkout.head:
                raise Refused(
                    "head_moved",
                    f"{checkout.ref} is at {fetched[:10]}, not {checkout.head[:10]}: "
                    "someone has just pushed; run the command again",
                )
            git(path, "update-ref", f"refs/wloop/pins/{fetched}", fetched)

    def clone(self, checkout: Checkout, workspace: Path) -> None:
        """Fill an empty directory. It has no remote, and holds no address or credential."""
        path = self.path(checkout)
        git(
            workspace,
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
            str(path),
            ".",
        )
        git(workspace, "remote", "remove", "origin")
        git(workspace, "checkout", "--quiet", "--detach", checkout.head)
        if checkout.base:
            start = git(path, "merge-base", checkout.base, checkout.head).strip()
            git(workspace, "update-ref", "refs/heads/base", start)
