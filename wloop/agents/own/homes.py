"""Where each of the person's agents keeps its settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wloop.agents.programs import resolve
from wloop.api import Refused
from wloop.profile.config import Config

VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}


@dataclass(frozen=True)
class AgentHome:
    agent: str
    driver: str
    directory: Path
    hooks: Path
    servers: Path


def homes(config: Config, names: Sequence[str]) -> list[AgentHome]:
    """Those of the named agents, or else of every one that the person has."""
    found = []
    for name in names or config.agents:
        agent, driver = config.agent(name)
        if driver in VARIABLES:
            home = _home(config, name)
            if names or os.path.isdir(home.directory) or resolve(agent, agent.command or [driver]):
                found.append(home)
        elif names:
            raise Refused("no_agent", f"{name} is neither Claude Code nor Codex")
    return found


def agent_in_use(config: Config, driver: str) -> str:
    """The name that config.toml has for the agent whose shell this is, or nothing."""
    if driver not in VARIABLES:
        return ""
    directory = Path(os.environ.get(VARIABLES[driver]) or Path.home() / f".{driver}").absolute()
    theirs = [name for name in config.agents if config.agent(name)[1] == driver]
    theirs.sort(key=lambda name: (not config.agents[name].home, name != config.settings.agent))
    return next((name for name in theirs if _home(config, name).directory == directory), driver)


def _home(config: Config, name: str) -> AgentHome:
    agent, driver = config.agent(name)
    named = agent.home or agent.env.get(VARIABLES[driver]) or os.environ.get(VARIABLES[driver])
    directory = Path(named or Path.home() / f".{driver}").absolute()
    if driver == "codex":
        hooks, servers = directory / "hooks.json", directory / "config.toml"
    else:
        hooks = directory / "settings.json"
        servers = (directory if named else Path.home()) / ".claude.json"
    return AgentHome(name, driver, directory, hooks, servers)
