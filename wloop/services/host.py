"""The `Host` that each plugin receives."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic import JsonValue

from wloop.api import (
    Changes,
    Checkout,
    Item,
    Reading,
    Refused,
    SessionView,
    Tracking,
    TurnView,
    Unit,
    WorkspaceView,
)
from wloop.api.host import Settings
from wloop.api.items import Resolution
from wloop.automations.cursors import Cursors
from wloop.items.ops import Op
from wloop.jobs.stored import stored_facts
from wloop.lang.masking import conceal
from wloop.lang.problems import LoadError
from wloop.services.handover import converse
from wloop.store.schema import documents, gates
from wloop.workspaces import collecting, pushing, removal
from wloop.workspaces.git import git
from wloop.workspaces.repositories import results

if TYPE_CHECKING:
    from wloop.services.engine import Engine


@dataclass(frozen=True)
class PluginHost:
    _plugin: str
    _engine: "Engine"

    @property
    def _actor(self) -> str:
        return f"plugin:{self._plugin}"

    def config(self, model: type[Settings]) -> Settings:
        settings = self._engine.declared.config.plugins[self._plugin]
        if isinstance(settings, LoadError):
            raise settings
        if not isinstance(settings, model):
            raise TypeError(f"wloop_config of {self._plugin} did not return {model.__name__}")
        return settings

    def secret(self, name: str) -> str:
        return conceal(os.environ.get(name, "").strip())

    def conceal(self, secret: str) -> str:
        return conceal(secret)

    def now(self) -> datetime:
        return self._engine.store.clock.now()

    def document(self, key: str) -> JsonValue:
        row = self._engine.store.row(documents, plugin=self._plugin, key=key)
        value: JsonValue = row.value if row else None
        return value

    def save_document(self, key: str, value: JsonValue) -> None:
        self._engine.store.put(documents, {"plugin": self._plugin, "key": key}, value=value)

    def documents(self, prefix: str) -> Mapping[str, JsonValue]:
        query = sa.select(documents).filter_by(plugin=self._plugin).order_by(documents.c.key)
        query = query.where(documents.c.key.between(prefix, prefix + "\U0010ffff" * 2))
        return {row.key: row.value for row in self._engine.store.rows(query)}

    def transaction(self) -> AbstractContextManager[object]:
        return self._engine.store.write()

    def emit(self, kind: str, unit: Unit, data: Mapping[str, JsonValue]) -> None:
        with self.transaction():
            name = f"{self._plugin}.{kind}"
            self._engine.store.log(name, unit.key, str(unit), self._actor, **data)

    def listened(self, provider: str) -> Mapping[str, datetime]:
        return Cursors(self._engine.store).listened(provider)

    def locate(self, text: str) -> Unit:
        return self._engine.providers.find(text)

    def read(self, unit: Unit, *, recent: bool = False) -> Reading:
        providers = self._engine.providers
        return providers.recall(unit) if recent else providers.read(unit)

    def last_facts(self, unit: Unit) -> Mapping[str, JsonValue]:
        row = self._engine.inventory.row(unit)
        return stored_facts(row) if row else {}

    def attach(self, holder: Unit, unit: Unit) -> None:
        self._engine.providers.links.add(self._own(holder), unit, "attached")

    def detach(self, holder: Unit, unit: Unit) -> None:
        self._engine.providers.links.remove(self._own(holder), unit)

    def attached(self, holder: Unit) -> Sequence[Unit]:
        return self._engine.providers.links.held_by(holder)

    def holders(self, unit: Unit) -> Sequence[Unit]:
        return self._engine.providers.links.holders_of(unit)

    def items(self, unit: Unit | None = None) -> Sequence[Item]:
        return self._engine.items.of(unit)

    def resolve_item(self, item: str, resolution: Resolution) -> None:
        with self.transaction():
            found = self._engine.items.get(item)
            if not found.resolution:
                op = Op(op="resolve", item=found.id, resolution=resolution)
                self._engine.items.apply(found.unit, [op], self._actor)

    def tracking(self, unit: Unit) -> Tracking:
        return self._engine.inventory.tracking(unit)

    def observed(self, role: str) -> bool:
        declared = self._engine.declared
        holders = {it.name for it in declared.profile.intents.values() if it.manifest.role == role}
        starting = [
            workflow.observe
            for workflow in declared.workflows.loaded.values()
            for step in workflow.design.steps
            if workflow.enabled and step.use == "turn.start"
            if step.arguments.get("role") == role or step.arguments.get("intent") in holders
        ]
        return bool(starting) and all(starting)

    def open_gates(self, unit: Unit) -> int:
        query = sa.select(gates.c.id).filter_by(subject=str(unit), state="open")
        return len(self._engine.store.rows(query))

    def withdraw(self, unit: Unit, reason: str) -> None:
        engine = self._engine
        for turn in engine.turns.latest(None, unit=str(self._own(unit))):
            if turn.state != "started" and (turn.gate or turn.state == "asked"):
                engine.answers.dismiss(turn, self._actor, reason)
            for draft in engine.drafts.find(["held"], turn=turn.id):
                # One that a person has edited, or is deciding on, is theirs.
                if not engine.drafts.edited(draft):
                    with suppress(Refused):
                        engine.outbox.discard(draft, self._actor, reason)

    def repository(self, text: str) -> str:
        return self._engine.placer.repository(text)

    def turns(self, *, unit: Unit | None = None, session: str = "") -> Sequence[TurnView]:
        equal = {
            name: str(value) for name, value in [("unit", unit), ("session", session)] if value
        }
        return [turn.view() for turn in self._engine.turns.latest(None, **equal)]

    def sessions(self) -> Sequence[SessionView]:
        return self._engine.sessions.views()

    def close_session(self, session: str) -> None:
        self._engine.sessions.close(session, self._actor)

    def converse(self, session: str) -> TurnView:
        return converse(self._engine, session).view()

    def workspaces(self, *, unit: Unit | None = None) -> Sequence[WorkspaceView]:
        return self._engine.workspaces.views(**({"unit": str(unit)} if unit else {}))

    def changes(self, workspace: str) -> Changes:
        return self._engine.workspaces.changes(workspace)

    def remove_workspace(self, workspace: str, *, force: bool = False) -> str:
        return removal.remove(self._engine.workspaces, workspace, force=force)

    def git(self, checkout: Checkout, *args: str, work: bool = False) -> str:
        copy = self._engine.repositories.path(checkout)
        return git(results(copy) if work else copy, *args)

    def fetch(self, checkout: Checkout) -> str:
        return self._engine.repositories.latest(checkout).head

    def committed(self, workspace: str) -> str:
        return collecting.committed(self._engine.workspaces, workspace)

    def push(self, checkout: Checkout, commit: str, to: Checkout) -> None:
        pushing.push(copy := self._engine.repositories.path(checkout), commit, to)
        with suppress(Refused):
            self._engine.workspaces.look_again(copy)

    def pushed(self, checkout: Checkout, commit: str, to: Checkout) -> bool:
        return pushing.arrived(self._engine.repositories.path(checkout), commit, to)

    def _own(self, unit: Unit) -> Unit:
        registry = self._engine.declared.registry
        if unit.provider not in registry.plugins[self._plugin].declares.get("providers", ()):
            raise Refused("not_yours", f"{unit} is no unit of the plugin {self._plugin}")
        return unit
