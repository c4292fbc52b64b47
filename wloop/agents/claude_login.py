"""How Claude Code is logged in, and the environment and files that carry that into a turn."""

import os
import re
from pathlib import Path

from wloop.agents.programs import listed_logins
from wloop.api import Agent
from wloop.api.agents import Confinement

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


def environment(agent: Agent, confinement: Confinement) -> dict[str, str]:
    env = SETTINGS | {name: os.environ[name] for name in INHERITED if name in os.environ}
    if _is_its_own_account(agent):
        env = {name: value for name, value in env.items() if name not in LOGINS}
    if confinement != "bubblewrap":
        # With nothing to bind it in, the login is used where it is: a copy would go out of date.
        env["HOME"] = str(Path.home())
        env |= {"CLAUDE_CONFIG_DIR": str(home)} if (home := _other_home(agent)) else {}
    return env


def logins(agent: Agent) -> dict[str, Path]:
    """The files that bubblewrap binds into the private home."""
    ours = {".claude/.credentials.json": login_file(agent)} if needs_login_file(agent) else {}
    return listed_logins(agent) | ours


def has_key(agent: Agent) -> bool:
    inherited = any(map(os.environ.get, LOGINS)) and not _is_its_own_account(agent)
    return inherited or any(map(agent.env.get, LOGINS + CLOUDS))


def needs_login_file(agent: Agent) -> bool:
    return not has_key(agent) and login_file(agent).is_file()


def login_holds_more(agent: Agent) -> bool:
    """Whether a shell that read the login file would get tokens that can post as the person."""
    return needs_login_file(agent) and bool(MCP_TOKENS.search(login_file(agent).read_bytes()))


def login_file(agent: Agent) -> Path:
    return (_other_home(agent) or Path.home() / ".claude") / ".credentials.json"


def _is_its_own_account(agent: Agent) -> bool:
    """A key in the person's environment would outrank the one in its table."""
    return any(map(agent.env.get, LOGINS))


def _other_home(agent: Agent) -> Path | None:
    named = agent.home or os.environ.get("CLAUDE_CONFIG_DIR")
    return Path(named).absolute() if named else None
