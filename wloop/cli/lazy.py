"""Builds a command when it is asked for. typer would build all of them to run one."""

from collections.abc import Iterator, MutableMapping
from typing import Any

import typer
from typer.models import CommandInfo, TyperInfo

from wloop.cli.output import new_app


class LazyCommands(MutableMapping[str, Any]):
    """The commands and groups of an application, by name."""

    def __init__(self, app: typer.Typer) -> None:
        self._commands: dict[str, Any] = {
            info.name or typer.main.get_command_name(getattr(info.callback, "__name__", "")): info
            for info in app.registered_commands
        }
        self._commands |= {str(info.name): info for info in app.registered_groups}

    def __getitem__(self, name: str) -> Any:
        if isinstance(info := self._commands[name], CommandInfo | TyperInfo):
            alone = new_app()
            alone.registered_commands = [info] if isinstance(info, CommandInfo) else []
            alone.registered_groups = [info] if isinstance(info, TyperInfo) else []
            self[name] = typer.main.get_group(alone).commands[name]
        return self._commands[name]

    def __setitem__(self, name: str, command: Any) -> None:
        self._commands[name] = command

    def __delitem__(self, name: str) -> None:
        del self._commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._commands)

    def __len__(self) -> int:
        return len(self._commands)
