"""Builds the parts that run workflows, and finds the item of the plan that a person means."""

from collections.abc import Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from wloop.api import Reading, Refused, Unit
from wloop.lang.problems import LoadError
from wloop.lang.suggest import did_you_mean
from wloop.runs.decisions import Decisions
from wloop.runs.explaining import Standing, standings
from wloop.runs.graph import Graph
from wloop.runs.item_steps import ItemSteps
from wloop.runs.limits import Limits
from wloop.runs.looping.step import AgentStep
from wloop.runs.matching import Match, Matcher
from wloop.runs.parts import Parts
from wloop.runs.plan import Item, item_of, open_items, unplanned
from wloop.runs.planning import Planner
from wloop.runs.rounds import Rounds
from wloop.runs.small_steps import SmallSteps
from wloop.runs.sweeping import Sweeper
from wloop.runs.triggers import Triggers
from wloop.runs.turn_step import TurnStep
from wloop.runs.working import Worker
from wloop.services.approval import tables_for
from wloop.services.placement import is_here
from wloop.store.database import id_starts
from wloop.store.schema import runs as table
from wloop.turns.errands import Errands
from wloop.turns.execution import Executor
from wloop.turns.extraction import Extractor
from wloop.turns.job import Progress
from wloop.turns.processes.confinement import choose

if TYPE_CHECKING:
    from wloop.services.engine import Engine

Found = tuple[Item, Match | None]
"""An item, and its match if it has no run yet."""


class Flows:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        declared, store, runs = engine.declared, engine.store, engine.runs
        settings, profile, graph = declared.config.settings, declared.profile, Graph(runs)
        tables = partial(tables_for, declared, None)
        self.matcher = matcher = Matcher(runs, declared.workflows, settings, self._brief, tables)
        planner = Planner(runs, graph, matcher, engine.outbox)
        self.sweeper = Sweeper(planner, engine.providers)
        self.triggers = Triggers(store, self.sweeper)
        self.decisions = Decisions(runs, graph, planner)
        self._unconfined = unconfined = cache(
            lambda: choose(settings.sandbox.mode, engine.crews.sandbox)[0] == "agent"
        )
        self.worker = Worker(
            runs,
            engine.claims,
            graph,
            matcher,
            Limits(store, settings.turns),
            engine.pauses,
            TurnStep(profile, engine.turns, engine.outbox, lambda: engine.runner, unconfined),
            SmallSteps(
                engine.providers,
                profile.templates,
                engine.turns,
                engine.drafts,
                partial(engine.rulebook.of_intent, None),
            ),
            ItemSteps(
                engine.providers,
                engine.items,
                lambda: Extractor(engine.runner.planner.briefs.builder, engine.items),
            ),
            lambda: AgentStep(self.parts, engine.providers),
        )

    @cached_property
    def parts(self) -> Parts:
        engine = self._engine
        return Parts(
            turns=engine.turns,
            rounds=Rounds(engine.store),
            crews=engine.crews,
            errands=Errands(
                engine.sessions, Executor(engine.turns, engine.crews, engine.workspaces)
            ),
            placer=engine.placer,
            workspaces=engine.workspaces,
            unconfined=self._unconfined,
            more_tools=engine.watch_tools,
        )

    def plan(self, only: tuple[Unit, Reading] | None = None) -> list[Found]:
        """It changes no run. With `only`, the unit is as it was just read."""
        stored = open_items(self._engine.runs, **{"unit": str(only[0])} if only else {})
        stored = [item for item in stored if not self.matcher.workflows.is_off(item.workflow)]
        return [*((item, None) for item in stored), *unplanned(self.sweeper, only)]

    def explain(self, unit: Unit, reading: Reading) -> list[Standing]:
        planned = [item for item, _ in self.plan((unit, reading))]
        return list(standings(self.matcher, unit, reading, planned))

    def item(self, run_id: str) -> Item:
        return item_of(self._engine.runs, self._engine.runs.get(run_id))

    def expect_workflow(self, name: str) -> None:
        workflows = self.matcher.workflows
        if name in workflows.problems:
            raise LoadError(workflows.problems[name])
        if name in workflows.asked:
            raise Refused("no_workflow", f"{name} has no plan; run it: wloop workflow run {name}")
        if name and name not in workflows.loaded:
            hint = did_you_mean(name, workflows.loaded)
            raise Refused("no_workflow", f"there is no workflow {name}{hint}")

    def find(self, text: str, workflow: str = "") -> Found:
        """By an id, or by the unit if it has just one."""
        engine, text = self._engine, text.strip()
        stored = engine.runs.find(id_starts(table, text), limit=2)
        found: list[Found] = [(self.item(run.id), None) for run in stored if run.unit]
        if not found:
            units = set(engine.find.unit_ids(text))
            found = [
                (item, match)
                for item, match in self.plan()
                if item.unit in units or (text and item.id.startswith(text))
                if workflow in ("", item.workflow) and item.state != "skipped"
            ]
        if not found:
            raise Refused("not_found", f"the plan has nothing for {text}; see `wloop plan`")
        if len(found) > 1:
            listed = ", ".join(f"{item.id} ({item.workflow})" for item, _ in found)
            raise Refused("ambiguous", f"say which: {listed}")
        return found[0]

    def catch_up(self) -> None:
        """Fire the triggers that are due."""
        for name, at in self.triggers.due().items():
            if at <= self._engine.store.clock.now():
                self.triggers.fire(name)

    def work_on(self, run_id: str, progress: Progress) -> None:
        """Do here what the daemon would do for one run, as far as nothing has to wait."""
        engine, clock = self._engine, self._engine.store.clock
        while ready := [
            it for it in self.worker.due(run=run_id) if it.at <= clock.now() and is_here(engine, it)
        ]:
            self.worker.work(ready[0].subject, progress)

    def _brief(self, unit: Unit, reading: Reading) -> Mapping[str, object]:
        return self._engine.runner.planner.briefs.known(unit, reading).facts()
