"""All that an agent can ask of wloop. None of it publishes, and none of it decides a gate."""

import json
from collections.abc import Mapping

from wloop.items import ops
from wloop.items.rows import Items
from wloop.store.schema import turns
from wloop.turns.tools.assignment import Assignment, Json
from wloop.turns.tools.drafting import Drafting, DraftTools
from wloop.turns.tools.kit import Kit
from wloop.turns.tools.reading import reading_tools
from wloop.turns.tools.records import gives, parse_record, record_model
from wloop.turns.tools.talking import TaskTools


class Toolbox(Kit):
    """The tools of a turn with an intent."""

    def __init__(self, it: Assignment) -> None:
        rules, ledger = it.intent.manifest.record, bool(it.context.reading.people)
        super().__init__(it, record_model(rules, it.records.schemas, ledger=ledger))
        self.assignment, manifest = it, it.intent.manifest
        self._items = Items(it.turns.store)
        self.drafts = DraftTools(
            Drafting(
                duty=it,
                context=it.context,
                rules=it.rules,
                proposer=f"intent:{it.intent.name}",
                earlier=it.earlier,
                workspace=manifest.workspace,
                effects=manifest.drafts.allowed_effects,
                attach_posts=manifest.drafts.attach_posts,
            )
        )
        if it.intent.is_builder:
            self.tools.clear()
        if it.headless:
            return
        self.tools |= self.drafts.tools | TaskTools(it, lambda *post: self.on_post(*post)).tools
        tools, self.programs = reading_tools(it.rules.providers, it.context)
        name, unit = f"intent:{it.intent.name}", str(it.context.unit)
        self.tools |= it.more_tools(it, name, unit, self.tools) | tools

    def recorded(self, record: Json) -> None:
        it = self.assignment
        rules = it.intent.manifest.record
        kind = it.records.kinds.get(rules.requires) if rules else None
        allowed = not (kind and kind.writers) or "agent" in kind.writers
        if allowed and gives(record, rules):
            it.claim.store.update(turns, {"id": it.turn}, missing_gate=None)
            self._project(kind.projects if kind else {}, record)
        ledger, actor = (
            map(ops.Op.model_validate, record.get("ledger", ())),
            f"intent:{it.intent.name}",
        )
        self._items.apply(it.context.unit, ledger, actor, it.turn, it.context.reading.people)

    def _project(self, projects: Mapping[str, str], record: Json) -> None:
        """Set the properties of the turn's task that records.toml takes from such a record."""
        it = self.assignment
        unit, fields = it.context.unit, record.get("gives") or record | record.get("outcome", {})

        def put(name: str, value: object) -> None:
            text = value if isinstance(value, str) else json.dumps(value)
            it.rules.providers.keep(unit, it.turn, lambda to: to.set_property(unit.key, name, text))

        for field, name in projects.items():
            if fields.get(field) is not None:
                put(name, fields[field])

    def parse_record(self, data: object) -> Json:
        it, faults = self.assignment, []
        unit, people = it.context.unit, it.context.reading.people
        if people and isinstance(data, dict):
            known = [each.id for each in self._items.of(unit)]
            faults = list(ops.faults(data.get("ledger"), unit, known, people))
        return parse_record(self.record, it.intent.manifest.record, data, faults)
