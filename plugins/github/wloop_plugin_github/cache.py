"""GitHub's last answers and their ETags, kept from one process to the next."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from wloop.api import Host, Refused
from wloop_plugin_github.client import MAX_PAGES, Client

PAGE = 100
PREFIX = "cache/"
FORMAT = 1
"""Raise it when more of an answer is kept, or a 304 would bring back the lesser copy."""
DENIED_FOR = timedelta(hours=1)
KEPT_DAYS = 1
"""After the day of a read. A task reads its pull requests in each sync, ended ones too."""

Trim = Callable[[Any], Any]


class Cache:
    """One document. Saving it keeps only what was asked for this time, so it cannot grow."""

    def __init__(self, host: Host, client: Client, name: str, *, syncing: bool) -> None:
        self._host, self._client, self._syncing = host, client, syncing
        self._name = PREFIX + name
        stored: Any = host.document(self._name) or {}
        self._old: dict[str, Any] = stored if stored.get("format") == FORMAT else {}
        self._new: dict[str, Any] = {"format": FORMAT}

    def get(self, path: str, trim: Trim) -> Any:
        """What `trim` keeps of the answer."""
        self._spare("core")
        entry = self._old.get(path, {})
        if answer := self._client.changed(path, entry.get("etag", "")):
            entry = {"etag": answer[0], "value": trim(answer[1])}
        self._new[path] = entry
        return entry["value"]

    def items(self, path: str, trim: Trim, under: str = "") -> list[Any]:
        """Every item of a list, which some routes wrap in an object."""
        found: list[Any] = []
        # A full page keeps its ETag when another page begins, so its Link header is no guide.
        for number in range(1, MAX_PAGES + 1):
            page = self.get(
                paged(path, number), lambda body: [*map(trim, body[under] if under else body)]
            )
            found += page
            if len(page) < PAGE:
                return found
        raise Refused("too_many", f"GitHub has more than {MAX_PAGES} pages of that")

    def items_if_allowed(self, path: str, trim: Trim, under: str) -> list[Any] | None:
        """None if the token may not read them. Each refusal costs quota, so it is remembered."""
        if self._recent(path, DENIED_FOR):
            self._new[path] = self._old[path]
            return None
        try:
            return self.items(path, trim, under)
        except Refused as error:
            if error.code not in ("forbidden", "not_found"):
                raise
        self._new[path] = {"at": self._host.now().timestamp()}
        return None

    def queried(self, name: str, version: str, life: timedelta, ask: Callable[[], Any]) -> Any:
        """An answer of GraphQL, which has no ETags. A sync asks again only if it has cause."""
        entry = self._old.get(name, {})
        if not (self._recent(name, life) and entry["version"] == version):
            self._spare("graphql")
            entry = {"version": version, "at": self._host.now().timestamp(), "value": ask()}
        self._new[name] = entry
        return entry["value"]

    def last(self, name: str, otherwise: Any) -> Any:
        """What `queried` gave before, however long ago."""
        if name not in self._old:
            return otherwise
        self._new[name] = self._old[name]
        return self._old[name]["value"]

    def save(self) -> None:
        day = self._old.get("read_on") if self._syncing else self._host.now().toordinal()
        self._new |= {"read_on": day} if day else {}
        if self._new != self._old:
            self._host.save_document(self._name, self._new)

    def drop(self) -> None:
        if self._old and not lately_read(self._old, self._host.now()):
            self._host.save_document(self._name, {})

    def _recent(self, name: str, life: timedelta) -> bool:
        age = self._host.now().timestamp() - self._old.get(name, {}).get("at", 0)
        return self._syncing and bool(0 <= age < life.total_seconds())

    def _spare(self, resource: str) -> None:
        if self._syncing:
            self._client.spare(resource)


def lately_read(document: Any, now: datetime) -> bool:
    """Something other than a sync has read it, and may well again."""
    return bool(now.toordinal() - document.get("read_on", 0) <= KEPT_DAYS)


def paged(path: str, number: int) -> str:
    return f"{path}{'&' if '?' in path else '?'}per_page={PAGE}&page={number}"
