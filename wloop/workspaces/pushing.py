"""Moves a remote branch forward to a commit of wloop's results, and finds it there again."""

from pathlib import Path

from wloop.api import Checkout, Refused, Rejected
from wloop.workspaces.git import environment, git, is_ancestor, output, run
from wloop.workspaces.repositories import COMMIT, PINS, keeping, network, results, writing

# The person's configuration is read for proxies, and must add nothing to what is sent.
ONLY_THIS = ("--no-follow-tags", "--no-signed", "--no-verify", "--recurse-submodules=no")
REFUSALS = ("[rejected]", "[remote rejected]")


def push(copy: Path, commit: str, to: Checkout) -> None:
    """One attempt, which changes nothing unless the branch is still at `to.head`."""
    kept = results(copy)
    # A lease alone would let a push rewrite history.
    if not (COMMIT.fullmatch(commit) and is_ancestor(kept, to.head, commit)):
        raise Rejected("bad_push", f"wloop holds no commit {commit[:10]} on top of {to.head[:10]}")
    argv = ["git", "-C", str(kept), "push", "--porcelain", *ONLY_THIS]
    argv.append(f"--force-with-lease={to.ref}:{to.head}")
    # What stops the dry run, such as a missing permission, is known to have changed nothing.
    for trial in (["--dry-run"], []):
        done = run([*argv, *trial, "--", to.url, f"{commit}:{to.ref}"], environment(network(to)))
        lines = done.stdout.decode(errors="replace").splitlines()
        verdict = next((line.split("\t")[-1] for line in lines if line.startswith("!\t")), "")
        if verdict == "[rejected] (stale info)":
            branch = to.ref.removeprefix("refs/heads/")
            raise Rejected("head_moved", f"the branch {branch} is no longer at {to.head[:10]}")
        try:
            output(done)
        except Refused as error:
            kind = Rejected if trial or verdict.startswith(REFUSALS) else Refused
            raise kind("git", f"{error} {verdict}".strip()) from None
    _publicise(copy, commit)


def arrived(copy: Path, commit: str, to: Checkout) -> bool:
    """Whether the branch contains the commit. Raises if the server cannot be asked."""
    if not copy.exists():
        # Another machine has pushed it, and this one sends what follows.
        with writing(copy):
            git(copy.parent, "init", "--quiet", "--bare", "--template=", copy.name)
    with keeping(copy) as kept:
        listed = git(kept, "ls-remote", "--", to.url, to.ref, network=network(to))
        tip = next((line[:40] for line in listed.splitlines() if line[41:] == to.ref), "")
        if tip in ("", to.head):
            return False
        if tip != commit or not is_ancestor(kept, commit, commit):
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            wanted = f"+{to.ref}:refs/wloop/fetched"
            git(kept, "fetch", *options, "--", to.url, wanted, network=network(to))
            if not is_ancestor(kept, commit, "refs/wloop/fetched"):
                return False
    _publicise(copy, commit)
    return True


def _publicise(copy: Path, commit: str) -> None:
    """Pin it as the repository's own, so that no workspace counts it as work held nowhere else."""
    with writing(copy):
        git(copy, "fetch", "--quiet", "--no-tags", str(results(copy)), f"{commit}:{PINS}/{commit}")
