"""Takes a request all the way to a turn that has ended, in this process."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

from wloop.api import Driver, Refused
from wloop.profile.intent import Intent
from wloop.store import schema
from wloop.turns import headless, joining, terminal
from wloop.turns.doubts import doubt_about
from wloop.turns.execution import Executor, Started
from wloop.turns.history import FINISHED, Turn
from wloop.turns.job import Job, Progress, Silence
from wloop.turns.plan import Plan
from wloop.turns.planning import Planner
from wloop.turns.requests import Request
from wloop.turns.setup import set_up
from wloop.turns.starting import Starter
from wloop.turns.tools.toolbox import Toolbox

ENDED_WELL = (*FINISHED, "asked")
MAX_REMINDERS = 5


@dataclass(frozen=True)
class Runner:
    planner: Planner
    starter: Starter
    executor: Executor

    def run(self, request: Request, progress: Progress) -> Turn:
        """Raises if the turn could not start. Once it has, the result says how it went.

        A turn that the request has joined may still be running.
        """
        turns = self.starter.turns
        request.check_lengths()
        with ExitStack() as stack:
            if joined := joining.claim_or_join(request, turns, self.planner.providers, stack):
                joining.join(request, joined, turns, progress)
                return joined
            if request.runs_as == "headless":
                self.executor.check_headless_budget()
            turn = self._run(self.planner.plan(request, progress), progress)
            self.release(request.intent, turn, progress.step)
        return turn

    def attend(self, plan: Plan) -> Turn:
        """No approval rule runs afterwards: leaving does not say that the work is finished."""
        with self.starter.turns.claims.hold(joining.subject(plan.request)):
            return self._run(plan, Silence())

    def _run(self, plan: Plan, progress: Progress) -> Turn:
        request, turns = plan.request, self.starter.turns
        name = request.intent.workspace_name(request.unit, plan.context.reading)
        turn_id = turns.store.new_id(schema.turns, 12)
        with (
            self.planner.placer.enter(
                plan.placement,
                request.unit,
                name,
                fresh=request.runs_as == "headless",
                tell=progress.step,
            ) as space,
            turns.claims.hold(f"turn {turn_id}") as claim,
        ):
            started = self.starter.start(plan, space, turn_id, claim)
            return self.executor.execute(started, progress, partial(self._work, plan, started))

    def _work(self, plan: Plan, started: Started[Toolbox], job: Job) -> None:
        driver, config = plan.crew.driver, self.planner.crews.config
        working = f"Turn {job.turn_id}: {job.agent.name} is working"
        if started.turn.runner == "terminal":
            terminal.attend(job, driver, self.starter.sessions)
        elif job.headless:
            job.agent = plan.crew.with_model(config.settings.headless.model).agent
            job.progress.step(working)
            driver.run(job)
            headless.settle(job, started.toolbox)
        else:
            workspaces, confirm = self.executor.workspaces, plan.request.confirm
            set_up(job, started.space, plan.placement, config, workspaces, confirm)
            job.progress.step(working)
            converse(driver, job)
        self.attach_url(plan.request.intent, self.starter.turns.get(job.turn_id))

    def attach_url(self, intent: Intent, turn: Turn) -> None:
        providers, rules, record = self.planner.providers, intent.manifest.record, turn.record or {}
        url = record.get("state") == "done" and record.get("outcome", {}).get("url")
        if url and rules and rules.attach_url and providers.holds_units(turn.target.provider):
            # An address that names no unit is still a good outcome.
            with suppress(Refused):
                named = providers.find(url)
                providers.read(named)
                providers.links.add(turn.target, named, "reported")

    def release(self, intent: Intent, turn: Turn, tell: Callable[[str], None]) -> None:
        """Apply the approval rules to the drafts of a turn that has ended."""
        # An agent can record `done` and then crash, which leaves the state and sets the error.
        # One that asks may be asking about its draft, or suspect what it read.
        if turn.state in FINISHED and not turn.error:
            rules = self.starter.rules_of(intent, self.starter.turns.workflow_behind(turn))
            rules.apply(turn.target, tell, self.doubt(intent, turn), turn=turn.id)

    def doubt(self, intent: Intent, turn: Turn) -> str:
        """Why no rule may release its drafts, or nothing."""
        return doubt_about(self.starter.turns, turn) or self._work_left_behind(intent, turn)

    def _work_left_behind(self, intent: Intent, turn: Turn) -> str:
        """Its drafts may speak of work that the agent failed to propose."""
        offered = self.planner.providers.registry.provider(turn.target.provider).deliveries
        theirs = (it for it in offered if it.workspace in ("", intent.manifest.workspace))
        leaders = {it.name for it in theirs if it.order == "first"}
        held = self.starter.rules_of(intent, "").outbox.drafts.find(["held"], turn=turn.id)
        if leaders and turn.result and not any(it.delivery in leaders for it in held):
            return f"its turn left work that no {' or '.join(sorted(leaders))} carries"
        return ""


def converse(driver: Driver, job: Job) -> None:
    """Run the agent, and again for as long as it has something to be reminded of."""
    driver.run(job)
    for _ in range(MAX_REMINDERS):
        if not (job.memory and (reminder := job.reminder())):
            break
        job.again(reminder)
        driver.run(job)
