"""A review as an agent writes it, and how it is settled against the code."""

import posixpath
from typing import Literal, Self, get_args

from pydantic import BaseModel, Field, field_validator, model_validator

from wloop.api import Proposal, Refused, TurnContext
from wloop_plugin_github.anchors import anchor
from wloop_plugin_github.changes import Changes, changes_of
from wloop_plugin_github.review import Finding, Review, Side, Verdict, backticks

Severity = Literal["blocking", "important", "minor"]
MAX_FINDINGS = 50


class ProposedFinding(BaseModel, frozen=True, extra="forbid"):
    path: str = Field(min_length=1, max_length=1000, description="From the repository's root.")
    line: int = Field(ge=1, description="The line's number in the file; the last, for a range.")
    start_line: int | None = Field(None, ge=1, description="The first line of a range.")
    side: Side = Field("RIGHT", description="LEFT only for removed lines, numbered as they were.")
    quote: str = Field(
        "", description="The text of `line`. wloop checks it, to catch a wrong number."
    )
    severity: Severity | None = None
    body: str = Field(min_length=1, description="What goes wrong, when, and what to do. Markdown.")
    suggestion: str | None = Field(
        None, description="Code that replaces the whole line or range, with its indentation."
    )

    @field_validator("path")
    @classmethod
    def _inside(cls, path: str) -> str:
        path = posixpath.normpath(path)
        if path.split("/")[0] in ("", ".", ".."):
            raise ValueError("must be a file's path from the repository's root")
        return path

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if (self.start_line or 1) > self.line:
            raise ValueError("start_line must not be after line")
        if self.side == "LEFT" and self.suggestion is not None:
            raise ValueError("a suggestion replaces lines of the new file, so side must be RIGHT")
        return self

    def settle(self, number: int, changes: Changes) -> Finding:
        start = self.start_line or self.line
        placed = anchor(changes, self.path, self.side, start, self.line)
        if placed.lines != []:
            self._check_quote(placed.lines or [])
        body = self.body.strip()
        if self.severity:
            # A fence or a list only works at the start of a line.
            gap = " " if body[:1].isalnum() or (body[:1] == "`" and body[:3] != "```") else "\n\n"
            body = f"**{self.severity.capitalize()}:**{gap}{body}"
        if self.suggestion is not None:
            ticks = backticks(self.suggestion, 3)
            code = self.suggestion.removesuffix("\n") + "\n" if self.suggestion else ""
            body += f"\n\n{ticks}{'' if placed.outside else 'suggestion'}\n{code}{ticks}"
        return Finding(
            number=number,
            path=placed.path,
            start_line=start,
            line=self.line,
            side=self.side,
            body=body,
            code=placed.code,
            outside=placed.outside,
        )

    def _check_quote(self, lines: list[str]) -> None:
        quote = self.quote.strip().rpartition("\n")[2].strip()
        at = [number for number, line in enumerate(lines, start=1) if quote in line]
        if quote and self.line not in at:
            nearest = min(at, key=lambda number: abs(number - self.line), default=0)
            hint = f"it is on line {nearest}" if nearest else "no line of that file has it"
            raise Refused("invalid", f"{self.path}:{self.line} does not hold the quote; {hint}")


class ProposedReview(Proposal, frozen=True):
    verdict: Verdict = "COMMENT"
    body: str = Field("", description="The review's summary. Markdown.")
    findings: list[ProposedFinding] = Field([], max_length=MAX_FINDINGS)

    def settle(self, turn: TurnContext) -> Review:
        if turn.checkout is None or not turn.checkout.base:
            raise Refused("no_checkout", 'a review needs an intent with workspace = "review"')
        changes = changes_of(turn.host, turn.checkout)
        own = bool(turn.reading.data["Mine"])
        rank = [*get_args(Severity), None]
        findings, faults = [], []
        for number, each in enumerate(
            sorted(self.findings, key=lambda f: rank.index(f.severity)), start=1
        ):
            try:
                findings.append(each.settle(number, changes))
            except Refused as error:
                faults.append(error.message)
        if faults:
            raise Refused("invalid", "\n".join(faults))
        return Review(
            commit=changes.head,
            # GitHub lets nobody approve, or request changes on, their own pull request.
            verdict="COMMENT" if own else self.verdict,
            body=self.body.strip(),
            findings=findings,
            own=own,
            omitted=changes.omitted,
        )
