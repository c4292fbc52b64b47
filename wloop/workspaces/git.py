"""Runs git for wloop itself. Never point it at a workspace whose turn has started."""

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from wloop.api import Refused

# Of the person's GIT_ variables, a fetch keeps those that say how to reach a server.
NETWORK_VARIABLES = ("GIT_SSL", "GIT_SSH", "GIT_PROXY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
SETTINGS = {
    "core.attributesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    "safe.bareRepository": "all",
}
VARIABLES = {
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DEFAULT_REF_FORMAT": "files",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


def git(
    directory: Path,
    *args: str,
    network: Mapping[str, str] | None = None,
    stdin: bytes | IO[bytes] = b"",
) -> str:
    """Run git and return its output.

    It reads no configuration of the person's, whose filters and diff drivers a stranger's
    `.gitattributes` could call. With `network` settings it does, for proxies and certificates.
    """
    done = run(["git", "-C", str(directory), *args], environment(network), stdin=stdin)
    return output(done).decode(errors="replace")


def is_ancestor(repository: Path, ancestor: str, commit: str) -> bool:
    """A commit is its own ancestor. One that the repository lacks has none, and is none."""
    argv = ["git", "-C", str(repository), "merge-base", "--is-ancestor", ancestor, commit]
    return not run(argv, environment()).returncode


def commit_tree(tree: str, parents: Iterable[str], who: Mapping[str, str]) -> list[str]:
    """Git's arguments for making a commit, whose message it reads from stdin."""
    settings = [word for key, value in who.items() for word in ("-c", f"{key}={value}")]
    return [*settings, "commit-tree", tree, *(word for each in parents for word in ("-p", each))]


def environment(personal: Mapping[str, str] | None = None) -> dict[str, str]:
    """With `personal`, git reads the person's configuration, and these settings over it."""
    theirs = personal is not None
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or (theirs and name.startswith(NETWORK_VARIABLES))
    }
    env |= VARIABLES
    if not theirs:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    # Settings go by the environment, where other users cannot read a token among them.
    settings = {**SETTINGS, **(personal or {})}
    env["GIT_CONFIG_COUNT"] = str(len(settings))
    for index, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env


def bare_environment() -> dict[str, str]:
    """For a git that reads a workspace, and so gets no more than it needs."""
    kept = ("GIT_", "LC_", "PATH")
    env = {name: value for name, value in environment().items() if name.startswith(kept)}
    # A relative entry would find programs in the workspace.
    entries = env.get("PATH", os.defpath).split(os.pathsep)
    env["PATH"] = os.pathsep.join(filter(os.path.isabs, entries))
    return env | {"GIT_NO_REPLACE_OBJECTS": "1"}


def run(
    argv: Sequence[str],
    env: Mapping[str, str],
    *,
    stdin: bytes | IO[bytes] = b"",
    stdout: int | IO[bytes] = subprocess.PIPE,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    text, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
    try:
        process = subprocess.Popen(
            argv,
            env=env,
            stdin=file or subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            start_new_session=timeout is not None,
        )
    except FileNotFoundError:
        raise Refused("no_git", "git is not installed; install git 2.32 or later") from None
    with process:
        try:
            out, err = process.communicate(text, timeout)
        except BaseException:
            # What has a deadline may be a script, whose git would outlive it.
            with suppress(ProcessLookupError):
                (os.kill if timeout is None else os.killpg)(process.pid, signal.SIGKILL)
            raise
    return subprocess.CompletedProcess(argv, process.returncode, out, err)


def output(done: subprocess.CompletedProcess[bytes]) -> bytes:
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Refused("git", f"git failed: {said[-600:] or f'it exited {done.returncode}'}")
    return done.stdout or b""
