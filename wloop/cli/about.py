"""Commands that tell how wloop is set up."""

from dataclasses import asdict

import typer

from wloop.api import Check
from wloop.cli import plugin_kit
from wloop.cli.output import AsJson, new_app, say, say_block, say_json, say_table

plugin_app = new_app(help="See the installed plugins, and write your own.")
plugin_app.command()(plugin_kit.new)
plugin_app.command()(plugin_kit.check)


def version(as_json: AsJson = False) -> None:
    """Print the version."""
    import importlib_metadata

    number = importlib_metadata.version("wloop")
    if as_json:
        say_json({"version": number})
    else:
        print(f"wloop {number}")


def doctor(as_json: AsJson = False) -> None:
    """Check the setup, and print a fix for each thing missing."""
    from wloop.services.declared import Declared
    from wloop.services.doctor import diagnose

    checks = list(diagnose(Declared(thorough=True)))
    states = list(map(state_of, checks))
    if as_json:
        say_json([{"state": s, **asdict(c)} for s, c in zip(states, checks, strict=True)])
    else:
        for check in checks:
            say_check(check)
    raise typer.Exit("missing" in states)


def state_of(check: Check) -> str:
    return "ok" if not check.fix else "missing" if check.required else "warning"


def say_check(check: Check) -> None:
    state, (first, _, rest) = state_of(check), check.detail.partition("\n")
    colour = {"ok": "green", "warning": "yellow", "missing": "red"}[state]
    say((f"{state:8}", colour), (f"{check.name}: ", "bold"), first)
    if rest:
        say_block(rest, " " * 10)
    if check.fix:
        say(" " * 8, ("fix: ", colour), check.fix)


@plugin_app.command("list")
def list_plugins(as_json: AsJson = False) -> None:
    """List the plugins and what each declares."""
    from wloop.services.declared import Declared

    declared = Declared()
    plugins = [*declared.registry.plugins.values(), *declared.registry.dropped]
    rows = [
        {
            "id": plugin.name,
            "state": "dropped" if plugin.problem else "loaded",
            "package": plugin.package,
            "version": plugin.version,
            "api_version": plugin.api_version,
            "problem": plugin.problem or None,
            **plugin.declares,
        }
        for plugin in plugins
    ]
    if as_json:
        say_json(rows)
    else:
        say_table(
            ["PLUGIN", "PACKAGE", "API", "STATE", "DECLARES"],
            [
                (
                    plugin.name,
                    f"{plugin.package} {plugin.version}",
                    "?" if plugin.api_version is None else plugin.api_version,
                    row["state"],
                    plugin.problem
                    or "; ".join(f"{kind}: {', '.join(v)}" for kind, v in plugin.declares.items()),
                )
                for plugin, row in zip(plugins, rows, strict=True)
            ],
        )
    if declared.missing_provider:
        say(f"Note: {declared.missing_provider}", err=True)
