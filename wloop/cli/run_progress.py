"""A loop or a workflow as it runs, on stderr."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

from rich.console import Group
from rich.text import Text

from wloop.api import Spend
from wloop.cli.output import Span, say, tell
from wloop.cli.progress import LiveStatus, marked, room_for_entry
from wloop.cli.views.graph import Lanes, draw
from wloop.cli.views.workflow import step_spans
from wloop.lang.amounts import money, span
from wloop.lang.text import clip
from wloop.runs.reports import RunReport, StepReport

FRESH_FOR = 0.4
"""Seconds between two readings of the store."""
PHASES = {"check": "checking", "judge": "judging"}


@dataclass
class StepProgress:
    prefix: str
    printing: bool
    latest: tuple[str, str] = ("", "")

    def step(self, text: str) -> None:
        self._show(text, "dim")

    def entry(self, kind: str, text: str) -> None:
        if mark := marked(kind, text):
            sign, style = mark
            self._show(f"{sign} {text}", style, "  ")

    def spend(self, spend: Spend) -> None:
        """The store has it, with that of the turns before."""

    def _show(self, text: str, style: str, indent: str = "") -> None:
        line = clip(text, room_for_entry())
        self.latest = line, style
        if self.printing:
            say((self.prefix, "dim"), (indent + line, style), err=True)


class Watcher(LiveStatus):
    """Prints a line for each thing that happens. A terminal also gets a live status."""

    noun = "Loop"

    def __init__(self, report: Callable[[str], RunReport]) -> None:
        self._read = report
        self._run = ""
        self._report: RunReport | None = None
        self._read_at = 0.0
        self._steps: dict[str, StepProgress] = {}
        super().__init__(self._frame, per_second=8)

    def tell(self, text: str) -> None:
        tell(text)

    def began(self, run_id: str) -> None:
        self._run = run_id
        tell(f"{self.noun} {run_id} is running. Ctrl-C stops it.")

    def of(self, step: str) -> StepProgress:
        return self._steps.get(step) or self._steps.setdefault(step, self._progress(step))

    def _progress(self, step: str) -> StepProgress:
        return StepProgress("", printing=True)

    def _frame(self) -> Group:
        if self._run and monotonic() - self._read_at > FRESH_FOR:
            self._report, self._read_at = self._read(self._run), monotonic()
        sign = str(self._spinner.render(monotonic()))
        rows = self._rows(self._report, sign) if self._report else []
        return Group(*(Text.assemble(*row, no_wrap=True, overflow="ellipsis") for row in rows))

    def _rows(self, report: RunReport, sign: str) -> Iterator[list[Span]]:
        rounds = report.steps[0].rounds
        running = rounds and rounds[-1].outcome == "running"
        now = (
            f"round {len(rounds)}, {PHASES.get(rounds[-1].detail, 'working')} · " if running else ""
        )
        yield [(f"{sign} ", "cyan"), (now + _total(report), "dim")]


class GraphWatcher(Watcher):
    """A terminal gets the graph in place of the lines."""

    noun = "Run"

    def _progress(self, step: str) -> StepProgress:
        width = max(len(each.id) for each in self._read(self._run).steps) + 3
        return StepProgress(f"[{step}]".ljust(width), printing=not self._console.is_interactive)

    def _rows(self, report: RunReport, sign: str) -> Iterator[list[Span]]:
        steps, room = report.steps, (self._console.height - 3) // 2
        lanes = draw({step.id: step.needs for step in steps})
        if len(steps) > room:
            steps = [step for step in steps if step.state in ("running", "blocked")][:room]
            lanes = dict.fromkeys(lanes, Lanes("●", " "))
        yield []
        for step in steps:
            spinning = sign if step.state == "running" else ""
            yield step_spans(lanes[step.id], step, report.steps, step.usd, spinning)
            yield [(f"{lanes[step.id].below}  ", "dim"), self._activity(step)]
        states = [step.state for step in report.steps]
        tally = ", ".join(f"{states.count(state)} {state}" for state in dict.fromkeys(states))
        yield [(f"{tally} · {_total(report)}", "dim")]

    def _activity(self, step: StepReport) -> Span:
        if step.state == "running":
            return self.of(step.id).latest
        summary = step.rounds[-1].summary if step.rounds and step.state == "done" else ""
        return clip(summary or step.reason, 200), "dim"


def _total(report: RunReport) -> str:
    return f"{money(report.usd)} · {span((datetime.now(UTC) - report.started_at).total_seconds())}"
