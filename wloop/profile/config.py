"""config.toml. Every key is optional, and so is the file."""

import os
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from wloop.api import Agent, Refused
from wloop.lang.durations import Duration
from wloop.lang.problems import LoadError, Problem
from wloop.lang.toml import Table, TomlFile
from wloop.lang.validation import not_one_of
from wloop.registry import Registry


def _absolute(text: str) -> str:
    path = os.path.expanduser(text)
    if not Path(path).is_absolute():
        raise ValueError("must be an absolute path, or start with ~/")
    return path


Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
AbsolutePath = Annotated[Word, AfterValidator(_absolute)]


class AgentTable(Table, frozen=True):
    driver: str = ""
    command: list[Word] = []
    model: Word = ""
    home: AbsolutePath = ""
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Word] = {}


class SandboxTable(Table, frozen=True):
    mode: Literal["auto", "required", "off"] = "auto"
    read: list[AbsolutePath] = []


class TurnsTable(Table, frozen=True):
    max_usd: float = Field(5.0, gt=0, allow_inf_nan=False)
    timeout: Duration = Field(timedelta(minutes=30), gt=timedelta(0), le=timedelta(days=7))


class UiTable(Table, frozen=True):
    locale: str = Field("", pattern=r"^[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*$")


class Settings(Table, frozen=True):
    agent: str = "claude"
    agents: dict[str, AgentTable] = {}
    sandbox: SandboxTable = SandboxTable()
    turns: TurnsTable = TurnsTable()
    ui: UiTable = UiTable()
    plugins: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class Config:
    settings: Settings
    agents: dict[str, AgentTable]
    """Those of the file, and one for each driver, which needs no table."""
    plugins: dict[str, BaseModel | LoadError]
    """A mistake in a plugin's table stops only that plugin."""

    @property
    def problems(self) -> list[Problem]:
        return _problems(self.plugins)

    def agent(self, name: str = "") -> tuple[Agent, str]:
        """The agent of this name, or the default one, and the name of its driver."""
        name = name or self.settings.agent
        if name not in self.agents:
            raise Refused("no_agent", f"agent: {not_one_of(name, list(self.agents))}")
        table = self.agents[name]
        home = Path(table.home) if table.home else None
        agent = Agent(name=name, command=table.command, model=table.model, home=home, env=table.env)
        return agent, table.driver or name


def load_config(path: Path, registry: Registry) -> Config:
    file = TomlFile.read(path, str(path)) if os.path.lexists(path) else TomlFile(str(path), "")
    plugins = _plugin_tables(file, registry)
    problems: list[Problem] = []
    try:
        settings = file.parse(Settings)
    except LoadError as error:
        raise LoadError([*error.problems, *_problems(plugins)]) from None
    agents = {name: AgentTable() for name in registry.drivers} | settings.agents
    if settings.agent not in agents:
        problems.append(file.problem(["agent"], not_one_of(settings.agent, list(agents))))
    for name, table in agents.items():
        if (table.driver or name) not in registry.drivers:
            message = not_one_of(table.driver, list(registry.drivers))
            keys = ["agents", name, "driver"]
            problems.append(file.problem(keys, message if table.driver else "is required"))
    if problems:
        raise LoadError([*problems, *_problems(plugins)])
    return Config(settings, agents, plugins)


def _plugin_tables(file: TomlFile, registry: Registry) -> dict[str, BaseModel | LoadError]:
    tables = file.data.get("plugins", {})
    if not isinstance(tables, dict):
        return {}
    parsed: dict[str, BaseModel | LoadError] = {}
    for name, plugin in registry.plugins.items():
        try:
            parsed[name] = file.parse(plugin.config or Table, "plugins", name)
        except LoadError as error:
            parsed[name] = error
    installed = {*registry.plugins, *(plugin.name for plugin in registry.dropped)}
    for name in tables.keys() - installed:
        meant = get_close_matches(name, installed - tables.keys(), n=1, cutoff=0.75)
        hint = f"did you mean {meant[0]}?" if meant else registry.why_missing(name)
        # A plugin whose table is misspelt must not run on its defaults, against another server.
        problem = file.problem(["plugins", name], f"unknown plugin; {hint}")
        parsed[meant[0] if meant else name] = LoadError([problem])
    return parsed


def _problems(plugins: dict[str, BaseModel | LoadError]) -> list[Problem]:
    return sorted(
        p for each in plugins.values() if isinstance(each, LoadError) for p in each.problems
    )
