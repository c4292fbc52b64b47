"""What Codex takes from the person's own setup: a login, a model and a provider, and no more."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wloop.agents.programs import listed_logins
from wloop.api import Agent, Refused

Table = dict[str, Any]
CARRIED = (
    *("model", "model_provider", "model_reasoning_effort", "model_reasoning_summary"),
    *("model_verbosity", "model_context_window", "model_auto_compact_token_limit"),
    *("service_tier", "openai_base_url", "chatgpt_base_url"),
)
KEYS = ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
LOG_IN = "run `codex login`, or set CODEX_API_KEY"


@dataclass(frozen=True)
class Account:
    home: Path
    """The person's Codex directory."""
    settings: Table
    secrets: dict[str, str] = field(repr=False)
    """Its environment, none of which its shell should see."""
    logins: dict[str, Path]
    """The files that bubblewrap binds into the private home."""
    missing: str
    """How to log in, if it is not."""


def account(agent: Agent) -> Account:
    home = Path(agent.home or os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    theirs = _read(home / "config.toml")
    theirs |= _table(_table(theirs, "profiles"), theirs.get("profile"))
    settings = {key: theirs[key] for key in CARRIED if key in theirs}
    settings |= {"model": agent.model} if agent.model else {}
    given = {**os.environ, **agent.env}
    if url := given.get("OPENAI_BASE_URL"):
        settings.setdefault("openai_base_url", url)
    name = settings.get("model_provider", "openai")
    provider = _table(_table(theirs, "model_providers"), name)
    secrets: dict[str, str] = {}
    logins, missing = listed_logins(agent), ""
    if provider:
        provider, secrets = _with_secrets_apart(provider, given)
        settings["model_providers"] = {name: provider}
    if key := provider.get("env_key"):
        missing = "" if secrets.get(str(key)) else f"set {key}, as {home / 'config.toml'} asks"
    elif name == "openai" or provider.get("requires_openai_auth"):
        store = theirs.get("cli_auth_credentials_store")
        settings |= {"cli_auth_credentials_store": store} if store else {}
        keys = _keys(agent, has_login=(home / "auth.json").is_file())
        secrets |= keys
        if not keys and (home / "auth.json").is_file():
            logins[".codex/auth.json"] = home / "auth.json"
        elif not keys and store not in ("keyring", "auto"):
            missing = LOG_IN
    return Account(home, settings, secrets, logins, missing)


def _keys(agent: Agent, *, has_login: bool) -> dict[str, str]:
    for env, overrides_login in ((agent.env, True), (os.environ, False)):
        if keys := {name: env[name] for name in KEYS if env.get(name)}:
            return keys
        # One that is exported for other programs must not turn a subscription into a bill.
        if env.get("OPENAI_API_KEY") and (overrides_login or not has_login):
            return {"CODEX_API_KEY": env["OPENAI_API_KEY"]}
    return {}


def _with_secrets_apart(provider: Table, given: dict[str, str]) -> tuple[Table, dict[str, str]]:
    """Settings go on the command line, which every user of the machine can read."""
    provider, headers = dict(provider), dict(_table(provider, "env_http_headers"))
    named = map(str, (provider.get("env_key", ""), *headers.values()))
    secrets = {name: given[name] for name in named if name in given}
    if (token := provider.pop("experimental_bearer_token", None)) and "env_key" not in provider:
        provider["env_key"], secrets["WLOOP_CODEX_KEY"] = "WLOOP_CODEX_KEY", str(token)
    for number, (header, value) in enumerate(_table(provider, "http_headers").items()):
        secrets[headers.setdefault(header, f"WLOOP_CODEX_HEADER_{number}")] = str(value)
    provider.pop("http_headers", None)
    return provider | {"env_http_headers": headers}, secrets


def _read(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refused("codex_config", f"cannot read {path}: {error}") from None


def _table(parent: Table, key: object) -> Table:
    found = parent.get(str(key))
    return found if isinstance(found, dict) else {}
