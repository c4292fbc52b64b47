"""Commands for people who write a plugin."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import asdict
from typing import Annotated

import typer

from wloop.cli.output import AsJson, say, say_block, say_json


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
            colour = {"ok": "green", "skipped": "yellow", "failed": "red"}[it.state]
            first, _, rest = it.detail.partition("\n")
            say((f"{it.state:8}", colour), (f"{it.subject} {it.name}: ", "bold"), first)
            if rest:
                say_block(rest, " " * 10)
            if it.fix:
                say(" " * 8, ("fix: ", colour), it.fix)
        say(f"{counts['ok']} passed, {counts['failed']} failed, {counts['skipped']} not run")
    raise typer.Exit(counts["failed"] > 0)
