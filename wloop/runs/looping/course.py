"""Takes a step through its rounds, from wherever its rows say that it stands."""

from collections.abc import Callable

from wloop.runs.looping import wording
from wloop.runs.looping.bench import Bench
from wloop.runs.looping.calls import Calls
from wloop.runs.looping.ends import End, ending, remembered
from wloop.runs.looping.files import Files
from wloop.runs.looping.journal import Journal
from wloop.runs.looping.sources import Sources
from wloop.runs.looping.trial import Trial
from wloop.runs.orders import Previous, PromptCtx, Verdict
from wloop.runs.rounds import Found, Round
from wloop.turns.history import Turn
from wloop.turns.processes.watchdog import expect_staying

MAX_INTERRUPTIONS = 3


class Course:
    def __init__(
        self, it: Bench, setting: wording.Setting, sources: Sources, guard: Callable[[], None]
    ) -> None:
        """`guard` raises if nothing may be paid for now."""
        self._it, self._setting, self._sources, self._guard = it, setting, sources, guard
        self._calls, self._rounds = Calls(it), it.parts.rounds
        self._key = it.attempt.run.id, it.attempt.row.step
        self._memory = max(remembered(it.task), wording.NOTES_OF + 1)
        self._over = self._rounds.latest(*self._key, self._memory)
        self._files = Files(it)
        self._trial = Trial(it, setting, self._files, Journal(it, sources), self._may_pay)

    def run(self) -> End:
        now = self._over.pop() if self._over and self._over[-1].phase != "over" else None
        if now and now.phase == "judge":
            self._trial.check_again_if_changed(now)
        while True:
            if now and now.phase == "execute" and self._has_worked(now):
                self._trial.look(now, self._over)
            elif now and now.phase == "check":
                self._trial.check(now)
            elif now and now.phase == "judge":
                if broke := self._it.budget.broke():
                    return End("overspent", f"{broke}, so round {now.n} was not judged")
                self._trial.judge(now)
            elif now and now.phase == "over":
                self._over, now = [*self._over, now][-self._memory :], None
            elif end := self._ending():
                return end
            else:
                now = self._execute(now)

    def _ending(self) -> End | None:
        it = self._it
        stop = it.attempt.graph.runs.stop_of(it.attempt.run).get("by", "")
        since, broke = it.kept.get("since", 0), it.budget.broke()
        return ending(it.task, self._over, since=since, stop=stop, broke=broke)

    def _has_worked(self, now: Round) -> bool:
        assert now.turn
        turns = self._it.parts.turns
        if (turn := turns.get(now.turn)).state == "started":
            turns.recover([turn])
            turn = turns.get(now.turn)
        return turn.state != "interrupted" or now.found.interruptions + 1 >= MAX_INTERRUPTIONS

    def _execute(self, again: Round | None) -> Round:
        it = self._it
        self._may_pay()
        now = self._planned(again)

        def started(turn: Turn) -> None:
            now.turn = turn.id
            self._rounds.save(now)
            it.attempt.graph.runs.change_step(it.attempt.row, turn=turn.id)
            if turn.runner != "headless":
                it.keep(session=turn.session)
            it.progress.step(f"Round {now.n}: {turn.agent} is working (turn {turn.id})")

        prompt = wording.for_worker(it.task, self._setting, now, self._over)
        self._calls.work(now, prompt, self._files.start, started)
        return now

    def _planned(self, again: Round | None) -> Round:
        """Every prompt is read now, so that a worker's edit does not move this round's bar."""
        it, task, sources = self._it, self._it.task, self._sources
        n = self._over[-1].n + 1 if self._over else 1
        context, edited = (
            PromptCtx(round=n, previous=self._previous(again)),
            it.kept.get("edited", []),
        )
        goal, instruction, *rubrics = (sources.text(each, context, edited) for each in task.prompts)
        request = self._setting.request
        goal = goal or request or instruction
        found = Found(
            goal=goal,
            instruction=instruction or (goal if it.attempt.run.unit else request) or goal,
            rubrics=[rubric or goal for rubric in rubrics],
            copies=sources.copies(task.prompts),
        )
        if again:
            found.interruptions = again.found.interruptions + 1
            found.rubrics, found.copies = again.found.rubrics, again.found.copies
        return Round(*self._key, n, "execute", found, it.parts.turns.store.clock.now())

    def _previous(self, again: Round | None) -> Previous | None:
        cut = wording.INTERRUPTED if again else ""
        for last in self._over[-1:]:
            verdicts = [Verdict(**each.model_dump()) for each in last.found.verdicts[-1:]]
            feedback = f"{cut}\n\n{wording.feedback(last)}".strip()
            return Previous(feedback=feedback, verdict=next(iter(verdicts), None))
        return Previous(feedback=cut) if cut else None

    def _may_pay(self) -> None:
        expect_staying()
        self._guard()
