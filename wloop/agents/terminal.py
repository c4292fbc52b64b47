"""Opens a conversation with the `terminal` command of an agent's table."""

from pathlib import Path

from wloop.agents import acp_known
from wloop.agents.programs import home_with_logins, listed_logins, resolve
from wloop.api import AgentJob, Refused

SESSION = "{session}"
CTRL_C = 130
HOOKS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}


def attend(job: AgentJob) -> None:
    agent, conversation = job.agent, job.memory.get("conversation")
    if not conversation and any(SESSION in word for word in agent.terminal):
        message = f"{agent.name} has told wloop no conversation id for {SESSION} to stand for"
        raise Refused("no_conversation", message)
    if str(conversation).startswith("-"):
        raise Refused("no_conversation", f"{agent.name}'s conversation id would pass for a flag")
    argv = resolve(agent, agent.terminal)
    if not argv:
        fix = f"correct terminal under [agents.{agent.name}] in config.toml"
        raise Refused("no_agent", f"{agent.terminal[0]} is not a program that can be run; {fix}")
    acp_known.check_workspace(job, (Path(word).name for word in agent.terminal))
    code = job.attend(
        [argv[0], *(word.replace(SESSION, str(conversation)) for word in argv[1:])],
        env=acp_known.environment(reads_only=False) | home_with_logins(job),
        logins=listed_logins(agent),
    )
    expect_left(job, code)


def expect_left(job: AgentJob, code: int) -> None:
    if code not in (0, CTRL_C):
        raise Refused("agent_failed", f"{job.agent.name} exited with status {code}")


def gone() -> Refused:
    return Refused("no_conversation", "its agent has no conversation on disk; start a new turn")


def hooks(job: AgentJob) -> dict[str, str]:
    """Shell commands by event, as Claude Code and Codex name them."""
    return {event: job.stop_hook.removesuffix("stop") + word for event, word in HOOKS.items()}
