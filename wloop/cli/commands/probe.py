"""`wloop probe`."""

from functools import partial
from typing import Annotated

import typer

from wloop.cli.output import AsJson, dollars, open_engine, say, say_json, tell
from wloop.services.outlines import AGENT_HELP

CHECKS = {
    "answered": "logs in and answers",
    "shell": "runs a command in its shell",
    "recorded": "records with wloop's tools",
}
OF_THE_TURN = (
    "agent",
    "confinement",
    "summary",
    "usd",
    "estimated",
    "input_tokens",
    "output_tokens",
)


def probe(
    agent: Annotated[str, typer.Option(metavar="NAME", help=AGENT_HELP)] = "",
    as_json: AsJson = False,
) -> None:
    """Run one small, real turn, to test that an agent works."""
    from wloop.cli.running import run
    from wloop.services import probing

    with open_engine() as engine:
        done = probing.probe(engine, agent, partial(run, engine, as_json=True, no_brief=True), tell)
    turn = done.turn
    if as_json:
        state = "passed" if done.passed else "failed"
        shown = {key: getattr(turn, key) for key in OF_THE_TURN}
        say_json({"id": turn.id, "state": state, "checks": done.checks} | shown)
    else:
        for name, held in done.checks.items():
            say(("ok  ", "green") if held else ("FAIL", "red"), f"  {done.agent} {CHECKS[name]}")
        say(f"Cost: {dollars(turn.usd, turn.estimated)}")
    done.expect_passed()
