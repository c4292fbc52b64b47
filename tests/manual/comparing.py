"""Compares the output that a page shows with what wloop really prints."""

import re

from tests.manual.blocks import ROOT, blocks_of

VARYING = [
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+Z?)?",
    r"127\.0\.0\.1:\d+",
    r"\b\d{10}\.\d{6}\b",
    r"\b[0-9a-f]{8,}\b",
]
"""Times, ports, Slack's timestamps and ids."""


def assert_printed(shown, printed):
    """Each line that is shown was printed, in that order. `…` stands for any text."""
    lines = iter(_masked(printed).splitlines())
    for line in filter(None, _masked(shown).splitlines()):
        pattern = ".*".join(map(re.escape, line.split("…")))
        found = any(re.fullmatch(pattern, it.rstrip()) for it in lines)
        assert found, f"this line was not printed:\n{line}\nin:\n{printed}"


def shown_in(page, start):
    """The block of a page that starts like this."""
    (block,) = [it for it in blocks_of(ROOT / "docs" / page) if it.text.startswith(start)]
    return block.text


def _masked(text):
    for number, pattern in enumerate(VARYING):
        text = re.sub(pattern, f"<{number}>", text)
    return text
