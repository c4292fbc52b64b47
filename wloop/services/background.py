"""Runs wloop's own commands in other processes."""

import subprocess
from typing import TYPE_CHECKING

from wloop.api import Refused
from wloop.services import daemon
from wloop.services.own.callers import PROGRAM
from wloop.turns.intake import Intake

if TYPE_CHECKING:
    from wloop.services.engine import Engine


def run_intakes(engine: "Engine", intake: Intake | None = None) -> None:
    """Run it, or else the whole queue one after the other, in a process that outlives this one.

    A daemon finds the rows by itself, and counts them against `turns.parallel`.
    """
    if not daemon.alive(engine.store):
        detach("intake", "run", *([str(intake.id)] if intake else []))


def detach(*arguments: str) -> None:
    """Start a wloop command that outlives this process."""
    subprocess.Popen(
        [*PROGRAM, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def command_says(*arguments: str) -> str:
    """Run a wloop command to its end. Of a plugin's, the command line is all that is promised."""
    done = subprocess.run(
        [*PROGRAM, *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    if done.returncode:
        raise Refused("refused", done.stderr.strip().removeprefix("wloop: "))
    return " ".join(done.stdout.splitlines())
