"""The fenced blocks of the manual, and the kind of each. CONTRIBUTING.md lists the marks."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(
    r"(?:<!-- (?P<mark>[a-z ]+)(?:: (?P<about>[^\n]+))? -->\n|\]\((?P<source>\S+)\):\n\n)?"
    r"^ *(?P<fence>`{3,}|~{3,})(?P<language>[^\n]*)\n(?P<text>.*?)^ *(?P=fence)$",
    re.S | re.M,
)
BY_LANGUAGE = {"sh": "shell", "python": "python", "sql": "sql", "toml": "config", "text": "output"}
MARKS = {"file", "part of", "not run", "tested by", "output", "drawing", "record", "action"}
BY_HAND = ("performance.md", "faults.md")
"""Their commands are benchmarks and campaigns, which take minutes."""


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    kind: str
    """Empty if it is of no known kind."""
    about: str
    text: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks_of(page, text=None):
    text = page.read_text() if text is None else text
    return [
        Block(
            page,
            text.count("\n", 0, found.start("fence")) + 1,
            _kind(page, found),
            found["about"] or found["source"] or "",
            textwrap.dedent(found["text"]),
        )
        for found in FENCED.finditer(text)
    ]


def _kind(page, found):
    if found["mark"]:
        explained = found["about"] or found["mark"] in ("output", "drawing", "record", "action")
        return found["mark"] if found["mark"] in MARKS and explained else ""
    if found["source"] and not found["source"].partition("#")[0].endswith(".md"):
        return "excerpt"
    if found["language"] == "sh" and page.name in BY_HAND:
        return "not run"
    return BY_LANGUAGE.get(found["language"], "")
