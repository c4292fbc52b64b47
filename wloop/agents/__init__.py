"""The drivers that come with wloop, registered as any plugin's are."""

from wloop.agents import acp, claude, claude_terminal, codex, codex_terminal, command
from wloop.api import Driver
from wloop.hookspecs import hookimpl


@hookimpl
def wloop_api_version() -> int:
    return 1


@hookimpl
def wloop_drivers() -> list[Driver]:
    return [
        Driver(name="claude", check=claude.check, run=claude.run, attend=claude_terminal.attend),
        Driver(name="codex", check=codex.check, run=codex.run, attend=codex_terminal.attend),
        Driver(name="acp", check=command.check, run=acp.run),
        Driver(name="command", check=command.check, run=command.run),
    ]
