"""Claude Code, as `claude -p` with its events streamed as JSON."""

import json
import sys
import uuid
from collections.abc import Mapping, Sequence
from urllib.parse import urljoin

from wloop.agents import claude_login as login
from wloop.agents.claude_events import Events
from wloop.agents.pricing import Meter
from wloop.agents.programs import GO_ON, GONE, as_text, exited, resolve
from wloop.api import Agent, AgentJob, Check, Refused, UsageLimit

READING = ("Read", "Grep", "Glob")
EDITING = ("Edit", "Write")
# Git runs what its own files name. The brackets are for file systems that ignore case.
GIT_FILES = ("Edit(**/.[gG][iI][tT])", "Edit(**/.[gG][iI][tT]/**)")


def check(agent: Agent) -> Check:
    name = f"agent {agent.name}"
    argv = program(agent)
    if not argv:
        fix = "install it, as in: npm install -g @anthropic-ai/claude-code"
        return Check(name=name, detail="Claude Code is not installed", fix=fix)
    # On macOS the login is in the Keychain, and only a turn finds out whether it works.
    if not (login.has_key(agent) or login.login_file(agent).is_file() or sys.platform == "darwin"):
        return Check(name=name, detail="Claude Code is not logged in", fix=login.LOG_IN)
    if login.login_holds_more(agent):
        detail = "Claude Code gets no shell: its login file also holds your MCP servers' tokens"
        fix = "run `claude setup-token`, and put the result in CLAUDE_CODE_OAUTH_TOKEN"
        return Check(name=name, detail=detail, fix=fix, required=False)
    return Check(name=name, detail=argv[0])


def run(job: AgentJob) -> None:
    meter = Meter(job)
    events = _converse(job, meter, job.prompt)
    if events.login_refused and login.needs_login_file(job.agent):
        # Another Claude Code that renews the login replaces the file, and ours is the old one.
        job.say("error", "The login was refused; starting once more, in case it was just renewed.")
        events = _converse(job, meter, GO_ON if events.worked and not job.headless else job.prompt)
    if events.login_refused:
        raise Refused("not_logged_in", f"Claude Code's login was refused; {login.LOG_IN}")
    if events.at_limit:
        raise UsageLimit(f"{job.agent.name} is at its usage limit: {events.failure}", events.resets)
    if events.over_budget:
        meter.enforce()
        raise Refused("overspent", f"the agent was stopped at its budget of ${job.max_usd:.2f}")
    if events.failure:
        raise Refused("agent_failed", f"{job.agent.name} failed: {events.failure}")


def program(agent: Agent) -> list[str]:
    return resolve(agent, agent.command or ["claude"])


def tools(job: AgentJob) -> list[str]:
    """--restricted keeps the file tools inside the workspace. Only a sandbox can hold a shell."""
    if job.headless:
        return [*READING]
    held = job.confinement == "bubblewrap" and not login.login_holds_more(job.agent)
    return [*READING, *EDITING, *(["Bash"] if held or job.confinement == "off" else [])]


def options(job: AgentJob) -> list[str]:
    """What it may use. A conversation remembers none of this, so each run is told again."""
    servers = {"wloop": _endpoint(job.mcp_url)}
    offered = tools(job)
    allowed = ["mcp__wloop", *(tool for tool in offered if tool not in READING)]
    return [
        # Together these keep the checkout's hooks, CLAUDE.md, skills and servers from loading.
        *("--restricted", "--strict-mcp-config"),
        *("--mcp-config", json.dumps({"mcpServers": {} if job.headless else servers})),
        *("--permission-mode", "dontAsk", "--tools", ",".join(offered)),
        *("--allowedTools", ",".join(allowed), "--disallowedTools", ",".join(GIT_FILES)),
        *(("--model", job.agent.model) if job.agent.model else ()),
    ]


def settings(**hooks: Mapping[str, object]) -> list[str]:
    """Hooks by event. One key that it does not know would drop them all."""
    table = {on: [{"hooks": [hook]}] for on, hook in hooks.items()}
    return ["--settings", json.dumps({"hooks": table})]


def _endpoint(url: str) -> dict[str, object]:
    return {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${WLOOP_TURN_TOKEN}"}}


def _stop_hook(job: AgentJob) -> dict[str, object]:
    """It makes the call that `job.stop_hook` would, without starting a shell and a Python."""
    url = urljoin(job.mcp_url, "/hook/stop")
    return _endpoint(url) | {"allowedEnvVars": ["WLOOP_TURN_TOKEN"], "timeout": 10}


def _converse(job: AgentJob, meter: Meter, prompt: str) -> Events:
    if job.headless:
        return _execute(job, meter, prompt, ["--no-session-persistence"])
    hook, fresh = settings(Stop=_stop_hook(job)), job.session
    if earlier := job.memory.get("conversation"):
        events = _execute(job, meter, prompt, [*hook, "--resume", str(earlier)])
        if not events.gone:
            return events
        job.say("error", GONE)
        prompt, fresh = job.prompt, str(uuid.uuid4())
    return _execute(job, meter, prompt, [*hook, "--session-id", fresh])


def _execute(job: AgentJob, meter: Meter, prompt: str, more: Sequence[str]) -> Events:
    events = Events(job, meter, resumed="--resume" in more)
    # Its own budget goes by its own prices.
    left = [] if job.agent.price else ["--max-budget-usd", str(max(0.01, job.max_usd - meter.usd))]
    stream = ["-p", "--output-format", "stream-json", "--verbose"]
    ended = job.execute(
        [*program(job.agent), *stream, *options(job), *left, *more],
        stdin=as_text(prompt),
        on_line=events.read,
        env=login.environment(job.agent, job.confinement),
        logins=login.logins(job.agent),
    )
    events.gone = not events.worked and "No conversation found" in ended.stderr + events.failure
    if not (events.gone or events.failure or (events.finished and ended.code in events.codes)):
        raise exited(job, ended)
    return events
