"""Claude Code, as `claude -p` with its events streamed as JSON."""

import json
import os
import re
import sys
from pathlib import Path

from wloop.agents.claude_events import Events
from wloop.agents.command import exited, resolve
from wloop.api import Agent, AgentJob, Check, Refused

LOGINS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
INHERITED = (*LOGINS, "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL", "CLAUDE_CODE_MAX_RETRIES")
SETTINGS = {
    # Otherwise "@/a/path" in a pull request's text sends that file to the model.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}
MCP_TOKENS = re.compile(rb'"mcpOAuth"\s*:\s*\{\s*"')
LOG_IN = "run `claude auth login`, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"


def check(agent: Agent) -> Check:
    name = f"agent {agent.name}"
    argv = resolve(agent, agent.command or ["claude"])
    if not argv:
        fix = "install it, as in: npm install -g @anthropic-ai/claude-code"
        return Check(name=name, detail="Claude Code is not installed", fix=fix)
    # On macOS the login is in the Keychain, and only a turn finds out whether it works.
    if not (_has_key(agent) or _login_file(agent).is_file() or sys.platform == "darwin"):
        return Check(name=name, detail="Claude Code is not logged in", fix=LOG_IN)
    if _login_holds_more(agent):
        detail = "Claude Code gets no shell: its login file also holds your MCP servers' tokens"
        fix = "run `claude setup-token`, and put the result in CLAUDE_CODE_OAUTH_TOKEN"
        return Check(name=name, detail=detail, fix=fix, required=False)
    return Check(name=name, detail=argv[0])


def run(job: AgentJob) -> None:
    agent = job.agent
    env = SETTINGS | {name: os.environ[name] for name in INHERITED if name in os.environ}
    logins = {}
    if job.confinement != "bubblewrap":
        # With nothing to bind it in, the login is used where it is: a copy would go out of date.
        env["HOME"] = str(Path.home())
        env |= {"CLAUDE_CONFIG_DIR": str(home)} if (home := _other_home(agent)) else {}
    elif _needs_login_file(agent):
        logins[".claude/.credentials.json"] = _login_file(agent)
    events = Events(job)
    ended = job.execute(_argv(job), stdin=job.prompt, on_line=events.read, env=env, logins=logins)
    if events.login_refused:
        raise Refused("not_logged_in", f"Claude Code's login was refused; {LOG_IN}")
    if events.over_budget:
        raise Refused("overspent", f"the agent was stopped at ${job.max_usd:.2f} (turns.max_usd)")
    if events.failure:
        raise Refused("agent_failed", f"{agent.name} failed: {events.failure}")
    if ended.code or not events.finished:
        raise exited(job, ended)


def _argv(job: AgentJob) -> list[str]:
    # --restricted keeps the file tools inside the workspace. Only a sandbox can hold a shell.
    held = job.confinement == "bubblewrap" and not _login_holds_more(job.agent)
    changing = ["Bash", "Edit", "Write"] if held or job.confinement == "off" else []
    headers = {"Authorization": "Bearer ${WLOOP_TURN_TOKEN}"}
    servers = {"mcpServers": {"wloop": {"type": "http", "url": job.mcp_url, "headers": headers}}}
    return [
        *resolve(job.agent, job.agent.command or ["claude"]),
        *("-p", "--output-format", "stream-json", "--verbose", "--session-id", job.session),
        # Together these keep the checkout's hooks, CLAUDE.md, skills and servers from loading.
        *("--restricted", "--strict-mcp-config", "--mcp-config", json.dumps(servers)),
        *("--permission-mode", "dontAsk", "--max-budget-usd", str(job.max_usd)),
        *("--tools", ",".join(["Read", "Grep", "Glob", *changing])),
        *("--allowedTools", ",".join(["mcp__wloop", *changing])),
        *(("--model", job.agent.model) if job.agent.model else ()),
    ]


def _has_key(agent: Agent) -> bool:
    return any(map(os.environ.get, LOGINS)) or any(map(agent.env.get, LOGINS + CLOUDS))


def _needs_login_file(agent: Agent) -> bool:
    return not _has_key(agent) and _login_file(agent).is_file()


def _login_holds_more(agent: Agent) -> bool:
    """Whether a shell that read the login file would get tokens that can post as the person."""
    return _needs_login_file(agent) and bool(MCP_TOKENS.search(_login_file(agent).read_bytes()))


def _other_home(agent: Agent) -> Path | None:
    named = agent.home or os.environ.get("CLAUDE_CONFIG_DIR")
    return Path(named).absolute() if named else None


def _login_file(agent: Agent) -> Path:
    return (_other_home(agent) or Path.home() / ".claude") / ".credentials.json"
