"""Sets workflows off by events and by schedules. Each has a timer row, which holds its cursor."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused
from wloop.jobs.cron import next_time
from wloop.jobs.links import unit_named
from wloop.profile.automations.automation import Schedule
from wloop.profile.workflows.workflow import Workflow
from wloop.runs.matching import Match
from wloop.runs.rows import UNBEGUN
from wloop.runs.sweeping import Sweeper, room_in_one_sweep
from wloop.store.database import Row, Store
from wloop.store.schema import events, runs
from wloop.store.timers import Timer, Timers

PREFIX = "workflow "


@dataclass(frozen=True)
class Triggers:
    store: Store
    sweeper: Sweeper

    def due(self) -> dict[str, datetime]:
        """When each workflow's trigger next needs to be looked at."""
        now, timers = self.store.clock.now(), Timers(self.store).all()
        found = dict.fromkeys(self._forgotten(timers), now)
        for workflow in self._triggered():
            timer = timers.get(PREFIX + workflow.name)
            if timer is None or timer.value["trigger"] != _spelling(workflow):
                found[workflow.name] = now
            elif workflow.trigger.schedule or self._events(workflow, timer, limit=1):
                found[workflow.name] = timer.due_at or now
        return found

    def fire(self, name: str) -> None:
        """A new trigger starts from now, so that neither old events nor old times set it off."""
        timers = Timers(self.store)
        workflow = next((each for each in self._triggered() if each.name == name), None)
        timer = timers.get(PREFIX + name)
        if workflow is None:
            if name in self._forgotten(timers.all()):
                timers.remove(PREFIX + name)
        elif timer is None or timer.value["trigger"] != _spelling(workflow):
            self._set(workflow, self._next(workflow), self.store.last_event())
        elif timer.due_at is None or timer.due_at <= self.store.clock.now():
            (self._on_schedule if workflow.trigger.schedule else self._on_events)(workflow, timer)

    def _on_schedule(self, workflow: Workflow, timer: Timer) -> None:
        """However many times were slept through, it fires once."""
        assert timer.due_at
        planner, room = self.sweeper.planner, room_in_one_sweep()
        cause = {"fired_at": timer.due_at.isoformat()}
        query = sa.select(runs.c.unit, sa.func.max(runs.c.started_at)).group_by(runs.c.unit)
        last = {
            unit: at.timestamp()
            for unit, at in self.store.rows(query.filter_by(name=workflow.name))
        }
        # Longest ago first, or `limits.per_run` would leave out the same units each time.
        known = self.sweeper.known(workflow.provider.id)
        for unit, reading in sorted(known, key=lambda each: last.get(str(each[0]), 0)):
            match = planner.matcher.match(workflow, unit, reading, cause)
            with self.store.write():
                waiting = planner.runs.find(UNBEGUN, name=workflow.name, unit=str(unit))
                if not waiting and self._is_new(match) and room(workflow):
                    planner.plan(match)
        self._set(workflow, self._next(workflow), 0)

    def _on_events(self, workflow: Workflow, timer: Timer) -> None:
        planner, room = self.sweeper.planner, room_in_one_sweep()
        for event in self._events(workflow, timer, limit=100):
            match = self._match(workflow, event)
            with self.store.write():
                if match and self._is_new(match):
                    if not room(workflow):
                        later = self.store.clock.now() + planner.matcher.settings.sweep.fast
                        self._set(workflow, later, event.id - 1)
                        return
                    planner.plan(match)
                self._set(workflow, None, event.id)

    def _match(self, workflow: Workflow, event: Row) -> Match | None:
        chain, trigger, unit = self._chain(event), workflow.trigger, unit_named(event.unit)
        if workflow.name in chain or len(chain) >= trigger.depth:
            return None
        if trigger.actors and _actor(event, bool(chain)) not in trigger.actors:
            return None
        if event.data.get("overheard") or self.sweeper.planner.runs.shunned(unit):
            return None
        told = {"kind": event.kind.removeprefix(f"{unit.provider}."), "key": event.subject}
        cause = {"event": told | {"id": event.id, "data": _data(event.data)}, "chain": chain}
        try:
            reading = self.sweeper.providers.read(unit)
        except Refused as error:
            if error.code == "not_found":
                return None
            # The event is kept as a run, whose first step reads the unit again before it acts.
            bare = replace(workflow, key=(), marks={})
            return Match(workflow=bare, unit=unit, cause=cause, facts={}, why_not="")
        return self.sweeper.planner.matcher.match(workflow, unit, reading, cause)

    def _is_new(self, match: Match) -> bool:
        if match.why_not:
            return False
        earlier = self.sweeper.planner.matcher.earlier(match)
        return all(each.state == "withdrawn" and not each.began_at for each in earlier)

    def _chain(self, event: Row) -> list[str]:
        rows = self.sweeper.planner.runs
        # What an agent does is logged by its turn's endpoint, which knows the turn alone.
        of_turn = rows.attempts(turn=event.data.get("turn") or event.subject)
        run_id = event.run or (of_turn[0].run if of_turn and not _by_person(event) else None)
        run = rows.get(run_id) if run_id else None
        return [*run.input["cause"].get("chain", ()), run.name] if run else []

    def _events(self, workflow: Workflow, timer: Timer, limit: int) -> list[Row]:
        query = sa.select(events).where(
            events.c.id > timer.value["cursor"],
            events.c.kind.in_(workflow.trigger.on),
            events.c.unit.startswith(f"{workflow.provider.id}:", autoescape=True),
        )
        return self.store.rows(query.order_by(events.c.id).limit(limit))

    def _next(self, workflow: Workflow) -> datetime | None:
        cron = workflow.trigger.schedule
        return next_time(Schedule(cron=cron), self.store.clock.now()) if cron else None

    def _set(self, workflow: Workflow, at: datetime | None, cursor: int) -> None:
        value = {"trigger": _spelling(workflow), "cursor": cursor}
        Timers(self.store).set(PREFIX + workflow.name, at, value)

    def _triggered(self) -> list[Workflow]:
        loaded = self.sweeper.planner.matcher.workflows.loaded.values()
        return [each for each in loaded if each.enabled and each.trigger.kind != "sweep"]

    def _forgotten(self, timers: dict[str, Timer]) -> set[str]:
        """One that is merely broken keeps its cursor, and loses no event."""
        broken = self.sweeper.planner.matcher.workflows.problems
        names = {name.removeprefix(PREFIX) for name in timers if name.startswith(PREFIX)}
        return names - {each.name for each in self._triggered()} - broken.keys()


def _spelling(workflow: Workflow) -> str:
    return workflow.trigger.schedule or " ".join(sorted(workflow.trigger.on))


def _by_person(event: Row) -> bool:
    return bool(event.actor.startswith("person:"))


def _actor(event: Row, in_a_run: bool) -> str:
    if event.actor.startswith("intent:"):
        return "agent"
    if in_a_run and not _by_person(event):
        return "workflow"
    if event.data.get("automatic"):
        return "plugin"
    # A plugin emits an event for a command of its own, which a person ran.
    return "person" if _by_person(event) or event.actor.startswith("plugin:") else "plugin"


def _data(data: dict[str, Any]) -> str:
    return ": ".join(str(data[key]) for key in ("state", "from", "note") if data.get(key))
