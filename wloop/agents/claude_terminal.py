"""Claude Code for a person: the same conversation, tools and confinement, on a terminal."""

import json
from contextlib import suppress
from typing import Any

from wloop.agents import claude, terminal
from wloop.agents import claude_login as login
from wloop.agents.claude_terminal_log import Logs
from wloop.agents.untrusted import open_inside, write_inside
from wloop.api import AgentJob

SETTINGS = {
    # It would move the conversation to a daemon, which wloop ends with the turn.
    "CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
}
STATE = ".claude.json"
MAX_STATE = 16 * 1024 * 1024


def attend(job: AgentJob) -> None:
    env = login.environment(job.agent, job.confinement) | SETTINGS
    conversation, logs = str(job.memory.get("conversation")), Logs(job, env | dict(job.agent.env))
    if not logs.found:
        raise terminal.gone()
    # With no sandbox it runs in the person's own home, whose dialogs are theirs to answer.
    if job.confinement == "bubblewrap":
        _settle_dialogs(job, env | dict(job.agent.env))
    hooks = {on: {"type": "command", "command": run} for on, run in terminal.hooks(job).items()}
    flags = [*claude.options(job), *claude.settings(**hooks)]
    argv = [*claude.program(job.agent), *flags, "--resume", conversation]
    # If wloop dies meanwhile, the next turn must not count on from the old total.
    job.remember(conversation_usd=None)
    try:
        code = job.attend(argv, env=env, logins=login.logins(job.agent))
    finally:
        logs.account()
    terminal.expect_left(job, code)


def _settle_dialogs(job: AgentJob, env: dict[str, str]) -> None:
    """Trusting the folder loads nothing from it: --restricted sees to that."""
    state: dict[str, Any] = {}
    unreadable = (OSError, ValueError, TypeError, RecursionError)
    with suppress(*unreadable), open_inside(job.home, STATE) as file:
        state = {**json.loads(file.read(MAX_STATE))}
    projects = state.get("projects")
    project = projects.get(str(job.workspace)) if isinstance(projects, dict) else None
    project = project if isinstance(project, dict) else {}
    state["hasCompletedOnboarding"] = True
    state["projects"] = {str(job.workspace): project | {"hasTrustDialogAccepted": True}}
    if key := env.get("ANTHROPIC_API_KEY", "").strip():
        state["customApiKeyResponses"] = {"approved": [key[-20:]], "rejected": []}
    write_inside(job.home, STATE, json.dumps(state))
