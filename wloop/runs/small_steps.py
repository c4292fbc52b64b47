"""The steps that need no agent: wloop's own, and those of plugins."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from wloop.api import Reading, StepContext
from wloop.jobs.calls import call
from wloop.jobs.providers import Providers
from wloop.lang.templates import Templates
from wloop.outbox.drafts import Drafts
from wloop.outbox.rules import Rules
from wloop.profile.workflows.facts import text_data
from wloop.profile.workflows.steps import GateOpen, TurnDismiss
from wloop.runs.attempt import Attempt
from wloop.runs.limits import Blocked, Moot
from wloop.runs.proposing import Proposer
from wloop.turns.answers import Answers
from wloop.turns.history import Turns

MAX_NOTICE = 2_000


@dataclass(frozen=True)
class SmallSteps:
    providers: Providers
    templates: Templates
    turns: Turns
    drafts: Drafts
    rules_of: Callable[[str], Rules]
    """By workflow."""

    def start(self, attempt: Attempt) -> None:
        reading = self.providers.read(attempt.run.target)
        attempt.admit(reading)
        own = {
            "draft.propose": self._propose,
            "notify.self": self._notify,
            "gate.open": self._open_gate,
            "turn.dismiss": self._dismiss,
        }
        own.get(attempt.node.use, self._of_plugin)(attempt, reading)

    def release_draft(self, attempt: Attempt) -> None:
        """The step ends only after the rules have seen its draft, so a crash skips none."""
        assert attempt.row.result
        made = [attempt.row.result["draft"], *attempt.row.result.get("more", ())]
        rules = self.rules_of(attempt.run.name)
        for draft in made:
            rules.apply(attempt.run.target, attempt.progress.step, "", id=draft)
        attempt.finish(", ".join(f"draft {it} is {self.drafts.get(it).state}" for it in made))

    def _propose(self, attempt: Attempt, reading: Reading) -> None:
        rules = self.rules_of(attempt.run.name)
        if Proposer(attempt, reading, rules, partial(self._text, attempt)).propose():
            self.release_draft(attempt)

    def _notify(self, attempt: Attempt, _: Reading) -> None:
        text, run = self._text(attempt, {})[:MAX_NOTICE], attempt.run
        with attempt.claim.write():
            attempt.begin()
            if text:
                self.drafts.store.log("notice", run.id, run.unit, attempt.actor, note=text)
            attempt.finish(text or "its text is empty")

    def _open_gate(self, attempt: Attempt, _: Reading) -> None:
        name, runs = GateOpen.model_validate(attempt.node.arguments).name, attempt.graph.runs
        assert attempt.match
        verdict = attempt.matcher.verdict(attempt.match, "step", name)
        with attempt.claim.write():
            for gate in runs.open_gates(subject=attempt.run.unit, name=name):
                if gate.run != attempt.run.id:
                    raise Blocked(f"run {gate.run} waits at the gate {name}")
            attempt.begin()
            window = verdict.window if verdict.mode == "delay" else None
            asks = {"text": f"the gate {name} is open", "rule": verdict.rule}
            opened = runs.open_gate(attempt.run, "step", name, asks, window)
            attempt.graph.schedule(attempt.row, "waiting", None, asks["text"], gate=opened)
            runs.log(attempt.run, "asked", attempt.actor, asks["text"])
            if verdict.mode in ("run", "send"):
                (gate,) = runs.open_gates(id=opened)
                attempt.graph.release(attempt.run, gate, f"rule:{verdict.rule}")

    def _dismiss(self, attempt: Attempt, _: Reading) -> None:
        reason = TurnDismiss.model_validate(attempt.node.arguments).reason
        run, answers = attempt.run, Answers(self.turns)
        with attempt.claim.write():
            # The unit may itself be the session that the turns ran in.
            ours = self.turns.latest(None, unit=run.unit)
            ours += self.turns.latest(None, session=run.target.key)
            for turn in ours:
                if turn.state == "started":
                    raise Blocked(f"turn {turn.id} is running")
            attempt.begin()
            waiting = [
                turn
                for turn in ours
                if turn.gate or turn.state in ("asked", "answered") or turn is ours[0]
                if answers.waits(turn)
            ]
            for turn in waiting:
                answers.dismiss(turn, attempt.actor, reason)
            attempt.finish(f"dismissed {', '.join(it.id for it in waiting) or 'no turn'}")

    def _of_plugin(self, attempt: Attempt, reading: Reading) -> None:
        name, run = attempt.node.use, attempt.run
        if (step := self.providers.registry.steps.get(name)) is None:
            raise Moot("moot", f"no plugin has the step {name} any more")
        context = StepContext(
            host=self.providers.host("step", name),
            unit=run.target,
            reading=reading,
            arguments=call(name, lambda: step.arguments.model_validate(attempt.node.arguments)),
            workflow=run.name,
        )
        if why := call(f"the step {name}", lambda: step.guard(context)):
            raise Blocked(why, code="guard")
        attempt.begin()
        attempt.finish(call(f"the step {name}", lambda: str(step.run(context))))

    def _text(self, attempt: Attempt, items: Mapping[str, object]) -> str:
        match, wording = attempt.match, attempt.node.wording
        assert match
        assert wording
        data = text_data(match.workflow.name, match.workflow.provider, match.unit, match.facts)
        return self.templates.render(wording.source, {**data, **items}, kind="workflow").strip()
