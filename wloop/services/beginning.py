"""What `wloop init` finds and writes."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from wloop.api import Check
from wloop.lang.problems import LoadError
from wloop.services.declared import Declared
from wloop.services.doctor import agent_check, provider_checks
from wloop.services.engine import Engine
from wloop.services.service_files import ServiceFile

CONFIG = """\
# Every key is optional. `wloop doctor` checks this file, and the daemon reloads it on save.

# The agent that runs turns: "claude", "codex", or the name of an [agents.NAME] table.
agent = {agent}

# [turns]
# parallel = 2  # How many turns the daemon runs at once.
# max_usd = 5  # What one turn may cost.
# per_day_usd = 25  # What the turns that workflows start may cost in a day.

# [sweep]
# fast = "2m"  # How often the daemon syncs.
"""
GIVEN_TO_SERVICES = ("HOME", "USER", "LOGNAME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")


def find_agent(declared: Declared) -> tuple[str, Check]:
    """The one that config.toml names. With no such file, the first that is ready, if any is."""
    if problems := declared.config.problems:
        raise LoadError(problems)
    default = declared.config.settings.agent
    others = () if os.path.lexists(declared.home.config) else declared.config.agents
    for name in dict.fromkeys([default, *others]):
        if _passes(check := agent_check(declared, name)):
            return name, check
    return default, agent_check(declared, default)


def find_logins(declared: Declared) -> list[Check]:
    with Engine(declared) as engine:
        found = list(provider_checks(engine))
    missing = declared.missing_provider
    return [Check(name="providers", detail="none", fix=missing)] if missing else found


def write_config(path: Path, agent: str) -> bool:
    """Whether there was none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(CONFIG.format(agent=json.dumps(agent)))
    except FileExistsError:
        return False
    return True


def write_service(service: ServiceFile) -> bool:
    """False if the place is taken by a file that wloop did not write for this home."""
    path = service.path
    if os.path.lexists(path) and not (
        path.is_file() and service.mark.encode() in path.read_bytes()
    ):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(service.contents)
    return True


def lost_in(service: ServiceFile, agent: str, here: Sequence[Check]) -> Iterator[str]:
    """What works only thanks to this shell's environment. It is found by trying without that."""
    given = {name: os.environ[name] for name in GIVEN_TO_SERVICES if name in os.environ}
    with _environment({**given, **service.environment}):
        declared = Declared()
        there = {it.name: it for it in [agent_check(declared, agent), *find_logins(declared)]}
    for check in filter(_passes, here):
        if (other := there.get(check.name, check)).detail != check.detail:
            warning = f"{check.name} relies on a variable of this shell, which the service lacks"
            fix = "log in with its own program, so that it needs no variable"
            fix += (
                f", or put NAME=VALUE in {service.secrets} (chmod 600)" if service.secrets else ""
            )
            yield f"{warning}. Without it: {other.detail}. To mend that, {fix}"


def _passes(check: Check) -> bool:
    return not (check.fix and check.required)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    try:
        os.environ.clear()
        os.environ.update(variables)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
