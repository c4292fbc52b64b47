"""Codex for a person: the same conversation, tools and confinement, on a terminal."""

import os
from contextlib import closing

from wloop.agents import codex, terminal
from wloop.agents.codex_events import Events
from wloop.agents.codex_login import account
from wloop.agents.pricing import Meter
from wloop.agents.untrusted import clear_inside
from wloop.api import AgentJob, Refused

# What `codex exec` is told to ignore. Its terminal has no such flags.
IGNORED = (".codex/config.toml", ".codex/hooks.json", ".codex/rules")


def attend(job: AgentJob) -> None:
    if job.confinement == "agent":
        message = "without bubblewrap, Codex's terminal would load your own servers and rules"
        raise Refused("no_terminal", f'{message}; sandbox.mode = "off" allows that')
    theirs, conversation = account(job.agent), str(job.memory.get("conversation", ""))
    table, flags = codex.settings(job, theirs), ["--no-daemon"]
    if job.confinement == "bubblewrap":
        for name in IGNORED:
            clear_inside(job.home, name)
        # An untrusted folder gets a dialog. Trust loads .codex, so it is given where none is.
        if not os.path.lexists(job.workspace / ".codex"):
            table["projects"] = {str(job.workspace): {"trust_level": "trusted"}}
        # So neither the checkout nor the home has a hook that would run beside these.
        table["features"]["hooks"] = True
        table["hooks"] = {
            event: [{"hooks": [{"type": "command", "command": command}]}]
            for event, command in terminal.hooks(job).items()
        }
        flags.append("--dangerously-bypass-hook-trust")
    argv = [*codex.program(job.agent), "resume", *flags, *codex.overrides(table), conversation]
    with closing(codex.rollout_of(job, theirs, conversation)) as rollout:
        events = Events(job, Meter(job), rollout, str(theirs.settings.get("model", "")))
        if not rollout.found:
            raise terminal.gone()
        try:
            code = job.attend(argv, env=codex.environment(job, theirs), logins=theirs.logins)
        finally:
            events.count()
    terminal.expect_left(job, code)
