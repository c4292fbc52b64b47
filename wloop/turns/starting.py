"""Starts a planned turn: its session, its instructions, its row and its effects, together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from wloop.api import Refused
from wloop.jobs.claims import Claim
from wloop.jobs.providers import Providers
from wloop.outbox.rules import Rules
from wloop.profile.context import Situation
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.store import schema
from wloop.turns import headless, terminal
from wloop.turns.answers import Answers
from wloop.turns.execution import Started
from wloop.turns.history import Turn, Turns, workflow_named
from wloop.turns.joining import subject
from wloop.turns.plan import Plan
from wloop.turns.recall import earlier, open_items, resume_data
from wloop.turns.sessions import Session, Sessions
from wloop.turns.tools.assignment import Assignment, MoreTools, schema_of
from wloop.turns.tools.toolbox import Toolbox
from wloop.workspaces.space import Space


@dataclass(frozen=True)
class Starter:
    profile: Profile
    providers: Providers
    turns: Turns
    sessions: Sessions
    rules_of: Callable[[Intent, str], Rules]
    """For an intent, and the workflow behind its turn."""
    more_tools: MoreTools

    def start(
        self, plan: Plan, space: Space, turn_id: str, claim: Claim, session: Session | None = None
    ) -> Started[Toolbox]:
        request = plan.request
        intent, runner = request.intent, request.runs_as
        rules = intent.manifest.record
        toolbox = self.toolbox(plan, turn_id, claim)
        with claim.write():
            self._overtake(plan)
            situation = self._situation(plan, space, turn_id)
            instructions = (
                terminal.INSTRUCTIONS if runner == "terminal" else intent.render(situation)
            )
            if runner == "headless":
                instructions = headless.prompt(
                    self.profile.wrapper, situation, plan.placement.repo, instructions, toolbox
                )
            session = session or self._session(plan, space, situation)
            turn = self._insert(
                plan,
                space,
                session,
                toolbox,
                id=turn_id,
                guidance=situation.guidance,
                instructions=instructions,
                reports=intent.manifest.reports and runner != "terminal",
                owes_record=intent.owes_record(situation) and runner != "terminal",
                missing_gate=(rules and rules.missing) or None,
            )
            request.watcher.started(turn_id)
            if not request.resumes:
                self._apply_effects(plan, turn_id)
        return Started(
            turn=turn, claim=claim, crew=plan.crew, session=session, space=space, toolbox=toolbox
        )

    def start_call(
        self, plan: Plan, space: Space, turn_id: str, claim: Claim, prompt: str
    ) -> Started[Toolbox]:
        """Start a builder's call, which has no tools and is no part of its unit's history."""
        request, crew = plan.request, plan.crew
        toolbox = self.toolbox(plan, turn_id, claim)
        with claim.write():
            session = self.sessions.add(
                name=f"{request.intent.name} {request.unit}",
                title=request.intent.name,
                **_whose(plan, space),
            )
            row = {"instructions": prompt, "guidance": "", "reports": False}
            turn = self._insert(plan, space, session, toolbox, id=turn_id, **row)
        return Started(
            turn=turn, claim=claim, crew=crew, session=session, space=space, toolbox=toolbox
        )

    def _insert(
        self, plan: Plan, space: Space, session: Session, toolbox: Toolbox, **values: Any
    ) -> Turn:
        request, intent, store = plan.request, plan.request.intent, self.turns.store
        store.insert(
            schema.turns,
            state="started",
            origin=request.origin,
            runner=request.runs_as,
            session=session.id,
            workspace=space.id,
            head=space.head or None,
            tools=list(toolbox.tools),
            output_schema=schema_of(toolbox.record),
            confinement=plan.crew.confinement,
            unit=str(request.unit),
            basis=plan.context.reading.basis,
            intent=intent.name,
            intent_version=intent.version,
            role=intent.manifest.role or None,
            inputs=_stored_inputs(plan),
            resumes=request.resumes and request.resumes.id,
            started_at=store.clock.now(),
            **values,
        )
        turn = self.turns.get(values["id"])
        store.log("turn.started", turn.id, turn.unit, request.origin, intent=intent.name)
        return turn

    def toolbox(self, plan: Plan, turn_id: str, claim: Claim) -> Toolbox:
        intent, resumed = plan.request.intent, plan.request.resumes
        behind = (
            self.turns.workflow_behind(resumed) if resumed else workflow_named(plan.request.origin)
        )
        return Toolbox(
            Assignment(
                turn=turn_id,
                earlier=[each.id for each in self.turns.thread(plan.request.resumes)],
                intent=intent,
                context=plan.context,
                briefing=plan.briefing,
                headless=plan.request.runs_as == "headless",
                records=self.profile.records,
                claim=claim,
                turns=self.turns,
                rules=self.rules_of(intent, behind),
                more_tools=self.more_tools,
            )
        )

    def _overtake(self, plan: Plan) -> None:
        request = plan.request
        if request.runs_as == "terminal":
            return
        if request.resumes:
            answers, resumed = Answers(self.turns), self.turns.get(request.resumes.id)
            answers.expect_waiting(resumed)
            if resumed.answer != request.resumes.answer:
                raise Refused("changed", f"turn {resumed.id} has just been given another answer")
            answers.settle(resumed, request.origin)
            return
        for turn in self.turns.latest(None, unit=str(request.unit), intent=request.intent.name):
            if subject(replace(request, inputs=turn.inputs)) == subject(request):
                self.turns.replace(turn, request.origin)

    def _situation(self, plan: Plan, space: Space, turn_id: str) -> Situation:
        request = plan.request
        before = [request.resumes.guidance] if request.resumes else []
        situation = Situation(
            turn=turn_id,
            agent=plan.crew.agent.name,
            unit=request.unit,
            reading=plan.context.reading,
            inputs=plan.inputs,
            guidance="\n\n".join(filter(None, [*before, request.guidance, *self._unread(plan)])),
            history=earlier(self.turns, request.unit, self.profile.intents),
            briefing=plan.briefing,
            headless=request.runs_as == "headless",
            planned=request.stage,
            extras={
                "Local": space.local,
                "Why": request.watcher.why(),
                "Items": open_items(self.turns, request.unit),
            },
        )
        if request.resumes:
            resume = resume_data(self.turns, request.resumes, plan.context)
            return replace(situation, extras={**situation.extras, "Resume": resume})
        return situation

    def _unread(self, plan: Plan) -> list[str]:
        """What was said to earlier turns too late for them."""
        request, turns = plan.request, schema.turns.c
        handed = request.resumes or "turn.guidance_handed" in request.intent.manifest.effects
        if not handed or request.runs_as == "terminal":
            return []
        ours = (turns.unit == str(request.unit), turns.intent == request.intent.name)
        return [each.text for each in self.turns.gates.take(*ours, turns.state != "started")]

    def _session(self, plan: Plan, space: Space, situation: Situation) -> Session:
        request = plan.request
        table = request.intent.manifest.session
        assert table
        same = _whose(plan, space)
        mine = {"title": table.title, **same}
        if request.runs_as == "terminal" and request.resumes:
            self.sessions.change(request.resumes.session, closed_at=None)
        if request.runs_as != "headless" and (request.resumes or table.strategy == "reuse_live"):
            which = {"id": request.resumes.session, **same} if request.resumes else mine
            if found := self.sessions.newest(closed_at=None, **which):
                return found
        name = request.intent.session_name(situation, space.name, self.turns.store.clock.now())
        return self.sessions.add(name=name, closes_when_done=table.close_when_done, **mine)

    def _apply_effects(self, plan: Plan, turn_id: str) -> None:
        unit, effects = plan.request.unit, self.providers.registry.effects
        ours = [
            name
            for name in dict.fromkeys(plan.request.intent.manifest.effects)
            if effects[name].provider in (unit.provider, "any")
        ]
        self.providers.apply(ours, unit, plan.context.reading.basis, turn_id)


def _whose(plan: Plan, space: Space) -> dict[str, str]:
    agent = {"agent": plan.crew.agent.name, "driver": plan.crew.driver.name}
    return {"unit": str(plan.request.unit), "workspace": space.id, **agent}


def _stored_inputs(plan: Plan) -> Mapping[str, object]:
    declared = plan.request.intent.manifest.inputs
    kept = {name: value for name, value in plan.inputs.items() if declared[name].persist}
    return {**kept, **plan.request.inputs}
