"""Everything about a turn that is settled before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from wloop.api import Reading, Refused, TurnContext
from wloop.jobs.calls import call
from wloop.jobs.providers import Providers
from wloop.profile.context import Situation
from wloop.profile.manifest import InputValue
from wloop.turns.briefs import Briefs
from wloop.turns.crews import Crew, Crews
from wloop.turns.job import Progress
from wloop.turns.pauses import repo_scope
from wloop.turns.placing import Placer
from wloop.turns.plan import Plan
from wloop.turns.requests import Request
from wloop.workspaces.entering import Placement

LASTING = ("session", "terminal")
"""The runners whose workspace is there to resume in."""


@dataclass(frozen=True)
class Planner:
    providers: Providers
    crews: Crews
    placer: Placer
    briefs: Briefs

    def plan(self, request: Request, progress: Progress, crew: Crew | None = None) -> Plan:
        request.check_lengths()
        config, unit, manifest = self.crews.config, request.unit, request.intent.manifest
        self.crews.pauses.check(f"unit:{unit}")
        reading = self.providers.read(unit, request.reading)
        if not request.resumes:
            self._admit(request, reading)
        # Unless a project may choose the agent, one that is not ready is refused before a fetch.
        if request.agent or not any(each.agent for each in config.settings.projects):
            crew = crew or self.crews.ready(request.agent)
        progress.step(f"{unit.key}: {reading.title}")
        if manifest.start_line and not request.resumes:
            progress.step(manifest.start_line)
        context, placement, inputs = self._gather(request, reading, progress)
        self.crews.pauses.check(repo_scope(placement.repo))
        project = config.project(placement.repo)
        crew = crew or self.crews.ready(project.agent if project else "")
        for note in crew.notes:
            progress.step(f"Note: {note}. `wloop doctor` has the fix.")
        plan = Plan(request=request, context=context, placement=placement, inputs=inputs, crew=crew)
        briefing = self.briefs.for_turn(plan, progress)
        if not request.resumes:
            self._refuse(request, reading, briefing.facts(manifest.brief.need))
        # A fetch and a brief can take minutes.
        self.crews.pauses.check(
            f"unit:{unit}", repo_scope(placement.repo), f"agent:{crew.agent.name}"
        )
        request.watcher.reached("starting")
        return replace(plan, briefing=briefing)

    def preview(self, request: Request, progress: Progress) -> Situation:
        """What a turn would be given, with no agent and no turn."""
        request.check_lengths()
        reading = self.providers.read(request.unit)
        context, _, inputs = self._gather(request, reading, progress)
        return Situation(
            turn="0" * 12,
            agent=self.crews.config.agent(request.agent)[0].name,
            unit=request.unit,
            reading=reading,
            inputs=inputs,
            guidance=request.guidance,
            briefing=self.briefs.known(request.unit, reading, context.checkout),
            dry_run=True,
        )

    def _admit(self, request: Request, reading: Reading) -> None:
        manifest = request.intent.manifest
        self._refuse(request, reading, None)
        taking_over = manifest.takes_over(request.inputs)
        if request.admit and not taking_over:
            request.admit(reading)
        if manifest.owner_only and not (reading.yours or taking_over):
            flags = "".join(f"; add {it.flag}" for it in manifest.inputs.values() if it.before)
            raise Refused("owner_only", f"{request.unit.key} is not yours{flags}")

    def _refuse(
        self, request: Request, reading: Reading, brief: Mapping[str, object] | None
    ) -> None:
        if refusal := request.intent.refusal(request.unit, reading, brief):
            raise Refused("refused", refusal)

    def _gather(
        self, request: Request, reading: Reading, progress: Progress
    ) -> tuple[TurnContext, Placement, dict[str, InputValue]]:
        intent, resumed = request.intent, request.resumes
        host = self.providers.host("provider", request.unit.provider)
        context = TurnContext(host=host, unit=request.unit, reading=reading)
        inputs = {name: each.zero for name, each in intent.manifest.inputs.items()}
        placement = self.placer.place(
            intent,
            context,
            {**inputs, **request.inputs},
            given=request.workspace,
            resumed=resumed.workspace if resumed and resumed.runner in LASTING else "",
            tell=progress.step,
        )
        context = replace(context, checkout=placement.checkout)
        # What a resumed turn kept of the role's values wins over the role's new ones.
        return context, placement, {**inputs, **self._prepare(request, context), **request.inputs}

    def _prepare(self, request: Request, context: TurnContext) -> dict[str, InputValue]:
        intent, by_hand = request.intent, request.origin.startswith("person:")
        if not intent.manifest.role:
            return {}
        role = self.providers.registry.roles[intent.manifest.role]
        theirs = replace(context, host=self.providers.host("role", role.name))
        prepared = call(f"the role {role.name}", lambda: role.prepare(theirs))
        wanted = {
            name
            for name, each in intent.manifest.inputs.items()
            if each.source == "prepare" and (by_hand or not each.by_hand_only)
        }
        return {
            name: value if isinstance(value, bool | str) else list(value)
            for name, value in prepared.items()
            if name in wanted
        }
