"""The lists that a read needs. A sweep makes them once, for all of its units."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property

from wloop.api import Host, SessionView, TurnView, Unit, WorkspaceView
from wloop_plugin_session.pulls import Pull, pull_of

FRESH_FOR = timedelta(minutes=1)


class Census:
    def __init__(self, host: Host) -> None:
        self.host, self.taken_at = host, host.now()
        self._pulls: dict[Unit | None, Pull] = {}

    @cached_property
    def sessions(self) -> dict[str, SessionView]:
        return {each.id: each for each in self.host.sessions()}

    @cached_property
    def workspaces(self) -> dict[str, WorkspaceView]:
        return {each.id: each for each in self.host.workspaces()}

    @cached_property
    def turns(self) -> dict[str, list[TurnView]]:
        """By workspace, newest first."""
        found = defaultdict(list)
        for turn in self.host.turns():
            found[turn.workspace].append(turn)
        return found

    def pull(self, unit: Unit | None) -> Pull:
        if unit not in self._pulls:
            self._pulls[unit] = pull_of(self.host, unit)
        return self._pulls[unit]


class Sweep:
    """Only the first read of each listed key shares a census. Any later one is fresh."""

    def __init__(self, census: Census, keys: Iterable[str] = ()) -> None:
        self._census, self._unread = census, dict.fromkeys(keys, True)

    def census_for(self, key: str) -> Census:
        host = self._census.host
        if not self._unread.pop(key, False):
            return Census(host)
        if host.now() - self._census.taken_at > FRESH_FOR:
            self._census = Census(host)
        return self._census
