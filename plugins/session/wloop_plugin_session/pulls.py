"""What the facts of sessions and workspaces say of the pull request that they are for."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from wloop.api import Host, Unit, weekday_time
from wloop_plugin_session.facts import PullState

CLOSED_FOR = timedelta(days=1)
"""How long a closed one is taken to stay closed, unless a sync finds it open."""


@dataclass(frozen=True)
class Pull:
    key: str = ""
    state: PullState = ""
    finished_for: timedelta = timedelta()

    @property
    def repo(self) -> str:
        return self.key.partition("#")[0]


def pull_of(host: Host, unit: Unit | None) -> Pull:
    if unit is None or unit.provider != "github":
        return Pull()
    now, name = host.now(), f"ended/{unit.key}"
    known: Any = host.document(name)
    if not (known and (known["state"] == "MERGED" or _still_closed(host, unit, known["read_at"]))):
        facts = dict(host.read(unit).facts)
        if facts["state"] == "OPEN":
            if known:
                host.save_document(name, None)
            return Pull(unit.key, "OPEN")
        times = {"ended_at": facts["closed_at"].isoformat(), "read_at": now.isoformat()}
        host.save_document(name, known := {"state": facts["state"], **times})
    finished_for = weekday_time(datetime.fromisoformat(known["ended_at"]), now)
    return Pull(unit.key, known["state"], finished_for)


def _still_closed(host: Host, unit: Unit, read_at: str) -> bool:
    recent = host.now() - datetime.fromisoformat(read_at) < CLOSED_FOR
    return recent and not host.tracking(unit).tracked
