"""Makes a fire of what a trigger saw. Once this has returned or its caller commits, it is kept."""

import secrets
from dataclasses import dataclass

import sqlalchemy as sa

from wloop.api import Refused
from wloop.automations.fires import MANUAL, WATCH, Fire, Fires, Plan, Speaker
from wloop.lang.text import storable
from wloop.profile.automations.automation import Automation
from wloop.profile.workflows.workflow import Workflows
from wloop.store.schema import fires

MAX_PAYLOAD = 64_000
SCHEDULE = "schedule"
_AHEAD = sa.select(fires.c.id).filter_by(lane=sa.bindparam("lane"), state=sa.bindparam("state"))


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    source: str
    """`schedule`, `webhook`, `listen`, `workspace` or `manual`."""
    payload: str = ""
    key: str | None = None
    """A second one with the same key is a duplicate."""
    unit: str | None = None
    """What its drafts answer. Each persona has one conversation about each unit."""
    sender: str | None = None
    speakers: tuple[Speaker, ...] = ()
    persona: str | None = None
    """In place of the automation's. Nothing is no persona."""
    ask: bool = False
    """It waits for a person, whatever the automation says."""
    released_by: str | None = None
    """A person has said that it need not be held."""
    depth: int = 0
    skip: str = ""
    """Why it is only to be recorded."""


@dataclass(frozen=True)
class Intake:
    fires: Fires
    workflows: Workflows

    def add(self, automation: Automation, it: Occurrence) -> tuple[Fire, bool]:
        """The fire, and whether it is new."""
        persona = automation.persona if it.persona is None else it.persona
        workflow = self.workflows.asked.get(automation.workflow)
        plan = Plan(
            summary=automation.summary,
            prompt=automation.prompt,
            workflow=automation.workflow,
            design=workflow.design if workflow else None,
            repo=automation.repo or (workflow.repo if workflow else ""),
            guard=automation.guard,
            guard_timeout=automation.guard_timeout,
            agent=automation.agent,
            model=automation.model,
            persona=persona,
            continues=bool(it.unit),
            speakers=it.speakers,
            ask=it.ask or automation.require_approval,
            hold=automation.hold,
            hold_expires=automation.hold_expires,
        )
        lane = f"{automation.name} {it.unit} {persona}" if it.unit else automation.name
        with self.fires.store.write():
            skip = it.skip or self.fires.shunned(it.unit) or self._overlap(automation, it, lane)
            return self._insert(automation.name, lane, plan, it, skip)

    def wake(
        self, persona: str, prompt: str, *, key: str, tools: list[str] | None, depth: int = 0
    ) -> Fire:
        """Start a turn of a persona's, in its one conversation."""
        plan = Plan(summary=f"Wake {persona}", prompt=prompt, persona=persona, tools=tools)
        # What a weaker persona has said there must not steer a later turn that has more tools.
        plan = plan.model_copy(update={"continues": tools is None})
        lane = f"@{persona}" if tools is None else f"@{persona} limited"
        with self.fires.store.write():
            it = Occurrence(source=WATCH, key=key, depth=depth)
            return self._insert(f"@{persona}", lane, plan, it, "")[0]

    def repeat(self, fire: Fire, actor: str) -> Fire:
        about = Occurrence(
            source=MANUAL,
            payload=fire.payload,
            key=f"again {fire.id}",
            unit=fire.unit,
            sender=fire.sender,
            released_by=actor,
            depth=fire.depth,
        )
        plan = fire.plan.model_copy(update={"guard": ""})
        with self.fires.store.write():
            again, new = self._insert(fire.automation, fire.lane, plan, about, "")
        if not new:
            raise Refused("repeated", f"fire {fire.id} has been run again, as {again.id}")
        return again

    def _overlap(self, automation: Automation, it: Occurrence, lane: str) -> str:
        """A schedule's fires are all alike, so one that waits stands for those after it."""
        states = ["running", "queued"] if automation.overlap == "skip" else []
        for state in states or (["queued"] if it.source == SCHEDULE else []):
            for (other,) in self.fires.store.rows(_AHEAD.params(lane=lane, state=state).limit(1)):
                return f"fire {other} was still {state} (overlap)"
        return ""

    def _insert(
        self, name: str, lane: str, plan: Plan, it: Occurrence, skip: str
    ) -> tuple[Fire, bool]:
        store, now = self.fires.store, self.fires.store.clock.now()
        if it.key and (earlier := store.row(fires, automation=name, key=it.key)):
            return self.fires.get(earlier.id), False
        # A guard gets it in a variable, which takes no NUL and not much more than this.
        payload = storable(it.payload).encode()[:MAX_PAYLOAD].decode(errors="ignore")
        fire = Fire(
            number=0,
            id=secrets.token_hex(6),
            automation=name,
            state="skipped" if skip else "queued",
            source=it.source,
            lane=lane,
            payload=payload,
            plan=plan,
            depth=it.depth,
            key=it.key,
            unit=it.unit,
            sender=it.sender,
            detail=skip or None,
            released_by=it.released_by,
            created_at=now,
            guarded_at=None if plan.guard else now,
            ended_at=now if skip else None,
            **dict.fromkeys(["gate", "turn", "run", "due_at", "started_at"]),
        )
        actor = it.released_by or ("person" if it.source == MANUAL else it.source)
        held = not (skip or plan.guard) and is_to_be_held(fire)
        return self.fires.insert(fire, actor, held=held), True


def is_to_be_held(fire: Fire) -> bool:
    return not fire.released_by and bool(fire.plan.ask or fire.plan.hold)
