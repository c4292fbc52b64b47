"""`wloop plugin`."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Annotated

import typer

from wloop.cli.output import AsJson, new_app, say, say_json, say_table
from wloop.cli.views.checks import say_finding

app = new_app(help="See the installed plugins, and write your own.")


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Also the id of its provider.")],
    as_json: AsJson = False,
) -> None:
    """Write a small working plugin, with tests, in ./wloop-plugin-NAME."""
    from wloop.services.declared import Declared
    from wloop.services.plugin_scaffold import new_plugin

    made = new_plugin(Declared(), name)
    if as_json:
        paths = {"directory": str(made.directory), "written": list(map(str, made.written))}
        say_json({"id": name, **paths, "next": made.commands})
        return
    say(f"Wrote {made.directory}. Next, install it beside wloop and try it:")
    for command in made.commands:
        say(f"  {command}")


@app.command()
def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A plugin, or one provider.")],
    as_json: AsJson = False,
) -> None:
    """Check a plugin's keys, facts, samples and publishing, away from your home and the network."""
    from wloop.services.conformance.checks import check_plugin

    # A plugin that is being written may well print.
    with redirect_stdout(sys.stderr):
        findings = check_plugin(name)
    counts = Counter(it.state for it in findings)
    if as_json:
        say_json(list(map(asdict, findings)))
    else:
        for it in findings:
            say_finding(it.state, f"{it.subject} {it.name}", it.detail, it.fix)
        say(f"{counts['ok']} passed, {counts['failed']} failed, {counts['skipped']} not run")
    raise typer.Exit(counts["failed"] > 0)


@app.command("list")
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
