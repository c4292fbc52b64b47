"""Makes requests of what a person types, and of turns and intakes that were stored."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from wloop.api import Refused, Unit
from wloop.jobs.links import unit_named
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue, WorkspaceTable
from wloop.services import tracking
from wloop.services.actors import person
from wloop.services.catalog import require_offered
from wloop.turns.history import Turn
from wloop.turns.intake import Intake
from wloop.turns.job import Progress
from wloop.turns.joining import POLL_SECONDS, subject
from wloop.turns.pauses import repo_scope
from wloop.turns.requests import Request, RunnerName

if TYPE_CHECKING:
    from wloop.services.engine import Engine

LIKE_AN_ID = re.compile(r"(?=.*\d)[0-9a-f]{4,16}")
LETTING_GO_SECONDS = 10


def by_hand(
    engine: "Engine",
    intent: Intent,
    target: str,
    *,
    inputs: Mapping[str, InputValue],
    guidance: str,
    agent: str = "",
    runner: RunnerName | None = None,
    workspace: str = "",
    actor: str = "",
) -> Request:
    """If the intent captures and `target` names no unit, the words become a new one.

    With no `actor`, it comes from whoever runs this process.
    """
    table, repo = intent.manifest.workspace, ""
    if isinstance(table, WorkspaceTable) and (named := inputs.get(table.repo_input)):
        # It is stored, and "." would mean something else when the turn is resumed.
        repo = engine.placer.repository(str(named))
        inputs = {**inputs, table.repo_input: repo}
    request = Request(
        intent=intent,
        unit=Unit("", ""),
        origin=actor or person(),
        inputs=inputs,
        guidance=guidance,
        agent=agent,
        runner=runner,
        workspace=workspace,
    )
    try:
        request = replace(request, unit=engine.find.unit_for(intent, target))
    except Refused as error:
        if not intent.manifest.target.missing or error.code != "bad_unit":
            raise
        request = _captured(engine, replace(request, guidance=f"{target} {guidance}".strip()), repo)
    if intent.manifest.takes_over(inputs):
        tracking.change(engine, request.unit, "adopted", request.origin)
    return _admitted(engine, request)


def _captured(engine: "Engine", request: Request, repo: str) -> Request:
    intent, words = request.intent, request.guidance
    if not words:
        raise Refused("no_target", f'say what to do, as in: wloop {intent.name} "fix the test"')
    if LIKE_AN_ID.fullmatch(words):
        raise Refused("not_found", f"{words} looks like an id, but names nothing")
    # What would refuse the turn anyway must not leave a unit behind for each attempt.
    request.check_lengths()
    engine.pauses.check(repo_scope(repo))
    if request.runs_as != "own":
        project = engine.declared.config.project(repo)
        engine.crews.ready(request.agent or (project.agent if project else ""))
    ids = [provider.id for provider in intent.providers]
    unit = engine.providers.capture(ids, intent.captured_title(words), words, repo)
    return replace(request, unit=unit, guidance="")


def _admitted(engine: "Engine", request: Request) -> Request:
    return replace(request, admit=partial(require_offered, engine, request.intent, request.unit))


def resuming(engine: "Engine", turn: Turn, guidance: str = "", agent: str = "") -> Request:
    intent = engine.declared.turn_intent(turn.intent or "")
    kept = {
        name: turn.inputs[name]
        for name, each in intent.manifest.inputs.items()
        # A unit that was taken over stays so. The intent may have been edited since.
        if (each.persist or each.before) and type(turn.inputs.get(name)) is type(each.zero)
    }
    if turn.target.provider not in (provider.id for provider in intent.providers):
        raise Refused("no_provider", f"{intent.name} no longer works on {turn.target.provider}")
    return Request(
        intent=intent,
        unit=turn.target,
        origin=person(),
        inputs=kept,
        guidance=guidance,
        agent=agent or (turn.agent if turn.agent in engine.declared.config.agents else ""),
        runner="headless" if turn.runner == "headless" else "session",
        resumes=turn,
    )


def run_intake(engine: "Engine", intake: Intake, progress: Progress) -> Turn:
    def request() -> Request:
        if "resumes" in intake.request:
            return _resumed(engine, intake.request)
        intent, stored = engine.declared.turn_intent(intake.intent), dict(intake.request)
        del stored["queue"]
        stored.pop("machine", None)
        declared = intent.manifest.inputs
        stored["inputs"] = {k: v for k, v in stored["inputs"].items() if k in declared}
        return _admitted(engine, Request(intent=intent, unit=unit_named(intake.unit), **stored))

    return engine.intakes.run(intake.id, request, lambda it: engine.runner.run(it, progress))


def _resumed(engine: "Engine", stored: Mapping[str, str]) -> Request:
    turn, clock = engine.turns.get(stored["resumes"]), engine.store.clock
    agent = stored["agent"] if stored["agent"] in engine.declared.config.agents else ""
    request = replace(resuming(engine, turn, stored["guidance"], agent), origin=stored["origin"])
    # A quick answer can come before the wloop that ran the asking turn has let go of its work.
    for _ in range(int(LETTING_GO_SECONDS / POLL_SECONDS)):
        if not engine.claims.held(subject(request)):
            break
        clock.sleep(POLL_SECONDS)
    return request
