"""The drivers that come with wloop, registered as any plugin's are."""

from wloop.agents import claude, command
from wloop.api import Driver
from wloop.hookspecs import hookimpl


@hookimpl
def wloop_drivers() -> list[Driver]:
    return [
        Driver(name="claude", check=claude.check, run=claude.run),
        Driver(name="command", check=command.check, run=command.run),
    ]
