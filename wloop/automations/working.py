"""Takes the first fire of a lane through its guard, and its turn or its workflow."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from wloop.api import Refused, Throttled
from wloop.automations.fires import MANUAL, WATCH, Fire, Fires
from wloop.automations.guards import guard
from wloop.automations.holds import HOLD
from wloop.automations.intake import is_to_be_held
from wloop.automations.senders import why_ask
from wloop.automations.waking import Waker
from wloop.jobs.calls import explained
from wloop.jobs.claims import Busy, Claim, Claims
from wloop.jobs.due import Due
from wloop.jobs.links import unit_named
from wloop.outbox.rules import Rules
from wloop.profile.automations.automation import Automations, Persona
from wloop.runs.limits import DAY, Blocked, Limits
from wloop.runs.rows import OPEN as RUN_OPEN
from wloop.store.schema import fires, runs
from wloop.turns.history import Turn
from wloop.turns.job import Progress
from wloop.turns.pauses import Paused, Pauses, repo_scope
from wloop.turns.processes.watchdog import Stopped, expect_staying

FIRE, GUARD = "fire", "guard"
"""The kinds of job. Only the first may run an agent."""
PATIENCE = timedelta(hours=1)
"""For how long a fire whose repository or unit cannot be read is tried again."""
UNMENDING = ("no_repository", "no_commits", "no_agent", "not_ready", "not_found", "no_persona")
StartRun = Callable[[Fire, Progress], Callable[[], str]]
"""Fetches what a fire's workflow needs. What it returns stores the run, and gives its id."""


@dataclass(frozen=True, kw_only=True)
class Worker:
    fires: Fires
    claims: Claims
    automations: Automations
    pauses: Pauses
    limits: Limits
    waker: Waker
    rules_of: Callable[[str], Rules]
    start_run: StartRun

    def due(self) -> list[Due]:
        """A guard does not wait for its lane, so that a fire is held or skipped when it comes."""
        store, now, found = self.fires.store, self.fires.store.clock.now(), []
        first = self.fires.heads()
        busy = {fire.lane for fire in first if fire.state == "running"}
        for fire in first:
            at = fire.due_at or fire.created_at
            if fire.due_at and self._has_news(fire):
                at = now
            if self.claims.held(_subject(fire)):
                continue
            if fire.state == "running":
                run = store.row(runs, id=fire.run or "")
                if not (run and run.state in RUN_OPEN):
                    found.append(Due(FIRE, fire.id, now))
            elif not fire.guarded_at:
                found.append(Due(GUARD, fire.id, at))
            elif fire.lane not in busy:
                found.append(Due(FIRE, fire.id, at, agent=not fire.plan.workflow))
        return found

    def work(self, fire_id: str, progress: Progress) -> Fire:
        """One step: its guard, its start, or its end."""
        fire = self.fires.get(fire_id)
        with self.claims.hold(subject := _subject(fire)) as claim:
            fire = self.fires.get(fire_id)
            try:
                if fire.state == "running":
                    self._settle(fire, claim, progress)
                elif fire.state == "queued" and _subject(fire) == subject:
                    self._check(fire)
                    (self._start if fire.guarded_at else self._guard)(fire, claim, progress)
            except Exception as error:
                self._stopped(self.fires.get(fire_id), claim, error)
        return self.fires.get(fire_id)

    def obstacle(self, fire: Fire) -> str:
        """What would keep a queued fire from starting now, other than the one before it."""
        try:
            self._check(fire)
        except Refused as error:
            return "" if isinstance(error, Busy) else str(error)
        return ""

    def _check(self, fire: Fire) -> None:
        """It is asked again as the turn starts."""
        expect_staying()
        chosen = fire.source in (MANUAL, WATCH) or fire.released_by not in (None, HOLD)
        if not chosen and self.automations.is_off(fire.automation):
            raise Refused("off", "the automation is switched off")
        if not chosen and self.automations.is_broken(fire.automation):
            raise Blocked("the automation does not load; `wloop profile check` says why")
        if why := self.fires.shunned(fire.unit):
            raise Refused("halted", why)
        self.waker.extras.check(fire)
        self.pauses.check(repo_scope(fire.plan.repo), f"unit:{fire.unit}")
        if not fire.guarded_at:
            return
        if self.fires.count(state="running", lane=fire.lane):
            raise Busy("busy", "the fire before it is still running")
        if fire.source != MANUAL:
            self._check_budgets(fire)

    def _check_budgets(self, fire: Fire) -> None:
        most, key = self.waker.parts.config.settings.watches.wakes_per_day, "watches.wakes_per_day"
        if fire.source != WATCH:
            automation = self.automations.loaded.get(fire.automation)
            most, key = automation.daily_max if automation else most, "daily_max"
        today = fires.c.started_at > self.fires.store.clock.now() - DAY
        if self.fires.count(today, automation=fire.automation) >= most:
            raise Blocked(f"its fires of 24 hours are used up ({key} = {most})")
        self.limits.check_spend()

    def _guard(self, fire: Fire, claim: Claim, progress: Progress) -> None:
        parts, placement = self.waker.parts, self.waker.place(fire, progress)
        with parts.placer.enter(placement, None, "", fresh=True, tell=progress.step) as space:
            state, why = guard(fire, space, parts.workspaces.sandbox())
        with claim.write():
            if state:
                self.fires.move(fire, state, GUARD, why)
                return
            now = self.fires.store.clock.now()
            self.fires.store.update(
                fires, {"id": fire.id}, guarded_at=now, due_at=None, detail=None
            )
            if is_to_be_held(fire):
                self.fires.hold(fire, GUARD)

    def _start(self, fire: Fire, claim: Claim, progress: Progress) -> None:
        def begin(**what: str) -> None:
            with claim.write():
                self._check(fire)
                now = self.fires.store.clock.now()
                self.fires.move(fire, "running", fire.actor, started_at=now, **what)

        automation = self.automations.loaded.get(fire.automation)
        asks = self.pauses.of_rules() or (automation and why_ask(automation, fire.plan))
        if asks and fire.released_by in (None, HOLD):
            with claim.write():
                self.fires.hold(fire, "wloop", ask=True)
        elif fire.plan.workflow:
            store_run = self.start_run(fire, progress)
            with claim.write():
                begin(run=store_run())
        else:
            rules, persona = self.rules_of(fire.automation), self._persona(fire)
            self.waker.wake(fire, persona, rules, progress, lambda turn: begin(turn=turn.id))
            self._settle(self.fires.get(fire.id), claim, progress)

    def _persona(self, fire: Fire) -> Persona | None:
        """A fire never falls back on the full agent."""
        name = fire.plan.persona
        if name in self.automations.persona_problems:
            raise Blocked(f"the persona {name} does not load; `wloop profile check` says why")
        if name and name not in self.automations.personas:
            raise Refused("no_persona", f"there is no persona {name} any more")
        return self.automations.personas.get(name)

    def _settle(self, fire: Fire, claim: Claim, progress: Progress) -> None:
        """No agent is run, or paid for, again."""
        if run := self.fires.store.row(runs, id=fire.run or ""):
            if run.state in RUN_OPEN:
                return
            state = {"done": "completed", "stopped": "interrupted"}.get(run.state, "error")
            why = f"run {run.id} {run.state}: {run.note}"
        else:
            turns = self.waker.parts.turns
            turns.recover([turns.get(fire.turn or "")])
            if (turn := turns.get(fire.turn or "")).state == "started":
                return
            state, why = _outcome(turn), turn.error if turn.record and turn.error else turn.summary
            if state == "completed" and fire.unit:
                rules = self.rules_of(fire.automation)
                rules.apply(unit_named(fire.unit), progress.step, "", turn=turn.id)
        with claim.write():
            self.fires.move(fire, state, fire.actor, why or None)

    def _stopped(self, fire: Fire, claim: Claim, error: Exception) -> None:
        if fire.state not in ("queued", "running") or isinstance(error, Stopped):
            return
        store, why, code = self.fires.store, explained(error), getattr(error, "code", "")
        now = store.clock.now()
        waits = isinstance(error, Blocked | Paused | Busy | Throttled)
        young = now - (fire.guarded_at or fire.created_at) < PATIENCE
        mendable = isinstance(error, Refused) and code not in UNMENDING and young
        with claim.write():
            if code in ("off", "halted"):
                self.fires.move(fire, "skipped", "wloop", why)
            elif fire.state == "queued" and (waits or mendable):
                later = now + self.waker.parts.config.settings.sweep.fast
                # Only the end of the fire before it makes it due again by itself.
                behind = code == "busy" and self.fires.count(state="running", lane=fire.lane)
                store.update(fires, {"id": fire.id}, due_at=None if behind else later, detail=why)
                if why != fire.detail and not behind:
                    self.fires.log(fire, "blocked", "wloop", why)
            else:
                self.fires.move(fire, "error", "wloop", why)

    def _has_news(self, fire: Fire) -> bool:
        """Whether the pause that it was waiting for is over."""
        said = fire.detail or ""
        return "wloop resume" in said and not self.pauses.behind(said)


def _subject(fire: Fire) -> str:
    return f"lane {fire.lane}" if fire.guarded_at else f"guards of {fire.lane}"


def _outcome(turn: Turn) -> str:
    if turn.state in ("interrupted", "stopped"):
        return "interrupted"
    return "completed" if turn.state == "done" and not turn.error else "error"
