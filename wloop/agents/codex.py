"""Codex, as `codex exec` with its events streamed as JSON."""

import json
import os
import uuid
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from wloop.agents.codex_events import Events
from wloop.agents.codex_login import LOG_IN, Account, Table, account
from wloop.agents.codex_rollout import Rollout
from wloop.agents.pricing import Meter
from wloop.agents.programs import GONE, exited, resolve
from wloop.api import Agent, AgentJob, Check, Refused, UsageLimit
from wloop.workspaces.programs import needs

FEATURES_OFF = (
    # These would act as the person on other services, or run what a file names.
    *("apps", "plugins", "hooks", "browser_use", "computer_use", "shell_snapshot"),
    # These spend outside the conversation that wloop counts.
    *("multi_agent", "multi_agent_v2", "goals", "memories", "image_generation"),
    *("unbounded_connection_retries", "api_key_model_discovery", "skill_mcp_dependency_install"),
)
SETTINGS: Table = {
    "approval_policy": "never",
    "web_search": "disabled",
    # A login shell would set a PATH without the turn's own programs.
    "allow_login_shell": False,
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "agents": {"enabled": False},
    "project_doc_max_bytes": 0,
    "skills": {"include_instructions": False},
}


def check(agent: Agent) -> Check:
    name = f"agent {agent.name}"
    argv = program(agent)
    if not argv:
        fix = "install it, as in: npm install -g @openai/codex"
        return Check(name=name, detail="Codex is not installed", fix=fix)
    try:
        missing = account(agent).missing
    except Refused as error:
        return Check(name=name, detail=str(error), fix="correct that file")
    return Check(name=name, detail="Codex is not logged in" if missing else argv[0], fix=missing)


def run(job: AgentJob) -> None:
    theirs, meter = account(job.agent), Meter(job)
    earlier = _uuid(job.memory.get("conversation"))
    events = _execute(job, theirs, meter, earlier)
    if events.gone:
        job.say("error", GONE)
        events = _execute(job, theirs, meter, "")
    if events.login_refused:
        fix = "check its provider's key" if "model_providers" in theirs.settings else LOG_IN
        raise Refused("not_logged_in", f"Codex's login was refused; {fix}")
    if events.at_limit:
        raise UsageLimit(f"{job.agent.name} is at its usage limit: {events.failure}", events.resets)
    if events.failure:
        raise Refused("agent_failed", f"{job.agent.name} failed: {events.failure}")


def program(agent: Agent) -> list[str]:
    return resolve(agent, agent.command or ["codex"])


def rollout_of(job: AgentJob, theirs: Account, conversation: str) -> Rollout:
    if job.confinement == "bubblewrap":
        return Rollout(job.home, Path(".codex/sessions"), conversation)
    return Rollout(theirs.home, Path("sessions"), conversation)


def environment(job: AgentJob, theirs: Account) -> dict[str, str]:
    """With nothing to bind it in, the login is used where it is: a copy would go out of date."""
    if job.confinement == "bubblewrap":
        return dict(theirs.secrets)
    theirs.home.mkdir(parents=True, exist_ok=True)
    return theirs.secrets | {"CODEX_HOME": str(theirs.home)}


def settings(job: AgentJob, theirs: Account) -> Table:
    """All that it is configured with. A conversation remembers none of this."""
    off = FEATURES_OFF + (("shell_tool", "view_image") if job.headless else ())
    server = {
        "url": job.mcp_url,
        "bearer_token_env_var": "WLOOP_TURN_TOKEN",
        "required": True,
        "default_tools_approval_mode": "approve",
        "tool_timeout_sec": 300,
    }
    hidden = sorted({*theirs.secrets, "OPENAI_API_KEY"})
    return {
        **theirs.settings,
        **SETTINGS,
        "features": dict.fromkeys(off, False),
        "mcp_servers": {} if job.headless else {"wloop": server},
        "projects": {str(job.workspace): {"trust_level": "untrusted"}},
        "shell_environment_policy": {"ignore_default_excludes": True, "exclude": hidden},
        **_permissions(job),
    }


def overrides(table: Table) -> list[str]:
    return [word for key, value in table.items() for word in ("-c", f"{key}={_toml(value)}")]


def _permissions(job: AgentJob) -> Table:
    if job.headless:
        return {"sandbox_mode": "read-only"}
    if job.confinement != "agent":
        # Its own sandbox forbids commits, and does not always start inside bubblewrap.
        return {"sandbox_mode": "danger-full-access"}
    path = job.agent.env.get("PATH") or os.environ.get("PATH", os.defpath)
    read = (
        needs(program(job.agent)[0], path)
        | needs("git", path)
        | ({job.objects} if job.objects else set())
    )
    files = dict.fromkeys([":minimal", *map(str, sorted(read))], "read")
    files |= {":workspace_roots": "write", str(job.home): "write"}
    return {"default_permissions": "wloop", "permissions": {"wloop": {"filesystem": files}}}


def _execute(job: AgentJob, theirs: Account, meter: Meter, earlier: str) -> Events:
    flags = ["--json", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"]
    resume: Sequence[str] = ("resume", earlier) if earlier else ()
    with closing(rollout_of(job, theirs, earlier)) as rollout:
        events = Events(job, meter, rollout, str(theirs.settings.get("model", "")))
        try:
            ended = job.execute(
                [
                    *program(job.agent),
                    "exec",
                    *flags,
                    *overrides(settings(job, theirs)),
                    *resume,
                    "-",
                ],
                stdin=job.prompt,
                on_line=events.read,
                env=environment(job, theirs),
                logins=theirs.logins,
            )
        finally:
            events.count()
    events.gone = bool(earlier) and not events.started and "no rollout found" in ended.stderr
    if not (events.gone or events.failure) and (ended.code or not events.finished):
        raise exited(job, ended)
    return events


def _uuid(value: object) -> str:
    """It takes any other id for a name, and silently starts a new conversation."""
    with suppress(ValueError):
        return str(uuid.UUID(str(value)))
    return ""


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
