"""`wloop version` and `wloop doctor`."""

import typer

from wloop.cli.output import AsJson, say_json
from wloop.cli.views.checks import check_json, say_check, state_of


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
    if as_json:
        say_json(list(map(check_json, checks)))
    else:
        for check in checks:
            say_check(check)
    raise typer.Exit("missing" in map(state_of, checks))
