"""What a loop and a workflow's step have in common on the page: states, rounds and outputs."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wloop.cli.output import Span, console, say, when
from wloop.lang.amounts import money, span
from wloop.lang.text import clip, one_line, visible

if TYPE_CHECKING:
    from wloop.runs.reports import RoundReport, RunReport

Full = Annotated[bool, typer.Option("--full", help="Shorten no prompt and no output.")]
OUTPUT_LINES = 12
LABEL = 12
WIDEST = 110
MARKS = {
    "done": ("✓", "green"),
    "running": ("●", "cyan"),
    "waiting": ("●", "cyan"),
    "pending": ("○", "dim"),
    "backlog": ("○", "dim"),
    "skipped": ("◌", "dim"),
    "dismissed": ("◌", "dim"),
    "withdrawn": ("◌", "dim"),
    "blocked": ("■", "yellow"),
    "stopped": ("■", "yellow"),
    "interrupted": ("■", "yellow"),
    "unfinished": ("■", "yellow"),
    "continue": ("✗", "yellow"),
}


@dataclass(frozen=True)
class Line:
    """Text that wraps, under itself. `lead` starts its first row and `hang` the others."""

    text: str
    style: str = ""
    lead: tuple[Span, ...] = ()
    hang: tuple[Span, ...] = ()

    def behind(self, margin: Span) -> "Line":
        return replace(self, lead=(margin, *self.lead), hang=(margin, *self.hang))

    def say(self) -> None:
        from rich.text import Text

        out, lead = console(err=False), self.lead
        room = max(24, min(out.width, WIDEST) - Text.assemble(*lead).cell_len)
        for line in visible(self.text).expandtabs(4).split("\n"):
            for piece in Text(line).wrap(out, room) if out.is_terminal else [Text(line)]:
                say(*lead, (piece.plain.rstrip(), self.style))
                lead = self.hang


def field(label: str, text: str, style: str = "") -> Line:
    return Line(one_line(text), style, ((f"{label:{LABEL - 1}} ", "dim"),), (" " * LABEL,))


def quoted(label: str, text: str, *, keep: int | None = None, tail: bool = False) -> Iterator[Line]:
    """Someone else's lines, behind a gutter: `keep` of them, from the start or from the end."""
    lines = text.strip("\r\n").rstrip().split("\n")
    left_out = len(lines) - keep if keep and len(lines) > keep + 1 else 0
    kept = lines[left_out:] if tail else lines[: len(lines) - left_out]
    rest = (f"{'':{LABEL - 2}}│ ", "dim")
    which = "earlier" if tail else "more"
    note = [(f"… {left_out} {which} lines (`show --full` has them)", "dim")] if left_out else []
    parts = [("\n".join(kept), "")]
    for index, (part, style) in enumerate(note + parts if tail else parts + note):
        first = rest if index else (f"{label:{LABEL - 2}}│ ", "dim")
        yield Line(part, style, (first,), (rest,))


def mark(state: str) -> tuple[str, str]:
    """Its sign and its style. A state that has none is a way to fail."""
    return MARKS.get(state, ("✗", "red"))


def listed_state(report: "RunReport") -> str:
    return f"{report.state}, flagged" if report.flags else report.state


def headline(report: "RunReport", title: str, how_far: str) -> None:
    sign, style = mark(report.state)
    cost = money(report.usd) if report.usd else "no cost reported"
    say((f"{sign} {title} {report.state}", f"bold {style}"), f"{how_far}, {cost}")
    if report.reason:
        Line(clip(report.reason, 400)).behind("  ").say()
    for line in warnings(report.flags):
        line.say()


def whereabouts(report: "RunReport") -> Iterator[Line]:
    took = span(((report.ended_at or datetime.now(UTC)) - report.started_at).total_seconds())
    lasted = f"took {took}" if report.ended_at else f"{took} ago"
    yield field("started", f"{when(report.started_at)} by {report.origin}, {lasted}")
    if report.unit:
        yield field("unit", report.unit)
    if report.repo:
        yield field("repo", report.repo + (report.commit and f" at {report.commit[:10]}"))


def warnings(flags: list[str]) -> Iterator[Line]:
    for flag in flags:
        yield Line(one_line(flag), "bold yellow", (("! ", "bold yellow"),), ("  ",))


def outputs(output: Mapping[str, Any] | None, *, full: bool) -> Iterator[Line]:
    lines = []
    for name, value in (output or {}).items():
        if value and isinstance(value, list):
            lines += [f"{name}:", *(f"  - {each}" for each in value)]
        else:
            lines.append(f"{name}: {value if isinstance(value, str) else json.dumps(value)}")
    if lines:
        yield from quoted("output", "\n".join(lines), keep=None if full else OUTPUT_LINES)


def evidence(it: "RoundReport", *, full: bool, keep: int = OUTPUT_LINES) -> Iterator[Line]:
    """What its checks and judges said."""
    for check in it.checks:
        code = check["code"]
        how = "passed" if code == 0 else "timed out" if code is None else f"exit {code}"
        yield field("check", f"{check['command']} ({how})", "green" if code == 0 else "red")
        if check["output"].strip() and (full or code != 0):
            yield from quoted("", check["output"], keep=None if full else keep, tail=True)
    for verdict in it.verdicts:
        said = "met" if verdict["ok"] else "impossible" if verdict["impossible"] else "not met"
        yield field("judge", said, "green" if verdict["ok"] else "red")
        if verdict["reason"].strip():
            yield from quoted("", verdict["reason"], keep=None if full else OUTPUT_LINES)
