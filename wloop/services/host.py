"""The `Host` that each plugin receives."""

import os
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from pydantic import JsonValue

from wloop.api import Checkout
from wloop.api.host import Settings
from wloop.lang.problems import LoadError
from wloop.services.declared import Declared
from wloop.store.database import Store
from wloop.store.schema import documents
from wloop.workspaces.git import git
from wloop.workspaces.repositories import Repositories


@dataclass(frozen=True)
class PluginHost:
    _plugin: str
    _declared: Declared
    _store: Store
    _repositories: Repositories

    def config(self, model: type[Settings]) -> Settings:
        settings = self._declared.config.plugins[self._plugin]
        if isinstance(settings, LoadError):
            raise settings
        if not isinstance(settings, model):
            raise TypeError(f"wloop_config of {self._plugin} did not return {model.__name__}")
        return settings

    def secret(self, name: str) -> str:
        return os.environ.get(name, "").strip()

    def now(self) -> datetime:
        return self._store.clock.now()

    def document(self, key: str) -> JsonValue:
        rows = self._store.rows(sa.select(documents).filter_by(plugin=self._plugin, key=key))
        value: JsonValue = rows[0].value if rows else None
        return value

    def save_document(self, key: str, value: JsonValue) -> None:
        self._store.put(documents, {"plugin": self._plugin, "key": key}, value=value)

    def git(self, checkout: Checkout, *args: str) -> str:
        return git(self._repositories.path(checkout), *args)
