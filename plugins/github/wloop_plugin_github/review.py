"""A settled review: exactly what a person approves and GitHub receives."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, model_validator

from wloop.api import Part, Payload

MAX_BODY = 65_536
MAX_NAMED = 20

Verdict = Literal["APPROVE", "COMMENT", "REQUEST_CHANGES"]
Side = Literal["LEFT", "RIGHT"]


def marker(receipt: str) -> str:
    return f"<!-- wloop:{receipt} -->"


def backticks(text: str, least: int) -> str:
    """A run of backticks that nothing in `text` can close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


class Finding(BaseModel, frozen=True, extra="forbid"):
    number: int
    path: str
    start_line: int
    line: int
    side: Side
    body: str
    code: str
    outside: str
    """Why it cannot be an inline comment and goes into the review's body, or nothing."""

    @property
    def place(self) -> str:
        lines = f"{self.start_line}-{self.line}" if self.start_line < self.line else str(self.line)
        place = f"{' '.join(self.path.splitlines())}:{lines}"
        ticks = backticks(place, 1)
        pad = " " if place.startswith("`") else ""
        before = " (before this change)" if self.side == "LEFT" else ""
        return f"{ticks}{pad}{place}{pad}{ticks}{before}"

    def comment(self) -> dict[str, Any]:
        ranged = {"start_line": self.start_line, "start_side": self.side}
        anchor = {
            "line": self.line,
            "side": self.side,
            **(ranged if self.start_line < self.line else {}),
        }
        return {"path": self.path, **anchor, "body": self.body}

    def part(self, index: int) -> Part:
        notes = [
            f"lines {self.start_line}-{self.line}" if self.start_line < self.line else "",
            "before this change" if self.side == "LEFT" else "",
            f"in the review's body: {self.outside}" if self.outside else "inline",
        ]
        return Part(
            name=str(self.number),
            text=self.body,
            field=("findings", index, "body"),
            item=("findings", index),
            label=f"({', '.join(filter(None, notes))})",
            path=self.path,
            line=self.line,
            diff=self.code,
        )


class Review(Payload, frozen=True):
    commit: str
    verdict: Verdict
    body: str
    findings: list[Finding]
    own: bool
    """The pull request is the reviewer's own."""
    omitted: list[str]

    @property
    def inline(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.outside]

    def request(self, receipt: str) -> dict[str, Any]:
        outside = [f"{each.place}\n\n{each.body}" for each in self.findings if each.outside]
        text = "\n\n---\n\n".join(filter(None, [self.body, *outside]))
        return {
            # Without it, GitHub would pin the review to commits that nobody has read.
            "commit_id": self.commit,
            "event": self.verdict,
            "body": f"{text}\n\n{marker(receipt)}".lstrip("\n"),
            "comments": [finding.comment() for finding in self.inline],
        }

    def parts(self) -> list[Part]:
        verdicts = ["COMMENT"] if self.own else get_args(Verdict)
        parts = [
            Part(
                name="verdict",
                text=self.verdict,
                field=["verdict"],
                choices=verdicts,
                label=self._remark(),
            ),
            Part(name="summary", text=self.body, field=["body"]),
            *(finding.part(index) for index, finding in enumerate(self.findings)),
        ]
        if self.omitted:
            more = len(self.omitted) - MAX_NAMED
            named = self.omitted[:MAX_NAMED] + ([f"and {more} more"] if more > 0 else [])
            label = "(left out of the diff that the agent was given; this note is not sent)"
            parts.append(Part(name="omitted", label=label, text="\n".join(named)))
        return parts

    def needs_person(self) -> str:
        return "only you can approve a pull request" if self.verdict == "APPROVE" else ""

    def _remark(self) -> str:
        if self.own:
            return "(the only one that GitHub allows on your own pull request)"
        if self.verdict == "REQUEST_CHANGES" and not self.findings:
            return "(although no finding is left)"
        blocking = any(each.body.startswith("**Blocking:**") for each in self.findings)
        return "(although a finding is blocking)" if blocking and self.verdict == "APPROVE" else ""

    @model_validator(mode="after")
    def _github_will_take_it(self) -> Self:
        texts = {f"finding {finding.number}": finding.body for finding in self.findings}
        faults = [f"{name} is empty" for name, text in texts.items() if not text.strip()]
        sent = self.request("0" * 32)["body"]
        texts["the body, with the findings outside the diff and wloop's receipt,"] = sent
        faults += [
            f"{name} has {len(text):,} characters, and GitHub takes {MAX_BODY:,}; shorten it"
            for name, text in texts.items()
            if len(text) > MAX_BODY
        ]
        if self.verdict != "APPROVE" and not (self.body.strip() or self.findings):
            faults.append("the review says nothing: it needs a body or a finding")
        if faults:
            raise ValueError("\n".join(faults))
        return self
