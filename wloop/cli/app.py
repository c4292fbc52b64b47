"""The top-level command: wloop's own commands, then intents, then the plugins' commands."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from wloop.api import Refused
from wloop.cli import hook
from wloop.cli.commands import (
    about,
    access,
    automation,
    brief,
    event,
    init,
    install,
    instructions,
    intake,
    intent,
    items,
    land,
    log,
    loop,
    machine,
    outbox,
    pause,
    plan,
    plugin,
    probe,
    profile,
    serve,
    stats,
    status,
    store,
    tracking,
    tui,
    turn,
    watch,
    why,
    worker,
    workflow,
)
from wloop.cli.intents import intent_command, is_command
from wloop.cli.lazy import LazyCommands
from wloop.cli.output import new_app
from wloop.cli.plugin_commands import plugin_command
from wloop.lang.problems import LoadError
from wloop.lang.text import one_line
from wloop.profile.names import COMMANDS

if TYPE_CHECKING:
    from wloop.services.declared import Declared


class Root(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = LazyCommands(app)

    @cached_property
    def _declared(self) -> "Declared":
        from wloop.services.declared import Declared

        return Declared()

    def list_commands(self, ctx: Any) -> list[str]:
        declared = self._declared
        intents = [name for name, each in declared.profile.intents.items() if is_command(each)]
        return list(dict.fromkeys([*intents, *declared.registry.commands, *self.commands]))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        own = super().get_command(ctx, cmd_name)
        # A command whose name is not reserved yields to an intent of the person's.
        if own and cmd_name in COMMANDS:
            return own
        declared = self._declared
        if cmd_name not in COMMANDS:
            found = declared.profile.intents.get(cmd_name)
            if found and is_command(found):
                return intent_command(declared, found)
            if cmd_name in declared.profile.disabled:
                return None
        if own:
            return own
        command = declared.registry.commands.get(cmd_name)
        return plugin_command(command) if command else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        # Alone it opens the cockpit. Anything more is for the plugin that has sessions.
        more = args[0] == "open" and set(args[1:]) - {"--json"}
        if more and (command := self._declared.registry.commands.get("open")):
            return "open", plugin_command(command), args[1:]
        if not ctx.resilient_parsing and self.get_command(ctx, args[0]) is None:
            self._explain_absence(ctx, args[0])
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from wloop.cli.help.overview import overview

        formatter.write(overview())

    def _explain_absence(self, ctx: Any, name: str) -> None:
        from wloop.lang.suggest import did_you_mean

        profile = self._declared.profile
        if name in profile.disabled:
            raise LoadError(profile.problems[name])
        hint = did_you_mean(name, self.list_commands(ctx))
        if name in ("approve", "discard", "edit", "retry"):
            hint = f"; did you mean outbox {name}?"
        if found := profile.intents.get(name):
            hint = f": it {'is a builder' if found.is_builder else 'has user_facing = false'}"
        elif note := self._declared.missing_provider:
            raise Refused("no_provider", f"there is no command {name}: {note}")
        ctx.fail(one_line(f"there is no command {name}{hint}"))


def _version(asked: bool) -> None:
    if asked:
        about.version()
        raise typer.Exit


app = new_app()
root = new_app(cls=Root, add_completion=True)


@root.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Coding agents propose, you approve, and it is published once."""


app.add_typer(outbox.app, name="outbox")
app.add_typer(turn.app, name="turn")
app.add_typer(plan.app, name="plan")
app.add_typer(loop.app, name="loop")
app.add_typer(workflow.app, name="workflow")
app.add_typer(automation.app, name="automation")
app.add_typer(machine.app, name="machine")
app.add_typer(watch.app, name="watch")
app.add_typer(event.app, name="event")
app.add_typer(plugin.app, name="plugin")
app.add_typer(profile.app, name="profile")
app.add_typer(intent.app, name="intent")
app.add_typer(brief.app, name="brief")
app.command()(land.land)
app.command()(intake.intake)
app.command()(pause.pause)
app.command()(pause.resume)
app.command()(install.install)
app.command()(install.uninstall)
app.command(cls=instructions.Command)(instructions.instructions)
app.command("hook", context_settings={"allow_extra_args": True})(hook.listed)
app.command()(init.init)
app.command()(serve.serve)
app.add_typer(worker.app, name="worker")
app.command("open")(access.open_cockpit)
app.add_typer(access.app, name="token")
app.add_typer(store.app, name="store")
app.command()(tui.tui)
app.command()(status.status)
app.command()(status.sync)
app.command()(tracking.track)
app.command()(tracking.untrack)
app.command()(tracking.mute)
app.command()(tracking.unmute)
app.command("take-over")(tracking.take_over)
app.command()(items.items)
app.command()(stats.stats)
app.command()(log.log)
app.command()(why.why)
app.command()(about.doctor)
app.command()(probe.probe)
app.command()(about.version)
