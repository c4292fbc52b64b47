"""A loop, as text and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from wloop.cli.output import say
from wloop.cli.views.run import (
    OUTPUT_LINES,
    Line,
    evidence,
    field,
    headline,
    mark,
    outputs,
    quoted,
    warnings,
    whereabouts,
)
from wloop.lang.amounts import count, money
from wloop.lang.text import clip

if TYPE_CHECKING:
    from wloop.profile.workflows.tasks import Task
    from wloop.runs.reports import RoundReport, RunReport

OPEN = ("running", "unfinished")
EARLIER_LINES = 4
"""Of a check's output, in a round before the last."""


def loop_json(report: "RunReport") -> dict[str, Any]:
    shown = asdict(report)
    (step,) = shown.pop("steps")
    for key in ("kind", "unit", "request"):
        del shown[key]
    keys = ("output", "result", "turn", "session", "workspace", "rounds")
    return shown | {key: step[key] for key in keys}


def show_loop(report: "RunReport", task: "Task", *, full: bool) -> None:
    from wloop.cli.views.terms import terms

    (step,) = report.steps
    _headline(report)
    say()
    for line in [*terms(task, full=full), *whereabouts(report)]:
        line.say()
    if step.session:
        field("session", step.session).say()
    for each in step.rounds:
        say()
        for line in _round(each, full=full, last=each is step.rounds[-1]):
            line.say()
    say()
    _conclusion(report, task, full=full)


def show_end(report: "RunReport", task: "Task") -> None:
    _headline(report)
    if report.state != "done":
        for last in report.steps[0].rounds[-1:]:
            for line in evidence(last, full=False):
                line.behind("  ").say()
    _conclusion(report, task, full=False)
    say(f"To see each round: wloop loop show {report.id}")


def _headline(report: "RunReport") -> None:
    rounds = report.steps[0].rounds
    midway = rounds and rounds[-1].outcome in OPEN
    far = f" in round {len(rounds)}" if midway else f" after {count(len(rounds), 'round')}"
    headline(report, f"Loop {report.id}", far)


def _round(it: "RoundReport", *, full: bool, last: bool) -> Iterator[Line]:
    sign, style = mark(it.outcome)
    files = "" if it.outcome in OPEN else "files changed" if it.changed else "no change"
    turns = it.turns and f"turn{'s' * (len(it.turns) > 1)} {', '.join(it.turns)}"
    facts = " · ".join(filter(None, [money(it.usd), files, turns or ""]))
    head = (f"{sign} Round {it.n}", f"bold {style}"), (f"  {it.outcome}  ", style)
    yield Line(facts, "dim", head, ("  ",))
    lines = [*warnings(it.flags)]
    # A judge's no is the reason, and follows in full.
    if all(verdict["ok"] for verdict in it.verdicts):
        why = it.detail if full else clip(it.detail, 400)
        lines.append(field("phase" if it.outcome in OPEN else "why", why))
    if it.summary:
        lines += quoted("agent", it.summary, keep=None if full else EARLIER_LINES)
    lines += evidence(it, full=full, keep=OUTPUT_LINES if last else EARLIER_LINES)
    yield from (line.behind("  ") for line in lines)


def _conclusion(report: "RunReport", task: "Task", *, full: bool) -> None:
    from wloop.services.descriptions import resume_command

    (step,) = report.steps
    for line in outputs(step.output, full=full):
        line.behind("  ").say()
    if step.result:
        what = "its changes" if report.state == "done" else "its unfinished changes"
        say(f"To see {what} and merge them: wloop land {report.id}")
    elif report.state == "done" and not any(each.changed for each in step.rounds):
        say("It changed no file.")
    if report.state == "running":
        say(f"To stop it: wloop loop stop {report.id}")
    elif command := resume_command(report, task):
        say(f"To go on: {command}")
