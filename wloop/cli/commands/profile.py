"""`wloop profile`: checking and inspecting what a person has written."""

from typing import Annotated

import typer

from wloop.cli.commands import profile_try
from wloop.cli.commands.profile_check import check
from wloop.cli.commands.profile_show import show
from wloop.cli.output import AsJson, new_app, say_json, say_table

app = new_app(help="Check, inspect and try your intents.")
app.command()(check)
app.command()(show)
app.command("try", cls=profile_try.Command)(profile_try.try_intent)


@app.command()
def schema(
    ctx: typer.Context,
    file: Annotated[str, typer.Argument(help="Its kind, such as `loop`; as the flag.")] = "",
    config: Annotated[bool, typer.Option("--config", help="Of config.toml.")] = False,
    workflow: Annotated[bool, typer.Option("--workflow", help="Of workflow.toml.")] = False,
    loop: Annotated[bool, typer.Option("--loop", help="Of loop.toml.")] = False,
    automation: Annotated[bool, typer.Option("--automation", help="Of an automation.")] = False,
    persona: Annotated[bool, typer.Option("--persona", help="Of a persona.")] = False,
    actions: Annotated[bool, typer.Option("--actions", help="Of actions.toml.")] = False,
    gates: Annotated[bool, typer.Option("--gates", help="Of gates.toml.")] = False,
    records: Annotated[bool, typer.Option("--records", help="Of records.toml.")] = False,
    defaults: Annotated[bool, typer.Option("--defaults", help="Of defaults.toml.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="A schema is always JSON.")] = False,
) -> None:
    """Print the JSON Schema of intent.toml, or of another file, for an editor."""
    from wloop.lang.validation import not_one_of
    from wloop.profile.schema import KINDS, json_schema
    from wloop.services.declared import Declared

    if file and file not in KINDS:
        ctx.fail(not_one_of(file, list(KINDS)))
    kinds = [kind for kind in KINDS if ctx.params.get(kind) or kind == file] or ["intent"]
    if len(kinds) > 1:
        ctx.fail(f"give only one of {' and '.join(f'--{kind}' for kind in kinds)}")
    say_json(json_schema(kinds[0], Declared().registry))


@app.command()
def where(as_json: AsJson = False) -> None:
    """Print where your profile, config.toml, the state and the bundled profiles are."""
    from wloop.services.declared import Declared

    declared = Declared()
    home = declared.home
    paths = {"profile": str(home.profile), "config": str(home.config), "state": str(home.state)}
    bundled = [str(layer.path) for layer in declared.profile.layers if not layer.yours]
    if as_json:
        say_json({**paths, "bundled": bundled})
    else:
        say_table(["WHAT", "WHERE"], [*paths.items(), *(("bundled", path) for path in bundled)])
