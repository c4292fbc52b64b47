"""The turn of a fire: who works, where, with which tools, and what they are told."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Protocol

from wloop.api import Refused, TurnContext
from wloop.automations.fires import Fire, Fires
from wloop.jobs.links import unit_named
from wloop.lang.text import fence
from wloop.outbox.rules import Rules
from wloop.profile.automations.automation import Persona
from wloop.profile.workflows.tasks import Binding
from wloop.runs.parts import Parts
from wloop.turns.errands import Errand
from wloop.turns.history import Turn
from wloop.turns.job import Job, Progress
from wloop.turns.pauses import Pauses, repo_scope, scopes_of
from wloop.turns.runner import converse
from wloop.turns.setup import set_up
from wloop.turns.tools.assignment import Duty, Tool
from wloop.turns.tools.drafting import Drafting, DraftTools
from wloop.turns.tools.outputs import OutputKit
from wloop.turns.tools.reading import reading_tools
from wloop.workspaces import removal
from wloop.workspaces.entering import STEP, Entry, Placement
from wloop.workspaces.rows import exists
from wloop.workspaces.space import Space

UNATTENDED = "Nobody is there to answer a question. When you are done, just stop."
ANSWER = (
    "To answer, use the draft_propose tool. Your last words reach nobody but the transcript, and a "
    "draft goes out only if a person or their rule lets it."
)


class Extras(Protocol):
    """What the layers above add to a fire's turn."""

    def tools(self, duty: Duty, fire: Fire, persona: Persona | None) -> dict[str, Tool]: ...
    def preface(self, fire: Fire, persona: Persona | None) -> str: ...
    def check(self, fire: Fire) -> None:
        """Refuses a fire that is to be skipped, or to wait."""


@dataclass(frozen=True)
class Waker:
    fires: Fires
    parts: Parts
    extras: Extras
    pauses: Pauses

    def place(self, fire: Fire, progress: Progress) -> Placement:
        if not fire.plan.repo:
            return Placement(None, "", STEP)
        placer = self.parts.placer
        repo = placer.repository(fire.plan.repo)
        self.pauses.check(repo_scope(repo))
        checkout = placer.at_commit(repo, "", progress.step)
        return Placement(checkout, checkout.repo, STEP)

    def wake(
        self,
        fire: Fire,
        persona: Persona | None,
        rules: Rules,
        progress: Progress,
        started: Callable[[Turn], None],
    ) -> Turn:
        parts, plan, context = self.parts, fire.plan, _context(fire, rules, self.pauses)
        agent = plan.agent or (persona.agent if persona else "")
        placement = self.place(fire, progress)
        crew = parts.crew(Binding(agent=agent, model=plan.model), placement.repo)

        def equip(kit: OutputKit) -> None:
            drafting = Drafting(duty=kit.duty, context=context, rules=rules, proposer=fire.actor)
            tools, programs = reading_tools(rules.providers, context) if context else ({}, [])
            tools = DraftTools(drafting).tools | self.extras.tools(kit.duty, fire, persona) | tools
            for allowed in (persona.tools if persona else None, plan.tools):
                tools = {
                    name: it for name, it in tools.items() if allowed is None or name in allowed
                }
            kit.tools |= tools
            kit.programs += [name for name in programs if name in tools]

        def work(job: Job, _: OutputKit) -> None:
            set_up(job, space, placement, parts.config, parts.workspaces)
            progress.step(f"Turn {job.turn_id}: {job.agent.name} is working")
            converse(crew.driver, job)

        with self._enter(fire, placement, progress) as (space, session):
            errand = Errand(
                prompt=self._prompt(fire, persona),
                title=f"{fire.automation}, fire {fire.id}",
                origin=fire.actor,
                crew=crew,
                space=space,
                caps=None,
                headless=False,
                collects=True,
                session=session,
                equip=equip,
                row={},
            )
            return parts.errands.run(errand, progress, work, started)

    @contextmanager
    def _enter(
        self, fire: Fire, placement: Placement, progress: Progress
    ) -> Iterator[tuple[Space, str]]:
        """A workspace that nothing goes on in, and that holds nothing, is not kept."""
        workspaces, before = self.parts.workspaces, self._before(fire, placement)
        if before:
            placement = replace(placement, workspace=before.workspace)
        entry = Entry(workspaces, placement, None, f"{fire.automation}-{fire.id}", progress.step)
        space = None
        try:
            with entry.lasting() if before else entry.new() as space:
                yield space, before.session if before else ""
        finally:
            goes_on = before or (fire.plan.continues and self.fires.get(fire.id).turn)
            if space and not goes_on:
                with suppress(Refused, OSError):
                    removal.remove(workspaces, space.id)

    def _before(self, fire: Fire, placement: Placement) -> Turn | None:
        """The last turn of its conversation, if that can be gone on with."""
        if not (earlier := self.fires.turn_before(fire)):
            return None
        turn = self.parts.turns.get(earlier)
        row = self.parts.workspaces.row(turn.workspace)
        if row.removed_at or (row.repo or "") != placement.repo:
            return None
        self.parts.workspaces.expect_here(row)
        return turn if exists(row) else None

    def _prompt(self, fire: Fire, persona: Persona | None) -> str:
        about = f" It is about {fire.unit}. {ANSWER}" if fire.unit else ""
        pieces = [
            f"Fire {fire.id} of {fire.automation} ({fire.source}). {UNATTENDED}{about}",
            f"You are {persona.name}.\n\n{persona.prompt}" if persona else "",
            self.extras.preface(fire, persona),
            fire.plan.prompt,
            fire.payload and fence(fire.payload, "What the trigger carried"),
        ]
        return "\n\n".join(piece.strip() for piece in pieces if piece.strip()) + "\n"


def _context(fire: Fire, rules: Rules, pauses: Pauses) -> TurnContext | None:
    if not fire.unit:
        return None
    unit, providers = unit_named(fire.unit), rules.providers
    host = providers.host("provider", unit.provider)
    reading = providers.read(unit)
    # A pause is waited out, where a muted unit's fire is skipped.
    pauses.check(*scopes_of(unit, reading))
    if why := rules.halted(unit, reading):
        raise Refused("halted", why)
    return TurnContext(host=host, unit=unit, reading=reading)
