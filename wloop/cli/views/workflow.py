"""A workflow and a run of one, drawn as a graph."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from wloop.cli.output import Span, say, say_json, say_table, tell
from wloop.cli.views.graph import NODE, Lanes, draw
from wloop.cli.views.run import Line, evidence, field, headline, mark, outputs, quoted, whereabouts
from wloop.cli.views.terms import PROMPT_LINES, terms
from wloop.lang.amounts import count, money
from wloop.lang.text import clip
from wloop.profile.workflows.design import Node
from wloop.profile.workflows.workflow import AskedWorkflow, Workflow, Workflows
from wloop.runs.reports import RunReport, StepReport
from wloop.services.descriptions import Either, starts, state_of


def outline(it: Either) -> dict[str, Any]:
    return {
        "name": it.name,
        "state": state_of(it),
        "trigger": "asked" if isinstance(it, AskedWorkflow) else it.trigger.kind,
        "provider": None if isinstance(it, AskedWorkflow) else it.provider.id,
        "origin": it.origin,
        "summary": it.summary,
        "steps": [
            {"id": node.id, "use": node.use, "needs": node.needs} for node in it.design.steps
        ],
        "problems": [],
    }


def design_json(it: Either) -> dict[str, Any]:
    shown = outline(it) | it.design.model_dump(mode="json")
    if isinstance(it, Workflow):
        return shown | {name: condition.source for name, condition in it.conditions.items()}
    return shown | {"repo": it.repo, "release_gate": it.release_gate and asdict(it.release_gate)}


def show_workflows(known: Workflows, *, as_json: bool) -> None:
    loaded: list[Either] = [*known.asked.values(), *known.loaded.values()]
    broken = {name: list(map(str, problems)) for name, problems in known.problems.items()}
    if as_json:
        blank = dict.fromkeys(["trigger", "provider", "origin", "summary"])
        unloaded = [
            {"name": name, "state": "broken", **blank, "steps": [], "problems": problems}
            for name, problems in broken.items()
        ]
        say_json([*map(outline, loaded), *unloaded])
    elif not loaded and not broken:
        tell("There is no workflow. Each is a file of your profile: workflows/NAME/workflow.toml")
    else:
        rows = [
            (it.name, outline(it)["state"], starts(it), len(it.design.steps), it.summary)
            for it in loaded
        ]
        faults = [(name, "broken", "", "", problems[0]) for name, problems in broken.items()]
        say_table(["WORKFLOW", "STATE", "STARTS", "STEPS", "SUMMARY"], [*rows, *faults])
        if broken:
            tell("To see every problem: wloop profile check")


def show_design(it: Either, *, full: bool) -> None:
    state = outline(it)["state"]
    say(
        (it.name, "bold"),
        (f"  {it.origin}", "dim"),
        ("" if state == "on" else f"  {state}", "yellow"),
    )
    if it.summary:
        Line(it.summary).say()
    say()
    for line in _heading(it):
        line.say()
    lanes = draw({node.id: node.needs for node in it.design.steps})
    say()
    for node in it.design.steps:
        after = f"after {', '.join(node.needs)}" if node.needs else ""
        facts = " · ".join(filter(None, ["" if node.task else node.use, after]))
        head = (node.id, "bold"), (facts and f"  {facts}", "dim")
        say(*node_spans(lanes[node.id], NODE, "cyan"), *head)
        _beside(
            lanes[node.id], terms(node.task, full=full) if node.task else _arguments(node, full)
        )
    if isinstance(it, AskedWorkflow):
        if gate := it.release_gate:
            passes = f"passes if {gate.step}'s {gate.field} is {' or '.join(gate.passes)}"
            closed = ", and fails when it cannot judge" if gate.fail_closed else ""
            field("gate", f"{passes}{closed}; {count(gate.daily_max, 'run')} a day").say()
            say()
            say(f"For its gate's URL: wloop workflow url {it.name}")
        say(f"To run it: wloop workflow run {it.name} [REQUEST]")


def _heading(it: Either) -> Iterator[Line]:
    yield field("starts", starts(it))
    if isinstance(it, Workflow):
        for name, condition in it.conditions.items():
            yield field(name, condition.source)
    elif it.repo:
        yield field("repo", it.repo)
    if any(node.task for node in it.design.steps):
        usd = "" if it.design.max_usd is None else f" · {money(it.design.max_usd)} in all"
        yield field("caps", f"{count(it.design.max_parallel, 'step')} at once{usd}")


def _arguments(node: Node, full: bool) -> Iterator[Line]:
    for name, value in node.arguments.items():
        if not (name == "text" and node.wording):
            yield field(name, value if isinstance(value, str) else json.dumps(value))
    if node.wording:
        yield from quoted("text", node.wording.text, keep=None if full else PROMPT_LINES)


def show_run(report: RunReport, *, full: bool = False, brief: bool = False) -> None:
    """`brief` is for whoever has just watched it."""
    headline(report, f"Run {report.id} of {report.name}", "")
    if not brief:
        say()
        for line in whereabouts(report):
            line.say()
        if report.request:
            for line in quoted("request", report.request, keep=None if full else PROMPT_LINES):
                line.say()
    say()
    lanes = draw({step.id: step.needs for step in report.steps})
    for step in report.steps:
        say(*step_spans(lanes[step.id], step, report.steps, step.usd))
        _beside(lanes[step.id], _findings(step, full))
    if brief:
        say(f"To see each round: wloop workflow show {report.id} --full")
    if report.state == "running":
        say(f"To stop it: wloop workflow stop {report.id}")
        if not report.unit and (report.reason or any(s.state == "blocked" for s in report.steps)):
            say(f"The daemon goes on with it. To do that here: wloop workflow resume {report.id}")


def _findings(step: StepReport, full: bool) -> Iterator[Line]:
    if step.reason and step.state != "done":
        yield field("why", clip(step.reason, 400))
    for each in step.rounds if full else step.rounds[-1:]:
        if full:
            yield field(f"round {each.n}", f"{each.outcome}, {money(each.usd)}: {each.detail}")
        if each.summary:
            yield from quoted("agent", each.summary, keep=None if full else PROMPT_LINES)
        if full or step.state != "done":
            yield from evidence(each, full=full)
    yield from outputs(step.output, full=full)
    if step.result:
        yield field("changes", f"wloop land {step.turn}")
    elif step.turn:
        yield field("turn", step.turn)


def node_spans(lanes: Lanes, sign: str, style: str) -> list[Span]:
    before, _, after = lanes.at.partition(NODE)
    return [(before, "dim"), (sign, style), (f"{after}  ", "dim")]


def step_spans(
    lanes: Lanes, step: StepReport, among: Sequence[StepReport], usd: float, sign: str = ""
) -> list[Span]:
    usual, style = mark(step.state)
    made = len(step.rounds)
    facts = [f"round {made}" if step.state == "running" else count(made, "round"), money(usd)]
    if step.state == "failed" and step.end:
        facts.insert(0, step.end)
    return [
        *node_spans(lanes, sign or usual, style),
        (f"{step.id:{max(len(each.id) for each in among)}}", "bold"),
        (f"  {step.state:{7 if made else 1}}", style),
        (f"  {' · '.join(facts)}" if made else "", "dim"),
    ]


def _beside(lanes: Lanes, lines: Iterable[Line]) -> None:
    for line in lines:
        line.behind((f"{lanes.below}  ", "dim")).say()
    say((lanes.below.rstrip(), "dim"))
