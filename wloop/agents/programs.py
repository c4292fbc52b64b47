"""What every driver needs to start an agent's program, and to say how that ended."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wloop.api import Agent, AgentJob, Exit, Refused

NOT_FOUND = "No such file|not found|Cannot find|No module named|ENOENT"
AT_LIMIT = re.compile(
    r"usage.limit|rate.limit|hit your .*limit|quota|credit balance|out of credits|no credits"
    r"|too many requests|resource.exhausted",
    re.IGNORECASE,
)
GONE = "The earlier conversation is gone, so this turn starts a new one."
GO_ON = "You were interrupted. Go on from where you were."


def event_in(job: AgentJob, line: str) -> dict[str, Any] | None:
    """A line of a stream of JSON events. One that is no event goes to the transcript."""
    with suppress(ValueError):
        if isinstance(event := json.loads(line), dict) and "type" in event:
            return event
    job.say("text", line)
    return None


def resolve(agent: Agent, command: Sequence[str]) -> list[str]:
    """The command with its program's full path, or nothing if there is no such program."""
    words = [os.path.expanduser(word) for word in command]
    found = shutil.which(words[0], path=agent.env.get("PATH"))
    return [os.path.abspath(found), *words[1:]] if found else []


def listed_logins(agent: Agent) -> dict[str, Path]:
    """Each goes to the same place in the private home as it has in the person's."""
    return {os.path.relpath(file, Path.home()): file for file in agent.logins}


def home_with_logins(job: AgentJob) -> dict[str, str]:
    """With nothing to bind it in, a login is used where it is: a copy would go out of date."""
    unbound = job.agent.logins and job.confinement != "bubblewrap"
    return {"HOME": str(Path.home())} if unbound else {}


def as_text(prompt: str) -> str:
    """Agents take a prompt that starts with a slash for one of their commands."""
    return f"Your task:\n\n{prompt}" if prompt.lstrip().startswith(("/", "!")) else prompt


def exited(job: AgentJob, ended: Exit) -> Refused:
    lines = ended.stderr.splitlines()
    errors = [line for line in lines if re.match(r"\w*Error\b", line)]
    last = "".join(f": {line[:300]}" for line in (errors or lines)[-1:])
    if job.confinement == "bubblewrap" and re.search(NOT_FOUND, ended.stderr):
        last += "; if the sandbox hides a file that it needs, list that in sandbox.read"
    return Refused("agent_failed", f"{job.agent.name} exited with status {ended.code}{last}")
