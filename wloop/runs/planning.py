"""Makes a run of a match, and keeps the runs that have not begun true to their unit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from wloop.api import Reading, Refused, Unit
from wloop.outbox.decisions import Outbox
from wloop.profile.workflows.workflow import Workflow
from wloop.runs import stored_facts
from wloop.runs.graph import Graph
from wloop.runs.matching import Match, Matcher
from wloop.runs.rows import UNBEGUN, Run, Runs
from wloop.store.schema import runs as table

BACKLOG = "nothing has happened on it since the first sync"


@dataclass(frozen=True)
class Planner:
    runs: Runs
    graph: Graph
    matcher: Matcher
    outbox: Outbox

    def sweep(
        self, unit: Unit, reading: Reading, backlog: bool, room: Callable[[Workflow], bool]
    ) -> None:
        """`room` says whether this sweep may plan one more run. A workflow fails alone."""
        store = self.runs.store
        with store.write() as connection:
            unbegun = self.runs.find(UNBEGUN, unit=str(unit))
            for run in unbegun:
                if self.matcher.workflows.is_off(run.name):
                    self.graph.end(run, "withdrawn", "wloop", "the workflow is switched off")
            for workflow in self.matcher.workflows.on(unit.provider):
                ours = [run for run in unbegun if run.name == workflow.name]
                try:
                    with connection.begin_nested():
                        self._sweep(workflow, ours, unit, reading, backlog, room)
                except Exception as error:
                    store.log(
                        "workflow.failed", workflow.name, str(unit), "wloop", note=repr(error)
                    )

    def _sweep(
        self,
        workflow: Workflow,
        unbegun: list[Run],
        unit: Unit,
        reading: Reading,
        backlog: bool,
        room: Callable[[Workflow], bool],
    ) -> None:
        kept = [run for run in unbegun if self._keep(run, reading)]
        if workflow.withdraw_when:
            self._withdraw_drafts(workflow, unit, reading)
        if kept or workflow.observe or workflow.trigger.kind != "sweep":
            return
        match = self.matcher.match(workflow, unit, reading, {})
        if match.why_not or self.matcher.spent_by(match):
            return
        held = backlog or any(it.input["backlog"] for it in self.matcher.earlier(match))
        if held or room(workflow):
            self.plan(match, backlog=held)

    def plan(self, match: Match, *, backlog: bool = False, ask: str = "") -> Run:
        """With `ask`, it waits for a person whatever the approval tables say, and says that."""
        store, workflow = self.runs.store, match.workflow
        verdict = self.matcher.verdict(match)
        note = BACKLOG if backlog else ask or ("it only observes" if workflow.observe else "")
        mode = "wait" if note else verdict.mode
        with store.write():
            run_id = store.new_id(table, 8)
            store.insert(
                table,
                id=run_id,
                state="backlog" if backlog else "pending",
                kind="workflow",
                name=workflow.name,
                origin=workflow.trigger.kind,
                unit=str(match.unit),
                design=workflow.design.model_dump(mode="json"),
                input={"cause": match.cause, "backlog": backlog, "summary": workflow.summary},
                started_at=store.clock.now(),
                key=match.key,
                marks=match.marks,
                note=note or verdict.note or None,
            )
            run = self.runs.get(run_id)
            window = verdict.window if mode == "delay" else None
            asks = {"text": workflow.summary, "rule": verdict.rule}
            self.runs.change(run, gate=self.runs.open_gate(run, "plan", "plan", asks, window))
            self.runs.log(run, "planned", f"workflow:{workflow.name}", run.note)
            if mode in ("run", "send"):
                (gate,) = self.runs.open_gates(run=run_id)
                self.graph.release(self.runs.get(run_id), gate, f"rule:{verdict.rule}")
            return self.runs.get(run_id)

    def _keep(self, run: Run, reading: Reading) -> bool:
        workflow = self.matcher.workflows.loaded[run.name]
        match = self.matcher.match(workflow, run.target, reading, run.input["cause"])
        if why := match.why_not or self._outdated(run, match):
            self.graph.end(run, "withdrawn", "wloop", why)
        elif (match.key, match.marks) != (run.key, run.marks):
            # Its window goes on, or a unit that keeps changing would never get its round.
            self.runs.change(run, key=match.key, marks=match.marks)
        return not why

    def _outdated(self, run: Run, match: Match) -> str:
        workflow = match.workflow
        if match.key != run.key and (other := self.matcher.spent_by(match)):
            return f"run {other.id} has dealt with it"
        if run.applied_by:
            return ""
        if run.state == "backlog" and match.key != run.key:
            return "something new has happened"
        changed = run.graph != workflow.design or run.origin != workflow.trigger.kind
        # An event or a time does not come again, so its run keeps the steps that it was given.
        if workflow.trigger.kind == "sweep" and (changed or workflow.observe):
            return "the workflow has changed"
        return ""

    def _withdraw_drafts(self, workflow: Workflow, unit: Unit, reading: Reading) -> None:
        drafts, proposer = self.outbox.drafts, f"workflow:{workflow.name}"
        held = drafts.find(["held"], unit=str(unit), proposer=proposer)
        assert workflow.withdraw_when
        facts = self.matcher.facts(workflow, unit, reading, {}) if held else {}
        for draft in held:
            if workflow.withdraw_when(facts | stored_facts.of_draft(drafts.store, draft, reading)):
                with suppress(Refused):
                    self.outbox.retire(draft, proposer, workflow.withdraw_reason or "moot")
