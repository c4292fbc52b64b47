"""The dispatcher of a team's worker. Each runs what comes to its queue, and one fills the queues.

That one keeps nothing which the rows and the queues do not tell, so any other can take its place.
"""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import partial

from wloop.api import Refused
from wloop.jobs.calls import explained
from wloop.jobs.claims import Busy
from wloop.jobs.due import Due
from wloop.jobs.team import ROSTER, Team
from wloop.server.dispatcher import Dispatcher
from wloop.server.engines import Engines
from wloop.server.journal import Journal
from wloop.server.places import Places
from wloop.server.presence import Presence
from wloop.server.queues.team import TeamQueues
from wloop.server.seating import Seating
from wloop.services import agenda, placement, releases
from wloop.services.engine import Engine
from wloop.store.fences import fenced
from wloop.store.timers import Timers

LOOK_SECONDS = 1.0
"""A lease runs out without a commit, so the team is also read this often."""
COLLECT_SECONDS = 0.15
"""How often the leader asks which jobs have ended, while any is going."""
ELSEWHERE = "elsewhere"
"""The code of a worker's refusal that names another machine."""


class TeamDispatcher(Dispatcher):
    def __init__(
        self, engines: Engines, journal: Journal, presence: Presence, lead: Callable[[bool], None]
    ) -> None:
        super().__init__(engines, journal)
        self._presence, self._lead = presence, lead
        self._team, self._seating, self._leading = Team(), Seating(), False
        self._version: object = None
        self._roster: object = None
        self._last_seen: object = None
        self._last_handed: dict[str, str] = {}
        self._places = Places()
        self._looked_at = self._collected_at = 0.0
        self._clock.now()
        with engines.current() as engine:
            self._queues = TeamQueues(engine.store.url, engine.machine, presence.id, self._job)

    def _tend(self) -> bool:
        moment = time.monotonic()
        with self._engines.current() as engine:
            version, late = engine.store.version(), moment > self._looked_at + LOOK_SECONDS
            if version != self._version or late:
                self._check_queue(engine, anyway=late)
                if self._leading or late:
                    self._look(engine)
                self._version = version
            if late:
                self._looked_at = moment
            if self._leading and late and self._presence.steady:
                self._take_over(engine)
            pause = COLLECT_SECONDS if self._dispatched else LOOK_SECONDS
            if self._leading and moment > self._collected_at + pause:
                self._collect(engine)
                self._collected_at = moment
        return self._leading

    def _check_queue(self, engine: Engine, *, anyway: bool) -> None:
        """To ask DBOS takes several statements, and to read whether a job was added takes one."""
        roster = Timers(engine.store).get(ROSTER)
        last = roster and roster.value.get("last", {}).get(engine.machine)
        if anyway or last != self._last_seen:
            self._queues.wake()
        self._last_seen = last

    def _look(self, engine: Engine) -> None:
        before, self._team = self._team, Team.of(engine.store)
        if [it.id for it in before.takers] != [it.id for it in self._team.takers]:
            self._places, self._collected_at = Places(), 0
        if self._leading != any(it.id == self._presence.id for it in self._team.takers[:1]):
            self._lead(not self._leading)
            self._leading, self._stale = not self._leading, True
            self._agenda, self._dispatched, self._roster, self._collected_at = [], {}, None, 0

    def _take_over(self, engine: Engine) -> None:
        if lapsed := engine.claims.lapsed():
            # First, since a claim tells whether a sender is known to be dead.
            engine.settle()
            with engine.store.write():
                if revoked := [subject for subject in lapsed if engine.claims.revoke(subject)]:
                    note = ", ".join(revoked[:10])
                    engine.store.log("claims.lapsed", engine.machine, None, "daemon", note=note)
            if any(subject.startswith("run ") for subject in revoked):
                releases.stop_orphans(engine)

    def _collect(self, engine: Engine) -> None:
        """Learn what has ended, and take back what is with a worker that will not do it."""
        jobs = self._queues.jobs()
        # Read after the jobs, so that it has each worker that has started one.
        team = Team.of(engine.store)
        trusted = team.living if self._presence.steady else [*team.living, *team.silent]
        running, taking = {it.id for it in trusted}, {it.machine for it in team.takers}
        going = [
            job
            for job in jobs
            if not job.over and (job.worker in running if job.worker else job.machine in taking)
        ]
        self._queues.forget([job for job in jobs if job not in going])
        failures = {job.key: Refused(*job.refusal) for job in jobs if job.refusal}
        for key in [key for key, it in failures.items() if it.code == ELSEWHERE]:
            self._places.pass_on(key, str(failures.pop(key)))
        for key in self._dispatched.keys() - {job.key for job in going}:
            self._agenda = [due for due in self._agenda if (due.kind, due.subject) != key]
            self._note_end(key, failures.get(key))
        most = engine.declared.config.settings.team.parallel
        self._seating.count(team.takers, most, [(job.machine, job.agent) for job in going])
        for job in going:
            self._dispatched.setdefault(job.key, -1)

    def _read(self, now: datetime) -> None:
        super()._read(now)
        self._places.keep({(due.kind, due.subject) for due in self._agenda})

    def _dispatch(self, now: datetime) -> None:
        """It does not wait for an agenda that is stale, since a job reads its rows again."""
        waiting, full = Counter[str](), set[tuple[str, bool]]()
        self._places.begin_look()
        with self._engines.current() as engine:
            where = partial(placement.where, engine)
            for due in self._ready(now):
                machine = self._seat("", due, full)
                if bound := self._places.of(due, where, pressing=bool(machine)):
                    machine = self._seat(bound, due, full)
                if machine:
                    self._hand(due, machine)
                else:
                    waiting[bound] += 1
            self._behind = waiting[""] > 0
            roster = {
                "running": dict(self._seating.jobs),
                "waiting": dict(waiting),
                "last": dict(self._last_handed),
            }
            # This commit is also what makes the others look at their queues.
            if roster != self._roster:
                # A leader's first may have to make the row. Later, every worker waits for this.
                with engine.store.write(aside=self._roster is not None):
                    Timers(engine.store).set(ROSTER, None, roster)
                self._roster = roster

    def _seat(self, bound: str, due: Due, full: set[tuple[str, bool]]) -> str:
        """`full` has the wishes that an older job was refused, so that no younger one passes it."""
        wish = bound, due.agent
        machine = "" if wish in full else self._seating.choose(bound, agent=due.agent)
        if not machine:
            full.add(wish)
        return machine

    def _hand(self, due: Due, machine: str) -> None:
        self._last_handed[machine] = self._queues.add(due, machine)
        self._seating.seat(machine, agent=due.agent)
        self._dispatched[due.kind, due.subject] = self._commits.last_event
        self._places.forget((due.kind, due.subject))

    def _job(self, kind: str, subject: str) -> list[str]:
        if (failure := self._work(kind, subject)) is None:
            return []
        code = failure.code if isinstance(failure, Refused) else "failed"
        if code == "claim_lost":
            self._journal.note("job.lost", f"{kind} {subject}".strip(), str(failure))
        elif not isinstance(failure, Refused | OSError):
            self._journal.note("daemon.trouble", kind, explained(failure), failure)
        return [code, explained(failure)]

    def _perform(self, engine: Engine, kind: str, subject: str) -> None:
        bound = placement.where(engine, Due(kind, subject, engine.store.clock.now()))
        if bound not in ("", engine.machine):
            raise Refused(ELSEWHERE, bound)
        if engine.odd_one_out():
            return
        with ExitStack() as stack:
            try:
                claim = stack.enter_context(engine.claims.hold(f"job {kind} {subject}".strip()))
            except Busy:
                return
            with fenced(claim.check):
                agenda.perform(engine, kind, subject)
            claim.check()

    def _wake(self, now: datetime) -> None:
        self._presence.beat(slept=True)
        self._stale = True
