"""Whether a workflow holds for a unit, and under which key it would run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from wloop.api import Reading, Unit
from wloop.api.providers import prefix_of
from wloop.lang.digests import digest
from wloop.lang.predicates import EvaluationError
from wloop.outbox.verdicts import Tables, Verdict, judge_gate
from wloop.profile.settings import Settings
from wloop.profile.slots import unit_facts
from wloop.profile.workflows.facts import config_facts
from wloop.profile.workflows.workflow import Workflow, Workflows
from wloop.runs import stored_facts
from wloop.runs.rows import Run, Runs
from wloop.store.schema import runs

Cause = Mapping[str, Any]
"""What set a workflow off: `event` or `fired_at`, and the `chain` of workflows that led there."""


@dataclass(frozen=True, kw_only=True)
class Match:
    workflow: Workflow
    unit: Unit
    cause: Cause
    facts: Mapping[str, object]
    why_not: str

    @property
    def key(self) -> str:
        event = self.cause.get("event", {}).get("id")
        values = [plain(self.facts.get(name)) for name in self.workflow.key]
        return digest(values or event or self.cause.get("fired_at"))[:16]

    @property
    def marks(self) -> dict[str, object]:
        found = {name: self.facts[fact] for name, fact in self.workflow.marks.items()}
        return {
            name: {"at": value.isoformat()} if isinstance(value, datetime) else value
            for name, value in found.items()
        }


@dataclass(frozen=True)
class Matcher:
    runs: Runs
    workflows: Workflows
    settings: Settings
    brief: Callable[[Unit, Reading], Mapping[str, object]]
    tables_of: Callable[[str], Tables]
    """By workflow."""

    def match(self, workflow: Workflow, unit: Unit, reading: Reading, cause: Cause) -> Match:
        facts = self.facts(workflow, unit, reading, cause)
        why_not = _failing(workflow, facts) or self.left_alone(workflow, unit, reading, cause)
        return Match(workflow=workflow, unit=unit, cause=cause, facts=facts, why_not=why_not)

    def facts(
        self, workflow: Workflow, unit: Unit, reading: Reading, cause: Cause
    ) -> dict[str, object]:
        facts = unit_facts(workflow.provider, unit, reading) | config_facts(self.settings)
        given = set(self.settings.cleanup.given) - self.workflows.cleanup_read
        facts["config.cleanup.given"] = sorted(given)
        facts |= {"now": self.runs.store.clock.now(), "trigger.kind": workflow.trigger.kind}
        facts |= {f"trigger.event.{key}": value for key, value in cause.get("event", {}).items()}
        if fired_at := cause.get("fired_at"):
            facts["trigger.fired_at"] = datetime.fromisoformat(fired_at)
        withdraws = workflow.withdraw_when.reads if workflow.withdraw_when else ()
        reads = {*workflow.reads, *workflow.key, *workflow.marks.values(), *withdraws}
        texts = [step.wording.text for step in workflow.design.steps if step.wording]

        def wants(start: str) -> bool:
            return any(start in text for text in texts) or any(it.startswith(start) for it in reads)

        if wants("brief."):
            facts |= self.brief(unit, reading)
        if wants("items."):
            facts |= stored_facts.of_items(self.runs.store, unit, reading)
        if (settled := f"{prefix_of(workflow.provider)}.settled_at") in facts and wants(settled):
            facts[settled] = stored_facts.settled_at(self.runs.store, unit, workflow.name)
        for name in reads:
            if name.startswith("marks.") and "/" in name:
                facts[name] = self._mark(unit, *name.removeprefix("marks.").split("/"))
        return facts

    def earlier(self, match: Match) -> list[Run]:
        """The runs that have had its key, newest first."""
        return self.runs.find(name=match.workflow.name, unit=str(match.unit), key=match.key)

    def spent_by(self, match: Match) -> Run | None:
        """The run that has used up its key, by beginning or by being dismissed."""
        return next(
            (it for it in self.earlier(match) if it.began_at or it.state == "dismissed"), None
        )

    def verdict(self, match: Match, kind: str = "plan", name: str = "plan") -> Verdict:
        tables = self.tables_of(match.workflow.name)
        return judge_gate(tables, match.unit.provider, kind, name, match.facts)

    def left_alone(self, workflow: Workflow, unit: Unit, reading: Reading, cause: Cause) -> str:
        if not (reading.open or names_an_end(workflow, cause)):
            return "it has ended"
        return self.runs.shunned(unit)

    def _mark(self, unit: Unit, workflow: str, name: str) -> object:
        settled = runs.c.state.in_(("done", "dismissed"))
        for run in self.runs.find(settled, limit=1, name=workflow, unit=str(unit)):
            value = run.marks.get(name)
            return datetime.fromisoformat(value["at"]) if isinstance(value, dict) else value
        return None


def names_an_end(workflow: Workflow, cause: Cause) -> bool:
    named = {*workflow.reads, cause.get("event", {}).get("kind")}
    return not named.isdisjoint(workflow.provider.endings)


def plain(value: object) -> object:
    """A fact's value as JSON can hold it."""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.0f}s"
    return {"error": str(value)} if isinstance(value, EvaluationError) else value


def _failing(workflow: Workflow, facts: Mapping[str, object]) -> str:
    for key, condition in workflow.conditions.items():
        try:
            if not condition.evaluate(facts):
                return f"its `{key}` does not hold"
        except EvaluationError as error:
            return f"its `{key}` could not be evaluated: {error}"
    return ""
