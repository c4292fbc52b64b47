"""Builds the parts that work on fires, and does in this process what the daemon would."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from wloop.api import Refused
from wloop.automations.fires import MANUAL, Fire, Fires
from wloop.automations.holds import HOLD, Holds
from wloop.automations.intake import MAX_PAYLOAD, Intake, Occurrence
from wloop.automations.waking import Waker
from wloop.automations.working import Worker
from wloop.jobs.claims import Busy
from wloop.jobs.due import Due
from wloop.lang.problems import LoadError
from wloop.lang.suggest import did_you_mean
from wloop.profile.automations.automation import Automation, Listen
from wloop.runs.limits import Limits
from wloop.runs.orders import Audience, Nobody, Order
from wloop.runs.rows import OPEN, WORKFLOW
from wloop.services import daemon
from wloop.services.watch_tools import WatchExtras
from wloop.store import schema
from wloop.turns.job import Progress, Silence

if TYPE_CHECKING:
    from wloop.services.engine import Engine

KINDS = ("fire", "guard", HOLD)
ORIGIN = "automation"
REPEATABLE = ("skipped", "error", "interrupted")
POLL_SECONDS = 1.0


class Firing:
    def __init__(self, engine: "Engine") -> None:
        self._engine, declared = engine, engine.declared
        self.fires = Fires(engine.store)
        self.intake = Intake(self.fires, declared.workflows)
        self.holds = Holds(self.fires, declared.automations, engine.pauses)
        self.extras = WatchExtras(engine)

    @cached_property
    def worker(self) -> Worker:
        engine = self._engine
        return Worker(
            fires=self.fires,
            claims=engine.claims,
            automations=engine.declared.automations,
            pauses=engine.pauses,
            limits=Limits(engine.store, engine.declared.config.settings.turns),
            waker=Waker(self.fires, engine.flows.parts, self.extras, engine.pauses),
            rules_of=engine.rulebook.of_automation,
            start_run=self._start_run,
        )

    def automation(self, name: str) -> Automation:
        automations = self._engine.declared.automations
        if name in automations.problems:
            raise LoadError(automations.problems[name])
        if name not in automations.loaded:
            hint = did_you_mean(name, automations.loaded)
            raise Refused("no_automation", f"there is no automation {name[:80]}{hint}")
        return automations.loaded[name]

    def by_hand(self, name: str, payload: str, released_by: str | None) -> Fire:
        """It is guarded and held like any other, even if the automation is switched off."""
        automation = self.automation(name)
        if isinstance(automation.trigger, Listen):
            raise Refused(
                "listener", f"{name} answers what it hears, so it cannot be fired by hand"
            )
        if len(payload.encode(errors="replace")) > MAX_PAYLOAD:
            raise Refused("too_long", f"a payload may be at most {MAX_PAYLOAD:,} bytes")
        self._engine.pauses.check()
        occurrence = Occurrence(source=MANUAL, payload=payload, released_by=released_by)
        return self.intake.add(automation, occurrence)[0]

    def again(self, fire: Fire, actor: str) -> Fire:
        """A new fire that replays one which did not complete. It is neither guarded nor held."""
        if fire.state not in REPEATABLE:
            raise Refused("not_ended", f"fire {fire.id} is {fire.state}, so it is not run again")
        self._engine.pauses.check()
        return self.intake.repeat(fire, actor)

    def attend(self, fire: Fire, progress: Progress, audience: Audience) -> Fire:
        """Work on it here, until it has ended or has to wait. `audience` watches a workflow."""
        # With no daemon, nothing else would end the fire that a crash has left in its way.
        for ahead in self.fires.find(lane=fire.lane, state="running"):
            with suppress(Busy):
                self.worker.work(ahead.id, progress)
        before, fire = None, self.fires.get(fire.id)
        while fire.state in ("queued", "running") and before != (before := _stage(fire)):
            try:
                if fire.run:
                    self._engine.asked.resume(fire.run, audience)
                fire = self.worker.work(fire.id, progress)
            except Busy:
                break
        for wake in self.extras.teller.caused_by(fire):
            progress.step(f"Fire {wake.id}: {wake.plan.summary}")
            self.attend(self.fires.get(wake.id), progress, audience)
        return self.fires.get(fire.id)

    def attend_in_turn(self, fire: Fire) -> None:
        """Work on it unwatched, once those that were released before it have had their turn."""
        engine, table = self._engine, schema.fires.c
        ours = (table.number <= fire.number, table.released_by.is_not(None))
        for each in reversed(self.fires.find(*ours, lane=fire.lane, state="queued")):
            while (now := self.attend(each, Silence(), Nobody())).state == "queued":
                if now.due_at or daemon.alive(engine.store):
                    break
                stood = self.stands_still(fire.lane)
                engine.store.clock.sleep(POLL_SECONDS)
                # A run is stored a moment before its process claims it.
                if stood and self.stands_still(fire.lane):
                    return

    def is_under_way(self, fire: Fire) -> bool:
        """Whether a daemon has work to do on it now, so that it is worth watching."""
        if fire.state == "running":
            steps = self._engine.runs.steps(fire.run).values() if fire.run else ()
            states = {it.state for it in steps}
            return "blocked" not in states or not states.isdisjoint(("ready", "running", "waiting"))
        table = schema.fires.c
        ahead = (table.state == "queued") & (table.number < fire.number)
        behind = self.fires.count(ahead | (table.state == "running"), lane=fire.lane)
        return fire.state == "queued" and not (fire.due_at or behind)

    def stands_still(self, lane: str) -> bool:
        """Whether its running fire has a run that no command works on, which may last for days."""
        engine, running = self._engine, self.fires.find(lane=lane, state="running")
        runs = [engine.runs.get(it.run) for it in running if it.run]
        return any(it.state in OPEN and not engine.claims.held(it.subject) for it in runs)

    def due(self) -> list[Due]:
        return [*self.holds.due(), *self.worker.due()]

    def perform(self, kind: str, subject: str) -> None:
        if kind == HOLD:
            self.holds.look(subject)
        else:
            self.worker.work(subject, Silence())

    def _start_run(self, fire: Fire, progress: Progress) -> Callable[[], str]:
        asked, plan = self._engine.asked, fire.plan
        if plan.design is None or self._is_off(plan.workflow):
            raise Refused("off", f"the workflow {plan.workflow} is switched off")
        order = Order(
            kind=WORKFLOW,
            name=plan.workflow,
            design=plan.design,
            actor=fire.actor,
            origin=ORIGIN,
            request=fire.payload or plan.summary or f"{fire.automation} has fired.",
            repo=plan.repo,
            kept={"fire": fire.id},
        )
        place = asked.place(order, progress.step)
        return lambda: asked.store(order, place).id

    def _is_off(self, name: str) -> bool:
        workflows = self._engine.declared.workflows
        found = workflows.asked.get(name)
        return name not in workflows.problems and not (found and found.enabled)


def _stage(fire: Fire) -> object:
    return fire.state, fire.guarded_at
