"""`wloop init`."""

import sys
from typing import Annotated, Any

import typer

from wloop.cli.output import AsJson, confirm, interactive, say, say_json
from wloop.cli.views.checks import check_json, say_check

Service = Annotated[
    bool | None,
    typer.Option("--service/--no-service", help="Write a systemd user unit or a launchd plist."),
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing. Alone, it writes no service.")]
OFFER = "Write a service file, so that the daemon can run whenever you are logged in?"


def init(yes: Yes = False, service: Service = None, as_json: AsJson = False) -> None:
    """Find your login and your agent, write config.toml, and offer a service."""
    from wloop.services import beginning
    from wloop.services.declared import Declared
    from wloop.services.service_files import service_file

    declared = Declared()
    home = declared.home
    agent, check = beginning.find_agent(declared)
    checks = [check, *beginning.find_logins(declared)]
    config = _file(home.config, beginning.write_config(home.config, agent))
    if not as_json:
        for each in checks:
            say_check(each)
        say(f"{'Wrote' if config['state'] == 'written' else 'Kept'} {home.config}")
    if service is None:
        service = not (yes or as_json) and interactive() and confirm(OFFER)
    start, written, warnings = "wloop serve", None, []
    if service:
        file = service_file(home, sys.platform)
        written = _file(file.path, beginning.write_service(file))
        if written["state"] == "written":
            start, warnings = file.enable, list(beginning.lost_in(file, agent, checks))
        else:
            warnings = [f"{file.path} is yours or another home's; remove it to get a new one"]
    steps = (
        {"wloop doctor": "Mend what is missing, then check"} if any(c.fix for c in checks) else {}
    )
    steps |= {"wloop sync && wloop status": "See what needs you", start: "Start the daemon"}
    steps |= {"wloop plan": "See which workflows wait for your yes"}
    if as_json:
        found = list(map(check_json, checks))
        result = {"agent": agent, "checks": found, "config": config, "service": written}
        say_json(result | {"warnings": warnings, "next": list(steps)})
    else:
        _conclude(written, warnings, steps)


def _file(path: object, written: bool) -> dict[str, Any]:
    return {"id": str(path), "state": "written" if written else "kept"}


def _conclude(service: dict[str, Any] | None, warnings: list[str], steps: dict[str, str]) -> None:
    if service and service["state"] == "written":
        say(f"Wrote {service['id']}")
    for warning in warnings:
        say(("Warning: ", "yellow"), warning)
    say()
    for command, why in steps.items():
        say(f"{why}: ", (command, "bold"))
