"""Runs the agent of a turn that has started, and sees to it that it ends in a stated state."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Generic, TypeVar

from wloop.api import Refused, UsageLimit
from wloop.jobs.calls import explained
from wloop.jobs.claims import Claim
from wloop.store import fences
from wloop.store.schema import entries
from wloop.turns.crews import Crew, Crews
from wloop.turns.history import Turn, Turns
from wloop.turns.job import Job, Progress
from wloop.turns.processes.surroundings import Surroundings
from wloop.turns.processes.watchdog import NO_CAPS, Caps, Stopped, Watchdog
from wloop.turns.sessions import Session
from wloop.turns.spending import Day
from wloop.turns.tools.kit import Kit
from wloop.workspaces import collecting
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.space import Space

UNKNOWN_RESET = timedelta(hours=1)
UNRECORDED = "the agent stopped without saying how its turn ended"


Box = TypeVar("Box", bound=Kit, covariant=True)


@dataclass(frozen=True, kw_only=True)
class Started(Generic[Box]):
    turn: Turn
    claim: Claim
    crew: Crew
    session: Session
    space: Space
    toolbox: Box
    caps: Caps | None = None
    """None leaves them to config.toml."""
    collects: bool = True
    """Whether what it changes is kept as a commit when it ends."""


@dataclass(frozen=True)
class Executor:
    turns: Turns
    crews: Crews
    workspaces: Workspaces

    def execute(self, it: Started[Kit], progress: Progress, work: Callable[[Job], None]) -> Turn:
        state, error, job = "interrupted", "it was stopped", None
        result = ""
        try:
            try:
                job = self._job(it, progress)
                self._serve(it, job, work)
                owed = it.turn.owes_record and not self.turns.get(it.turn.id).record
                state, error = ("unrecorded", UNRECORDED) if owed else ("done", "")
            except Exception as failure:
                state, error = self._failed(it, failure)
            result = self._collect(it, progress)
        finally:
            words = job.last_words.strip()[-4000:] if job else ""
            self.turns.end(
                it.claim, it.turn.id, state, error or None, result=result or None, last_words=words
            )
            if it.turn.runner == "headless":
                shutil.rmtree(it.session.home.parent, ignore_errors=True)
        return self.turns.get(it.turn.id)

    def check_headless_budget(self) -> None:
        if self._headless_left() <= 0:
            cap = self.crews.config.settings.headless.per_day_usd
            message = f"headless calls have used ${cap:.2f} in 24 hours (headless.per_day_usd)"
            raise Refused("overspent", message)

    def _headless_left(self) -> float:
        used = Day(self.turns.store).headless()
        return self.crews.config.settings.headless.per_day_usd - used.usd

    def _caps(self, runner: str) -> Caps:
        if runner == "terminal":
            return NO_CAPS
        settings = self.crews.config.settings
        limits = settings.turns
        budgets = [(limits.max_usd, "turns.max_usd")]
        if runner == "headless":
            budgets.append((settings.headless.per_call_usd, "headless.per_call_usd"))
            budgets.append((max(0.01, self._headless_left()), "headless.per_day_usd"))
        usd, key = min(budgets)
        return Caps(
            usd=usd,
            usd_key=key,
            turns=limits.max_turns,
            timeout=limits.timeout,
            silence=limits.silence,
        )

    def _job(self, it: Started[Kit], progress: Progress) -> Job:
        turn, confinement = it.turn, it.crew.confinement
        around = Surroundings(
            workspace=it.space.path,
            objects=it.space.objects,
            session=it.session.home.parent,
            sandbox=self.crews.sandbox if confinement == "bubblewrap" else None,
            read_only=turn.runner == "headless",
            in_place=it.space.in_place,
        )
        around.prepare(it.toolbox.programs)
        caps = it.caps or self._caps(turn.runner)
        return Job(
            agent=it.crew.agent,
            prompt=turn.instructions,
            session=turn.session,
            confinement=confinement,
            headless=turn.runner == "headless",
            memory=it.session.memory,
            turn_id=turn.id,
            remind=it.toolbox.reminder,
            watchdog=Watchdog(caps, partial(self._stopped_by, it)),
            surroundings=around,
            claim=it.claim,
            progress=progress,
        )

    def _stopped_by(self, it: Started[Kit]) -> str:
        """Raises to end an agent whose work could no longer be stored, or paid for."""
        fences.check()
        it.claim.check()
        Day(self.turns.store).check_overrun(it.turn, self.crews.config.settings.turns)
        return self.turns.stopped_by(it.turn.id)

    def _serve(self, it: Started[Kit], job: Job, work: Callable[[Job], None]) -> None:
        from wloop.turns.tools.endpoint import serve

        it.toolbox.on_call = lambda: job.watchdog.called("endpoint")
        it.toolbox.on_post = partial(self._posted, it, job.progress)
        with serve(it.toolbox) as endpoint:
            job.serve_at(endpoint.url, endpoint.token)
            work(job)

    def _posted(self, it: Started[Kit], progress: Progress, text: str, asks: bool) -> None:
        store = self.turns.store
        with it.claim.write():
            store.insert(entries, turn=it.turn.id, at=store.clock.now(), kind="post", text=text)
        progress.step("It says:")
        for line in text.splitlines():
            progress.step(f"  │ {line}")
        if asks:
            progress.step(f"To reply, from another terminal: wloop turn answer {it.turn.id}")

    def _failed(self, it: Started[Kit], failure: Exception) -> tuple[str, str]:
        if isinstance(failure, UsageLimit):
            name, now = it.crew.agent.name, self.turns.store.clock.now()
            until = failure.until if failure.until and failure.until > now else now + UNKNOWN_RESET
            self.crews.pauses.add(f"agent:{name}", "wloop", "it is at its usage limit", until)
            paused = f"{name} is paused until {until.astimezone():%a %H:%M}"
            return "failed", f"{explained(failure)}; {paused}"
        state = failure.code if isinstance(failure, Stopped) else "failed"
        return state, explained(failure)

    def _collect(self, it: Started[Kit], progress: Progress) -> str:
        if it.turn.runner == "headless" or not it.collects:
            return ""
        record = self.turns.get(it.turn.id).record
        message = record["summary"] if record else f"Unfinished work of turn {it.turn.id}"
        try:
            return collecting.collect(self.workspaces, it.space.id, it.turn.id, message)
        except Refused as error:
            progress.step(f"Its changes stay in {it.space.path}, uncollected: {error}")
            return ""
