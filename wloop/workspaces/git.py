"""Runs git for wloop itself. Never point it at a workspace whose turn has started."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from wloop.api import Refused

# Of the person's GIT_ variables, a fetch keeps those that say how to reach a server.
NETWORK_VARIABLES = ("GIT_SSL", "GIT_SSH", "GIT_PROXY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
SETTINGS = {
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    "safe.bareRepository": "all",
}


def git(directory: Path, *args: str, network: Mapping[str, str] | None = None) -> str:
    """Run git and return its output.

    It reads no configuration of the person's, whose filters and diff drivers a stranger's
    `.gitattributes` could call. With `network` settings it does, for proxies and certificates.
    """
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or (network and name.startswith(NETWORK_VARIABLES))
    }
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ATTR_NOSYSTEM": "1", "LC_ALL": "C"}
    if not network:
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    # Settings go by the environment, where other users cannot read a token among them.
    settings = {**SETTINGS, **(network or {})}
    env["GIT_CONFIG_COUNT"] = str(len(settings))
    for index, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    try:
        done = subprocess.run(
            ["git", "-C", directory, *args], env=env, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        raise Refused("no_git", "git is not installed; install git 2.32 or later") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise Refused("git", f"git failed: {said[-600:] or f'{args[0]} exited {done.returncode}'}")
    return done.stdout.decode(errors="replace")
