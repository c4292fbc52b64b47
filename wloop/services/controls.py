"""Pausing, resuming and syncing."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wloop.api import Refused
from wloop.services import background
from wloop.turns.pauses import EVERYTHING, repo_scope

if TYPE_CHECKING:
    from wloop.board.syncing import Synced
    from wloop.services.engine import Engine
    from wloop.turns.intake import Intake


def scope_named(engine: "Engine", what: str, agent: str) -> str:
    """The scope of a pause on this agent, or else on the repository or unit that `what` names."""
    # What is paused can be named even after it is gone.
    named = (f"agent:{agent}", f"repo:{what}", f"unit:{what}")
    for each in engine.pauses.current():
        if each.scope in named:
            return each.scope
    if agent:
        return f"agent:{engine.declared.config.agent(agent)[0].name}"
    try:
        return repo_scope(engine.placer.repository(what))
    except Refused:
        if what.startswith(("/", ".", "~")):
            raise
        return f"unit:{engine.providers.find(what)}"


def resume(engine: "Engine", scope: str, actor: str) -> tuple[list[str], list["Intake"]]:
    """The scopes that were lifted, and the requests that are tried again.

    With no scope, it lifts the pause of everything, and those that would end by themselves.
    """
    timed = [each.scope for each in engine.pauses.current() if each.until]
    scopes = [scope] if scope else [EVERYTHING, *timed]
    lifted = [each for each in scopes if engine.pauses.lift(each, actor)]
    if queued := engine.intakes.requeue():
        background.run_intakes(engine)
    return lifted, queued


def sync(engine: "Engine", providers: Sequence[str]) -> list["Synced"]:
    engine.flows.catch_up()
    results = engine.syncer.sync_all(providers)
    engine.flows.catch_up()
    return results


def expect_synced(results: Sequence["Synced"]) -> None:
    if failed := [f"{each.id}: {each.error}" for each in results if each.error]:
        raise Refused("not_synced", "; ".join(failed))
