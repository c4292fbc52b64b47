"""The workflows that there are, starting one, and the planned runs that wait."""

import sqlalchemy as sa

from wloop.api import Refused
from wloop.desk.runs import title_of
from wloop.desk.shapes import Outcome
from wloop.desk.shapes.runs import Planned, WorkflowView
from wloop.profile.workflows.workflow import AskedWorkflow
from wloop.runs.decisions import dismiss_run
from wloop.runs.plan import Item, gates_digest, item_of
from wloop.runs.rows import OPEN, UNBEGUN
from wloop.services import gate_words
from wloop.services.descriptions import Either, starts, state_of
from wloop.services.engine import Engine
from wloop.store.schema import gates, runs
from wloop.turns.placing import OWNER_NAME


def workflows(engine: Engine) -> list[WorkflowView]:
    known = engine.declared.workflows
    loaded: list[Either] = [*known.asked.values(), *known.loaded.values()]
    broken = [
        WorkflowView(name=name, state="broken", problems=list(map(str, problems)))
        for name, problems in known.problems.items()
    ]
    return [*broken, *map(_view, loaded)]


def start(engine: Engine, name: str, request: str, actor: str, repo: str = "") -> Outcome:
    """It fetches the repository, and leaves the run to the daemon."""
    repo = repo.strip()
    # A relative path would be taken from wherever the daemon was started.
    if repo and not (repo.startswith(("/", "~/")) or OWNER_NAME.fullmatch(repo)):
        raise Refused("no_repository", "name the repository as owner/name, or by its full path")
    asked = engine.asked
    run = asked.submit(asked.order(asked.workflow(name), request, actor, repo=repo))
    return Outcome(message=f"Started {name}.", run=run.id)


def planned(engine: Engine, limit: int = 50) -> list[Planned]:
    """Newest first."""
    gated = sa.select(gates.c.run).filter_by(state="open")
    waits = UNBEGUN | (runs.c.state.in_(OPEN) & runs.c.id.in_(gated))
    found = engine.runs.find(waits, runs.c.unit.is_not(None), limit=limit)
    return [_planned(engine, item_of(engine.runs, run)) for run in found]


def apply(engine: Engine, run_id: str, shown: str, actor: str) -> Outcome:
    """`shown` is its digest, or a second click would open whatever gate it has come to since."""
    decisions = engine.flows.decisions
    with engine.store.write():
        item = _item(engine, run_id)
        if gates_digest(engine.runs, item.id) != shown:
            raise Refused("changed", f"run {item.id} no longer waits for that; look again")
        decisions.apply(item, None, actor)
    return Outcome(message=f"Running {item.workflow}.", run=item.id)


def dismiss(engine: Engine, run_id: str, actor: str, reason: str = "") -> Outcome:
    item = dismiss_run(engine.runs, _item(engine, run_id).id, actor, reason)
    return Outcome(message=f"Dismissed {item.workflow}.", run=item.id)


def _item(engine: Engine, run_id: str) -> Item:
    run = engine.runs.get(run_id)
    if not run.unit or run.state not in OPEN:
        raise Refused("not_open", f"run {run.id} is {run.state}, and not in the plan")
    return item_of(engine.runs, run)


def _view(it: Either) -> WorkflowView:
    tasks = [node.task for node in it.design.steps if node.task]
    asked = isinstance(it, AskedWorkflow)
    return WorkflowView(
        name=it.name,
        state=state_of(it),
        summary=it.summary,
        starts=starts(it),
        steps=[node.id for node in it.design.steps],
        can_start=asked and it.enabled,
        needs_request=asked and any(not (task.goal or task.instruction) for task in tasks),
        repo=it.repo if isinstance(it, AskedWorkflow) else "",
    )


def _planned(engine: Engine, it: Item) -> Planned:
    return Planned(
        id=it.id,
        workflow=it.workflow,
        state=it.state,
        unit=it.unit,
        title=title_of(engine, it.unit),
        reason=gate_words.planned(engine, it, translated=True).reason or ", ".join(it.steps),
        due_at=it.due_at,
        digest=gates_digest(engine.runs, it.id),
    )
