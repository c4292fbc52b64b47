"""What `doctor`, `init` and `plugin check` have found, each with its fix."""

from dataclasses import asdict
from typing import Any

from wloop.api import Check
from wloop.cli.output import say, say_block

COLOURS = {
    "ok": "green",
    "warning": "yellow",
    "skipped": "yellow",
    "missing": "red",
    "failed": "red",
}


def state_of(check: Check) -> str:
    return "ok" if not check.fix else "missing" if check.required else "warning"


def check_json(check: Check) -> dict[str, Any]:
    return {"state": state_of(check), **asdict(check)}


def say_check(check: Check) -> None:
    say_finding(state_of(check), check.name, check.detail, check.fix)


def say_finding(state: str, name: str, detail: str, fix: str) -> None:
    first, _, rest = detail.partition("\n")
    say((f"{state:8}", COLOURS[state]), (f"{name}: ", "bold"), first)
    if rest:
        say_block(rest, " " * 10)
    if fix:
        say(" " * 8, ("fix: ", COLOURS[state]), fix)
