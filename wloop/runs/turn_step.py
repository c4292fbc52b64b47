"""The step `turn.start`. It lasts until the turn, and whichever continues it, has ended."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from wloop.api import Reading, Refused
from wloop.outbox.decisions import Outbox
from wloop.outbox.draft import OPEN, Draft
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.profile.workflows.steps import TurnStart
from wloop.runs.attempt import Attempt
from wloop.runs.limits import FAILED, UNCONFINED, Blocked, NeedsPerson
from wloop.runs.matching import plain
from wloop.turns.history import FINISHED, Turn, Turns
from wloop.turns.requests import Request, Watcher
from wloop.turns.runner import Runner

UNDER_WAY = ("started", "asked", "answered")
STEP_STATES = {
    **dict.fromkeys(FINISHED, "done"),
    **dict.fromkeys(("dismissed", "stopped"), "dismissed"),
    "replaced": "withdrawn",
}


@dataclass(frozen=True)
class TurnStep:
    profile: Profile
    turns: Turns
    outbox: Outbox
    runner: Callable[[], Runner]
    unconfined: Callable[[], bool]
    """Bubblewrap is wanted, and missing."""

    def start(self, attempt: Attempt) -> None:
        step, run = TurnStart.model_validate(attempt.node.arguments), attempt.run
        intent = self.profile.for_step(step.intent, step.role, run.target.provider)
        if intent is None:
            raise Blocked(f"no intent is loaded for {step.intent or step.role}")
        self._guard(attempt, intent)

        def admit(reading: Reading) -> None:
            attempt.admit(reading)
            if not (reading.yours or attempt.run.applied_by) and self.unconfined():
                raise NeedsPerson("unconfined", UNCONFINED)

        request = Request(
            intent=intent,
            unit=run.target,
            origin=attempt.actor,
            inputs={},
            guidance=run.input.get("guidance", ""),
            runner=step.runner or None,
            stage=step.stage,
            admit=admit,
            watcher=_Watcher(attempt),
        )
        self._settle(attempt, self.runner().run(request, attempt.progress))

    def resume(self, attempt: Attempt) -> None:
        """Go on with a step that has its turn. No agent is run, or paid for, again."""
        assert attempt.row.turn
        self.turns.recover([self.turns.get(attempt.row.turn)])
        turn = self.turns.get(attempt.row.turn)
        if attempt.row.state == "running" and (
            intent := self.profile.intents.get(turn.intent or "")
        ):
            self.runner().release(intent, turn, attempt.progress.step)
        self._settle(attempt, turn)

    def _guard(self, attempt: Attempt, intent: Intent) -> None:
        unit = str(attempt.run.target)
        alike = self._alike(unit, intent.name, intent.manifest.role)
        for turn in alike:
            if turn.state in UNDER_WAY and self.turns.newest_of(turn).id == turn.id:
                doing = "is running" if turn.state == "started" else "waits for you"
                raise Blocked(f"turn {turn.id} {doing}")
        if not attempt.run.applied_by:
            for draft in self._drafts_of(alike, unit):
                if not draft.stale:
                    raise Blocked(f"{draft.subject}, of an earlier turn, waits for you")
            attempt.limits.check_turn(unit)

    def _settle(self, attempt: Attempt, started: Turn) -> None:
        turn = self.turns.newest_of(started)
        if turn.state in FINISHED:
            self._retire_older_drafts(turn, attempt.actor)
        note = f"turn {turn.id} {turn.state}: {turn.summary}".removesuffix(": ")
        broke_off = self._may_be_continued(attempt, turn)
        if turn.state in UNDER_WAY or turn.gate or broke_off:
            with attempt.claim.write():
                attempt.expect_unchanged()
                attempt.graph.schedule(
                    attempt.row, "waiting", None, note, result={"broke_off": broke_off}
                )
        else:
            attempt.finish(note, STEP_STATES.get(turn.state, "failed"))

    def _may_be_continued(self, attempt: Attempt, turn: Turn) -> bool:
        """With no step to follow, there is nothing to keep the run open for."""
        needed = any(attempt.node.id in node.needs for node in attempt.run.graph.steps)
        newest = (
            needed and self._alike(str(attempt.run.target), turn.intent, turn.role)[0].id == turn.id
        )
        return newest and turn.state in FAILED and not turn.gate

    def _retire_older_drafts(self, turn: Turn, actor: str) -> None:
        """A stale draft of a workflow's gives way to the one that was written for the new state."""
        assert turn.unit
        newer = {it.delivery: it for it in self.outbox.drafts.find(turn=turn.id, unit=turn.unit)}
        alike = self._alike(turn.unit, turn.intent, turn.role)
        older = [it for it in alike if it.started_at < turn.started_at]
        older = list(filter(self.turns.workflow_behind, older))
        for draft in self._drafts_of(older, turn.unit):
            successor = newer.get(draft.delivery)
            lasting = successor and successor.state in (*OPEN, "sent")
            if successor and lasting and draft.stale and draft.members[0].id == draft.id:
                with suppress(Refused):
                    self.outbox.retire(draft, actor, f"{successor.subject} takes its place")

    def _alike(self, unit: str, intent: str | None, role: str | None) -> list[Turn]:
        turns = self.turns.latest(None, unit=unit, **{"role": role} if role else {"intent": intent})
        return [turn for turn in turns if not turn.builds]

    def _drafts_of(self, turns: list[Turn], unit: str) -> list[Draft]:
        ids = {turn.id for turn in turns}
        return [draft for draft in self.outbox.drafts.find(OPEN, unit=unit) if draft.turn in ids]


@dataclass(frozen=True)
class _Watcher(Watcher):
    attempt: Attempt

    def started(self, turn_id: str) -> None:
        """Two turns that were both let through cannot both have the last of a budget."""
        attempt = self.attempt
        if attempt.match is None:
            raise Blocked(f"turn {turn_id} is running")
        if not attempt.run.applied_by:
            attempt.limits.check_turn(str(attempt.run.target))
        attempt.begin(turn=turn_id)

    def why(self) -> dict[str, object]:
        match = self.attempt.match
        assert match
        values = {name: plain(match.facts.get(name)) for name in sorted(match.workflow.reads)}
        event = match.cause.get("event", {})
        return {
            "Workflow": match.workflow.name,
            "Trigger": match.workflow.trigger.kind,
            "Event": event.get("kind", ""),
            "EventData": event.get("data", ""),
            "Matched": [
                {"Name": name, "Value": value if isinstance(value, str) else json.dumps(value)}
                for name, value in values.items()
            ],
        }
