"""Any agent that speaks the Agent Client Protocol on its stdin and stdout."""

from pathlib import Path

from wloop.agents import acp_known
from wloop.agents.programs import exited, home_with_logins, listed_logins, resolve
from wloop.api import AgentJob


def run(job: AgentJob) -> None:
    # The protocol's models take most of a second to import.
    from wloop.agents.acp_session import Session

    acp_known.check_workspace(job, (Path(word).name for word in job.agent.command))
    session = Session(job)
    try:
        ended = job.execute(
            resolve(job.agent, job.agent.command),
            stdin=session.peer.lines(),
            on_line=session.peer.read,
            env=acp_known.environment(reads_only=session.reads_only) | home_with_logins(job),
            logins=listed_logins(job.agent),
        )
    finally:
        session.close()
    if not session.peer.finished:
        raise exited(job, ended)
