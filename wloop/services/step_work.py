"""Which work `wloop land` means by a loop, a run or a step, and what to say before landing it."""

from dataclasses import dataclass

import sqlalchemy as sa

from wloop.api import Refused
from wloop.lang.text import one_line
from wloop.lang.validation import not_one_of
from wloop.runs.addresses import address, command, described
from wloop.runs.reports import Reports, StepReport
from wloop.runs.rows import OPEN, Run
from wloop.services.engine import Engine
from wloop.store.database import Row
from wloop.store.schema import turns, workspaces
from wloop.workspaces.rows import exists

JUDGE = "judge"


@dataclass(frozen=True, kw_only=True)
class StepWork:
    name: str
    turn: Row
    """Its worker's last."""
    workspace: Row
    commit: str
    """Nothing if it broke off, and its work has yet to be gathered."""
    newest: bool
    """Nothing else has worked in that workspace since."""
    notes: list[str]


def step_work(engine: Engine, run: Run, step: str) -> StepWork:
    """With no step, the run's one result."""
    report = Reports(engine.runs, engine.claims).of(run.id)
    steps, name = {it.id: it for it in report.steps}, described(run, step)
    if step and step not in steps:
        raise Refused("not_found", f"the step {not_one_of(step, list(steps))}")
    asked = [steps[step]] if step else report.steps
    if _is_running(engine, run, asked):
        ways = f"wait for it, or end it with `{command(run, 'stop')}`"
        raise Refused("running", f"{name} is still running; {ways}")
    works = [work for it in asked if (work := _of_step(engine, run, it, report.flags))]
    # A step that goes on in another's workspace holds that one's changes too.
    works.sort(key=lambda work: work.turn.started_at)
    choices = list({work.workspace.id: work for work in works}.values())
    if len(choices) > 1:
        listed = ", ".join(f"wloop land {work.name}" for work in choices)
        raise Refused("ambiguous", f"{name} has results in several workspaces; choose: {listed}")
    if not choices:
        raise nothing(name)
    return choices[0]


def nothing(name: str) -> Refused:
    return Refused("nothing", f"{name} has no changes to a repository, so there is nothing to land")


def _is_running(engine: Engine, run: Run, steps: list[StepReport]) -> bool:
    live = [it for it in steps if it.state in ("pending", "blocked", "running")]
    if run.state not in OPEN or not live:
        return False
    rows = engine.runs.steps(run.id)
    subjects = [run.subject, *(rows[it.id].subject for it in live if it.id in rows)]
    return any(map(engine.claims.held, subjects))


def _of_step(engine: Engine, run: Run, step: StepReport, flags: list[str]) -> StepWork | None:
    workers = sa.select(turns).where(turns.c.role.is_distinct_from(JUDGE))
    workers = workers.order_by(turns.c.started_at.desc()).limit(1)
    if not (found := engine.store.rows(workers.filter_by(run=run.id, step=step.id))):
        return None
    turn, space = found[0], engine.store.row(workspaces, id=found[0].workspace)
    assert space
    engine.whereabouts.expect(
        engine.whereabouts.of(space), f"the work of {described(run, step.id)}"
    )
    if space.kind == "own":
        message = f"{described(run, step.id)} worked in {space.path} itself"
        raise Refused("nothing", f"{message}, so there is nothing to land")
    newest = engine.store.rows(workers.filter_by(workspace=space.id))[0].id == turn.id
    ended = step.state in ("done", "failed", "stopped")
    # The step's own is stale if it was resumed and then broke off. Its last turn's never is.
    commit = (turn.result if ended else None) or ""
    ungathered = step.state != "done" and newest and exists(space)
    if not engine.workspaces.copy(space):
        return None
    if not (commit or (ungathered and engine.workspaces.changes(space.id))):
        commit = (space.landed if ungathered else step.result) or ""
        if not commit:
            return None
    notes = []
    if step.state != "done":
        how = f"ended {step.end or step.state}" if ended else "was interrupted"
        why = f": {one_line(step.reason)}" if ended and step.reason else ""
        notes.append(f"This work is not verified, since {described(run, step.id)} {how}{why}")
    if not newest:
        notes.append(f"Later work in {space.name} is left out; `wloop land {space.name}` has it.")
    # Those of other steps too, since what they did may be in this one's result.
    notes += [f"Flagged: {one_line(flag)}" for flag in flags]
    name = address(run, step.id)
    return StepWork(
        name=name, turn=turn, workspace=space, commit=commit, newest=newest, notes=notes
    )
