"""Everything about a turn that is settled before it starts, and costs nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from wloop.api import Agent, Driver, Reading, Refused, TurnContext, Unit
from wloop.api.agents import Confinement
from wloop.jobs.calls import call
from wloop.jobs.providers import Providers
from wloop.profile.config import Config
from wloop.profile.context import Situation
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.turns.confinement import choose
from wloop.turns.job import Progress
from wloop.workspaces.repositories import Repositories
from wloop.workspaces.sandbox import Sandbox


@dataclass(frozen=True, kw_only=True)
class Request:
    intent: Intent
    unit: Unit
    origin: str
    inputs: Mapping[str, InputValue]
    guidance: str = ""
    agent: str = ""
    admit: Callable[[Reading], None] | None = None
    """Raises if the surface that asks may not ask this of the unit as it is now."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    request: Request
    context: TurnContext
    inputs: Mapping[str, InputValue]
    agent: Agent
    driver: Driver
    confinement: Confinement


@dataclass(frozen=True)
class Planner:
    config: Config
    providers: Providers
    repositories: Repositories
    sandbox: Sandbox

    def plan(self, request: Request, progress: Progress) -> Plan:
        _check_lengths(request)
        unit = request.unit
        agent, driver_name = self.config.agent(request.agent)
        driver = self.providers.registry.drivers[driver_name]
        reading = self.providers.read(unit)
        if refusal := request.intent.refusal(unit, reading):
            raise Refused("refused", refusal)
        inputs = request.intent.manifest.inputs
        taking_over = request.intent.manifest.takes_over(request.inputs)
        if request.admit and not taking_over:
            request.admit(reading)
        if request.intent.manifest.owner_only and not (reading.yours or taking_over):
            flags = "".join(f"; add {each.flag}" for each in inputs.values() if each.before)
            raise Refused("owner_only", f"{unit.key} is not yours{flags}")
        confinement, sandboxed = choose(self.config.settings.sandbox.mode, self.sandbox)
        checks = [call(f"the {driver.name} driver", lambda: driver.check(agent)), sandboxed]
        for check in checks:
            if check.fix and check.required:
                raise Refused("not_ready", f"{check.detail}; {check.fix}")
        progress.step(f"{unit.key}: {reading.title}")
        for check in checks:
            if check.fix:
                progress.step(f"Note: {check.detail}. `wloop doctor` has the fix.")
        if request.intent.manifest.start_line:
            progress.step(request.intent.manifest.start_line)
        context, values = self._gather(request, reading, progress)
        return Plan(
            request=request,
            context=context,
            inputs=values,
            agent=agent,
            driver=driver,
            confinement=confinement,
        )

    def preview(self, request: Request, progress: Progress) -> Situation:
        """What a turn would be given, with no agent and no turn."""
        _check_lengths(request)
        reading = self.providers.read(request.unit)
        return Situation(
            turn="0" * 12,
            agent=self.config.agent(request.agent)[0].name,
            unit=request.unit,
            reading=reading,
            inputs=self._gather(request, reading, progress)[1],
            guidance=request.guidance,
            dry_run=True,
        )

    def _gather(
        self, request: Request, reading: Reading, progress: Progress
    ) -> tuple[TurnContext, dict[str, InputValue]]:
        host = self.providers.host("provider", request.unit.provider)
        context = TurnContext(host=host, unit=request.unit, reading=reading)
        context = self._place(request.intent, context, progress)
        inputs = {name: each.zero for name, each in request.intent.manifest.inputs.items()}
        return context, {**inputs, **request.inputs, **self._prepare(request.intent, context)}

    def _place(self, intent: Intent, context: TurnContext, progress: Progress) -> TurnContext:
        workspaces = self.providers.registry.workspaces
        if intent.workspace_kind not in workspaces:
            raise Refused(
                "no_workspace",
                "this version cannot run a turn in a repository that a manifest names",
            )
        workspace = workspaces[intent.workspace_kind]
        if workspace.name == "linked_else_main":
            linked = (it for it in workspaces.values() if it.fallback_for == context.unit.provider)
            workspace = next(linked, workspace)
        theirs = replace(context, host=self.providers.host("workspace", workspace.name))
        checkout = call(f"the {workspace.name} workspace", lambda: workspace.place(theirs))
        if checkout:
            progress.step(f"Fetching {checkout.repo} at {checkout.head[:10]}")
            self.repositories.fetch(checkout)
        return replace(context, checkout=checkout)

    def _prepare(self, intent: Intent, context: TurnContext) -> dict[str, InputValue]:
        if not intent.manifest.role:
            return {}
        role = self.providers.registry.roles[intent.manifest.role]
        theirs = replace(context, host=self.providers.host("role", role.name))
        prepared = call(f"the role {role.name}", lambda: role.prepare(theirs))
        wanted = {name for name, each in intent.manifest.inputs.items() if each.source == "prepare"}
        return {
            name: value if isinstance(value, bool | str) else list(value)
            for name, value in prepared.items()
            if name in wanted
        }


def _check_lengths(request: Request) -> None:
    manifest = request.intent.manifest
    texts = [("the guidance", request.guidance, manifest.guidance.max)]
    for name, value in request.inputs.items():
        texts.append((manifest.inputs[name].flag, str(value), manifest.inputs[name].max))
    for what, text, most in texts:
        if most and len(text) > most:
            raise Refused("too_long", f"{what} has {len(text):,} characters; the limit is {most:,}")
