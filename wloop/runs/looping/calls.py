"""The turns that a step pays for: its worker's and its judges'."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from wloop.api import Refused
from wloop.profile.workflows.tasks import Binding, Judge
from wloop.runs.looping.bench import Bench
from wloop.runs.looping.wording import output_schema
from wloop.runs.rounds import Judged, Round
from wloop.turns.crews import Crew
from wloop.turns.errands import Errand
from wloop.turns.history import Turn
from wloop.turns.job import Job
from wloop.turns.replies import last_object, sole_object
from wloop.turns.runner import converse
from wloop.turns.setup import set_up
from wloop.turns.tools.outputs import OutputKit
from wloop.workspaces.entering import Placement
from wloop.workspaces.space import Space

JUDGE = "judge"
MAX_REASON = 4_000


@dataclass(frozen=True)
class Calls:
    it: Bench

    def work(
        self, now: Round, prompt: str, ready: Callable[[], None], started: Callable[[Turn], None]
    ) -> None:
        """`ready` is called once the workspace is set up, before the agent is in it."""
        it, task = self.it, self.it.task
        goes_on = task.context == "continue" or now.n == 1 or now.found.interruptions

        def work(job: Job, kit: OutputKit) -> None:
            self._prepare(job, it.space)
            ready()
            if not job.headless:
                converse(errand.crew.driver, job)
                return
            errand.crew.driver.run(job)
            record = sole_object(job.last_words, "state", "summary")
            if errand.output and not kit.ended and record:
                kit.end(record)

        def equip(kit: OutputKit) -> None:
            if not kit.duty.headless:
                kit.tools |= it.parts.more_tools(kit.duty, it.actor, now.run, kit.tools)

        errand = replace(
            self._errand(now, prompt, it.parts.crew(task.binding, it.placement.repo), task.binding),
            session=it.kept.get("session", "") if goes_on else "",
            output=output_schema(task),
            equip=equip,
        )
        it.parts.errands.run(errand, it.progress, work, started)

    def judge(self, now: Round, judge: Judge, prompt: str) -> tuple[Turn, Judged | None]:
        """It gets a copy of the files, so nothing that it does can change what it judged."""
        it, verdicts = self.it, list[Judged]()
        crew = it.parts.judge(judge.binding, it.task.binding, it.placement.repo)
        placement = Placement(None, it.placement.repo)

        def work(job: Job, _: OutputKit) -> None:
            self._prepare(job, copy)
            crew.driver.run(job)
            record = it.parts.turns.get(job.turn_id).record or {}
            said = last_object(job.last_words)
            if said and said.get("ok"):
                said = sole_object(job.last_words, "ok", "reason")
            for answer in (record.get("output"), said):
                with suppress(ValidationError):
                    verdicts.append(Judged.model_validate(answer, strict=True))
                    return
            raise Refused("bad_answer", 'its answer is not one JSON object with "ok" and "reason"')

        with it.parts.placer.enter(placement, None, "", fresh=True, tell=lambda _: None) as copy:
            assert now.tree
            it.trees.copy(now.tree, copy.path)
            errand = self._errand(now, prompt, crew, judge.binding)
            errand = replace(errand, space=copy, row={**errand.row, "role": JUDGE})
            turn = it.parts.errands.run(errand, it.progress, work, lambda _: None)
        cut = (each.model_copy(update={"reason": _kept(each.reason)}) for each in verdicts)
        return turn, next(cut, None)

    def _errand(self, now: Round, prompt: str, crew: Crew, binding: Binding) -> Errand:
        it = self.it
        return Errand(
            prompt=prompt,
            title=f"{it.title}, round {now.n}",
            origin=it.actor,
            crew=crew,
            space=it.space,
            caps=it.budget.of_turn(),
            headless=binding.permissions == "read",
            row={"run": now.run, "step": now.step, "round": now.n},
        )

    def _prepare(self, job: Job, space: Space) -> None:
        it, before = self.it, self.it.budget.spent()

        def watch() -> None:
            it.expect_alive()
            it.budget.share(job.watchdog, before)

        job.watchdog.also = watch
        if not (job.headless or space.in_place):
            set_up(job, space, it.placement, it.parts.config, it.parts.workspaces)
        job.surroundings = replace(job.surroundings, toolchain=it.toolchain)


def _kept(reason: str) -> str:
    return reason[:MAX_REASON].encode(errors="replace").decode().replace("\0", "\\x00")
