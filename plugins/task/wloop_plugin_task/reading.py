"""Computes a task's facts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from wloop.api import ME, Host, Reading, Standing, TurnView
from wloop_plugin_task.facts import NEVER, LinkSignal, TaskFacts
from wloop_plugin_task.held import Held
from wloop_plugin_task.props import as_facts
from wloop_plugin_task.stored import Task
from wloop_plugin_task.tasks import Tasks

FOLLOW_UP_AFTER = timedelta(days=2)
STARTED_BY_ME = ("mine", "started_by_me", "captured_by_user")
"""The facts by which providers tell that the person started a unit."""


@dataclass(frozen=True)
class Snapshot:
    host: Host
    task: Task
    held: Sequence[Held]

    def reading(self) -> Reading:
        task = self.task
        held, repo = "\n\n".join(map(self._describe, self.held)), self._repo()
        turns = self.host.turns(unit=task.unit)
        return Reading(
            title=task.title,
            basis=_digest(task.title, task.notes, task.repo),
            ref=str(task.unit),
            short=task.short_id,
            facts=self._facts(repo, turns),
            contents="\n\n".join(filter(None, [task.notes, held])),
            data={"Notes": task.notes, "Held": held},
            open=task.open,
            repo=repo,
            standing=self._standing(turns[0] if turns else None),
        )

    def _standing(self, newest: TurnView | None) -> Standing:
        task = self.task
        if task.state in ("inbox", "next") and newest and newest.state == "done":
            reason = f"{newest.intent} is done: {newest.summary}"
            return Standing(kind="result", reason=reason, needs_you=True)
        reasons = {
            "inbox": "it is in your inbox",
            "next": "it is next",
            "waiting": f"it waits on {task.waiting_on or 'someone'}",
        }
        reason = reasons.get(task.state, f"it is {task.state}")
        return Standing(kind=task.state, reason=reason, needs_you=task.state in ("inbox", "next"))

    def _describe(self, held: Held) -> str:
        # An agent could otherwise read any unit, by giving its URL as a result.
        if str(held.unit) not in self.task.chosen:
            return f"It holds {held.unit}, from an earlier turn."
        return held.describe()

    def _repo(self) -> str:
        """Its own, or else the one that a turn was given, so that later turns find that work."""
        if self.task.repo:
            return self.task.repo
        own = self.host.workspaces(unit=self.task.unit)
        return next((each.repo for each in own if each.kind == "repository" and each.repo), "")

    def _facts(self, repo: str, own: Sequence[TurnView]) -> TaskFacts:
        task, host = self.task, self.host
        units = [each.unit for each in self.held]
        turns = [*own, *(turn for unit in units for turn in host.turns(unit=unit))]
        signal, items = self._signal(), Tasks(host).items(task)
        live = [item for item in items if not item.resolution]
        mine = [item for item in live if ME in item.owed_by]
        owed_by = {"inbox": "me", "next": "me", "waiting": task.waiting_on}.get(task.state, "")
        return TaskFacts(
            id=task.id,
            short_id=task.short_id,
            title=task.title,
            captured_by_user=task.captured_by_user,
            repo=repo,
            state=task.state,
            category=task.category,
            since_movement=self._since_movement(own),
            fingerprint=_digest(task.id, task.state, task.updated_at.isoformat(), *map(str, units)),
            prop=as_facts(task.properties),
            unit=str(units[0]) if units else "",
            unit_provider=units[0].provider if units else "",
            units=[str(unit) for unit in units],
            unit_providers=[unit.provider for unit in units],
            link_ended={each.state for each in self.held} == {"ended"},
            link_started_by_me=any(
                first.fact(name) for first in self.held[:1] for name in STARTED_BY_ME
            ),
            link_closure_posted=any(
                first.fact("closure_posted") or host.document(f"closed/{first.unit}")
                for first in self.held[:1]
            ),
            link_signals=[name for name, raised in signal if raised],
            link_signal=signal,
            turns=len(own),
            turns_open_by_hand=sum(
                turn.open and not turn.automated and turn.intent != "chat" for turn in turns
            ),
            turns_running=sum(turn.open and turn.automated and not turn.ended_at for turn in turns),
            gates_open=host.open_gates(task.unit),
            items_open=len(live),
            items_resolved=len(items) - len(live),
            link_owes=sorted({key for item in live for key in item.owed_by}),
            ask_age=max([timedelta(), *(host.now() - item.since for item in mine)]),
            askers=sorted({item.requester for item in mine} - {"", ME}),
            owed_by=owed_by,
            owed_since=task.state_since if owed_by else NEVER,
            check_on=task.state_since + FOLLOW_UP_AFTER if task.state == "waiting" else NEVER,
            wake_until=task.until or NEVER,
        )

    def _since_movement(self, turns: Sequence[TurnView]) -> timedelta:
        # A unit that was not read may have changed a moment ago.
        if any(each.reading is None for each in self.held):
            return timedelta()
        latest = max(
            [
                self.task.updated_at,
                *(turn.ended_at or turn.started_at for turn in turns),
                *(each.changed_at for each in self.held if each.changed_at),
            ]
        )
        return max(self.host.now() - latest, timedelta())

    def _signal(self) -> LinkSignal:
        pulls = {each.unit: each for each in self.held if each.unit.provider == "github"}
        if not pulls:
            return LinkSignal()
        workspaces = [each for unit in pulls for each in self.host.workspaces(unit=unit)]
        return LinkSignal(
            stalled=any(each.fact("stalled") for each in pulls.values()),
            in_loop=any(each.kind == "review" for each in workspaces),
            workspace=any(each.exists for each in workspaces),
        )


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
