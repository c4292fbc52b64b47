"""`wloop intent`: starting an intent of one's own."""

from typing import TYPE_CHECKING, Annotated

import typer

from wloop.cli.output import AsJson, new_app, say, say_json, tell

if TYPE_CHECKING:
    from wloop.services.scaffolds import Written

app = new_app(help="Start an intent of your own, or copy a bundled one to edit.")


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Also the name of its command.")],
    as_json: AsJson = False,
) -> None:
    """Write a small intent that loads, and the schema for your editor."""
    from wloop.services.declared import Declared
    from wloop.services.scaffolds import new_intent

    _report(name, new_intent(Declared(), name), as_json)


@app.command()
def eject(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A bundled intent.")],
    as_json: AsJson = False,
) -> None:
    """Copy a bundled intent's files to your profile. Files that you already have are kept."""
    from wloop.services.declared import Declared
    from wloop.services.scaffolds import eject_intent

    _report(name, eject_intent(Declared(), name), as_json)
    if not as_json:
        tell("Delete a file to go back to the bundled one, which upgrades keep up to date.")


def _report(name: str, result: "Written", as_json: bool) -> None:
    if as_json:
        say_json({"id": name, **{key: list(map(str, v)) for key, v in vars(result).items()}})
        return
    for path in result.written:
        say(f"Wrote {path}")
    for path in result.kept:
        say(f"Kept {path}")
    tell("After each edit, run: wloop profile check")
