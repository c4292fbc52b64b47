"""Any program as an agent: the prompt on its stdin, and its stdout as the transcript."""

import os
import re
from pathlib import Path

from wloop.agents.programs import exited, home_with_logins, listed_logins, resolve
from wloop.api import Agent, AgentJob, Check

SCRIPT = re.compile(r"[^-]\S*\.(py|sh|[cm]?js|ts|rb)")


def check(agent: Agent) -> Check:
    name, table = f"agent {agent.name}", f"[agents.{agent.name}] in config.toml"
    if not agent.command:
        return Check(name=name, detail=f"{name} has no command", fix=f"set command under {table}")
    fix = f"correct command under {table}"
    argv = resolve(agent, agent.command)
    if not argv:
        detail = f"{agent.command[0]} is not a program that can be run"
        return Check(name=name, detail=detail, fix=f"install it, or {fix}")
    for script in filter(SCRIPT.fullmatch, argv[1:2]):
        # A relative one would be looked for in the workspace, among someone else's files.
        if not (script.startswith("/") and os.path.exists(script)):
            return Check(name=name, detail=f"{script} is not the full path of a file", fix=fix)
    for file in agent.logins:
        if not (file.is_file() and file.is_relative_to(Path.home()) and ".." not in file.parts):
            fix = f"log the agent in, or correct logins under {table}"
            return Check(name=name, detail=f"{file} is not a file in your home", fix=fix)
    return Check(name=name, detail=argv[0])


def run(job: AgentJob) -> None:
    argv = resolve(job.agent, job.agent.command)
    ended = job.execute(
        argv,
        stdin=job.prompt,
        on_line=lambda line: job.say("text", line),
        env=home_with_logins(job),
        logins=listed_logins(job.agent),
    )
    if ended.stderr:
        job.say("error", ended.stderr)
    if ended.code:
        raise exited(job, ended)
