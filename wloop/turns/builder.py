"""Makes a brief, by one headless call. The call is a turn, with its cost and its transcript."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from wloop.api import Checkout, Refused, TurnContext
from wloop.jobs.claims import Claim
from wloop.lang.text import fence
from wloop.outbox.payloads import parse
from wloop.profile.briefing import Briefing
from wloop.profile.intent import Intent
from wloop.profile.judgment.conditions import TAG_KEYS, VALUES
from wloop.profile.settings import BriefTable
from wloop.store import schema
from wloop.turns.execution import Executor
from wloop.turns.history import Turn, Turns
from wloop.turns.job import Job, Silence
from wloop.turns.placing import Placer
from wloop.turns.plan import Plan
from wloop.turns.processes.watchdog import Stopped
from wloop.turns.replies import answer_format, last_object
from wloop.turns.requests import Request
from wloop.turns.starting import Starter
from wloop.workspaces.git import git
from wloop.workspaces.repositories import Repositories

TYPES = {"string": str, "integer": int, "boolean": bool, "array": list[str]}
MAX_BRIEF = 20_000


class Brief(BaseModel):
    goal: str = Field(min_length=1, description="What it is for, in one sentence.")
    context: str = Field("", description="What to know before starting on it.")
    risk_why: str = Field("", description="The reason for the risk.")
    open_questions: list[str] = []
    tags: list[str] = Field([], description=f"Each is key:value. Keys: {', '.join(TAG_KEYS)}.")


@dataclass(frozen=True)
class Builder:
    starter: Starter
    executor: Executor
    placer: Placer
    repositories: Repositories

    @property
    def turns(self) -> Turns:
        return self.executor.turns

    @property
    def settings(self) -> BriefTable:
        return self.executor.crews.config.settings.brief

    def build(self, plan: Plan) -> None:
        context = plan.context
        crews, intent, unit = self.executor.crews, plan.request.intent, context.unit
        self.executor.check_headless_budget()
        crew = crews.ready(self.settings.agent) if self.settings.agent else plan.crew
        crew = crew.with_model(self.settings.model or crews.config.settings.headless.model)
        shape = _shape(intent)
        prompt = "\n\n".join(
            [
                f"A brief of {unit}.",
                intent.instructions.text.strip(),
                self._material(context),
                answer_format(shape),
            ]
        )

        def keep(job: Job, claim: Claim) -> None:
            fields = parse(shape, last_object(job.last_words)).model_dump(by_alias=True)
            if len(str(fields)) > MAX_BRIEF:
                raise Refused("too_long", f"it is longer than {MAX_BRIEF:,} characters")
            made = {"basis": context.reading.basis, "version": intent.version, "fields": fields}
            with claim.write():
                whose = {"unit": str(unit), "turn": job.turn_id}
                claim.store.insert(
                    schema.briefs, created_at=claim.store.clock.now(), **whose, **made
                )
            job.last_words = fields["goal"]

        turn = self.call(replace(plan, crew=crew), prompt, keep)
        if turn.error:
            raise Refused("no_brief", f"{turn.error} (turn {turn.id})")

    def call(
        self, plan: Plan, prompt: str, keep: Callable[[Job, Claim], None], role: str = ""
    ) -> Turn:
        """`keep` stores the answer. Only a call with a `role` is its request's own turn."""
        request, store = plan.request, self.turns.store
        turn_id = store.new_id(schema.turns, 12)

        def work(job: Job) -> None:
            job.watchdog.also = lambda: _skip(request)
            plan.crew.driver.run(job)
            keep(job, claim)

        with (
            self.placer.enter(
                plan.placement, request.unit, "", fresh=True, tell=lambda _: None
            ) as space,
            self.turns.claims.hold(f"turn {turn_id}") as claim,
        ):
            with claim.write():
                started = self.starter.start_call(plan, space, turn_id, claim, prompt)
                if role:
                    store.update(schema.turns, {"id": turn_id}, role=role)
                    request.watcher.started(turn_id)
            return self.executor.execute(started, Silence(), work)

    def changed_files(self, checkout: Checkout | None) -> list[str] | None:
        if checkout is None or not checkout.base:
            return None
        return self._diff(checkout, "--name-only", "--no-renames", "-z").split("\0")[:-1]

    def _diff(self, checkout: Checkout, *options: str) -> str:
        path = self.repositories.path(checkout)
        return git(path, "diff", *options, f"{checkout.base}...{checkout.head}")

    def _material(self, context: TurnContext) -> str:
        reading, checkout = context.reading, context.checkout
        parts = {"Its title": reading.title, "Its text": reading.contents}
        if checkout and checkout.base:
            parts["Its files"] = self._diff(checkout, "--stat=200")
            parts["Its diff"] = self._diff(checkout)
        room, shown = self.settings.max_input_bytes, []
        for index, (what, text) in enumerate(parts.items(), start=1):
            # No part but the last may take all the room that is left.
            kept = text.encode(errors="replace")[: room if index == len(parts) else room // 2]
            room -= len(kept)
            cut = ", cut short" if len(kept) < len(text.encode(errors="replace")) else ""
            shown.append(fence(kept.decode(errors="ignore"), what + cut))
        return "\n\n".join(shown)


def _skip(request: Request) -> None:
    if request.watcher.skips_brief():
        raise Stopped("stopped", "nobody waits for it any more")


def _shape(builder: Intent) -> type[Brief]:
    fields: dict[str, Any] = {
        name: (Literal[("", *VALUES[name])], "") for name in Briefing.DIMENSIONS
    }
    for number, (name, each) in enumerate(builder.extra_fields.items()):
        kind: Any = Literal[tuple(each.enum)] if each.enum else TYPES[each.type]
        described = Field(None, alias=name, description=each.description or None)
        fields[f"extra_{number}"] = (kind | None, described)
    return create_model("Brief", __base__=Brief, **fields)
