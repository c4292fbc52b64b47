"""What each built-in action does, once its row has offered it."""

from wloop.board.actions import Action
from wloop.board.rows import Row
from wloop.desk import outbox, questions, workflows
from wloop.desk.shapes import Outcome
from wloop.profile.workflows.steps import TurnStart
from wloop.runs.decisions import dismiss_run, guide_run
from wloop.services import background, controls, daemon, tracking
from wloop.services.engine import Engine
from wloop.turns.answers import MAX_ANSWER
from wloop.turns.pauses import scopes_of

TRACKING = {
    "track": "tracked",
    "untrack": "untracked",
    "mute": "muted",
    "unmute": "unmuted",
    "take_over": "adopted",
}


def carry_out(engine: Engine, row: Row | None, action: Action, text: str, actor: str) -> Outcome:
    target = action.target
    match action.id:
        case "continue":
            return questions.go_on(engine, target, text, actor)
        case "dismiss":
            return questions.dismiss(engine, target, actor, text)
        case "draft.edit":
            return Outcome(message="The draft is in the outbox.", draft=action.drafts[0])
        case "draft.retry":
            return outbox.retry(engine, action.drafts[0], actor)
        case "open" | "run.enter":
            return Outcome(message="That needs a terminal.", command=f"wloop open {target}")
        case "run.open":
            return Outcome(message=f"Run {target}.", run=target)
        case "run.transcript":
            return Outcome(message=f"Turn {target}.", turn=target)
    assert row
    if target == str(row.unit):
        return Outcome(message=_on_unit(engine, row, action.id, text, actor))
    return _on_planned(engine, action, text, actor)


def _on_planned(engine: Engine, action: Action, text: str, actor: str) -> Outcome:
    target = action.target
    match action.id:
        case "run_now" | "plan_apply":
            workflows.apply(engine, target, action.digest, actor)
            if not daemon.alive(engine.store):
                background.detach("plan", "work", target)
            return Outcome(message=f"{engine.runs.get(target).name} may run now.")
        case "skip" | "plan_dismiss":
            item = dismiss_run(engine.runs, target, actor, text)
            return Outcome(message=f"{item.workflow} is dismissed, until something new happens.")
        case "guide" | "plan_guide":
            guide_run(engine.runs, target, actor, text, _room(engine, target))
            return Outcome(message="Its agent will read your guidance.")
        case "intake_without":
            engine.intakes.go_without_brief(int(target), actor)
            return Outcome(message="It goes on without a brief.")
        case "intake_cancel":
            engine.intakes.move(int(target), "canceled", actor)
            return Outcome(message="The start is canceled.")
    raise NotImplementedError(action.id)


def _room(engine: Engine, run_id: str) -> int:
    """For guidance that none of its turns will refuse."""
    run, profile = engine.runs.get(run_id), engine.declared.profile
    nodes = (node for node in run.graph.steps if node.use == "turn.start")
    steps = (TurnStart.model_validate(node.arguments) for node in nodes)
    intents = (profile.for_step(step.intent, step.role, run.target.provider) for step in steps)
    return min([MAX_ANSWER, *(it.manifest.guidance.max or MAX_ANSWER for it in intents if it)])


def _on_unit(engine: Engine, row: Row, action_id: str, text: str, actor: str) -> str:
    unit = row.unit
    match action_id:
        case "pause":
            engine.pauses.add(f"unit:{unit}", actor, text)
            return f"{unit.key} is paused."
        case "resume":
            controls.resume(engine, f"unit:{unit}", actor)
            return f"{unit.key} is no longer paused."
        case "brief_refresh":
            engine.pauses.check(*scopes_of(unit, row.reading))
            engine.runner.planner.briefs.builder_of(unit)
            background.detach("brief", "refresh", str(unit))
            return "A new brief is being written."
        case "remove" | "remove_force":
            return background.command_says(
                "remove", *["--force"] * (action_id != "remove"), str(unit)
            )
    tracking.change(engine, unit, TRACKING[action_id], actor)
    return f"{unit.key} {tracking.SAID[TRACKING[action_id]]}."
