"""Draws steps and what each needs, in lanes that run down the page.

A lane carries one step to all that need it. A step needs every lane that its own row joins:

    ●      plan
    │
    ├─●    api       needs plan
    │ │
    ├─│─●  docs      needs plan, and only crosses api's lane
    │ │ │
    ●─┴─╯  release   needs all three
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

NODE = "●"
# By whether the lane goes on, then: the row's left end, its middle, its right end.
JOINTS = {True: "├┼┤", False: "╰┴╯"}


@dataclass(frozen=True)
class Lanes:
    """All are equally wide."""

    at: str
    """The step's own row."""
    below: str
    """For each row between it and the next step."""


def draw(needs: Mapping[str, Sequence[str]]) -> dict[str, Lanes]:
    """Each step comes after all that it needs."""
    last_user = {need: step for step, wanted in needs.items() for need in wanted}
    lanes: list[str | None] = []
    rows: dict[str, tuple[str, str]] = {}
    for step, wanted in needs.items():
        joined = [index for index, held in enumerate(lanes) if held in wanted]
        ending = [index for index in joined if last_user[str(lanes[index])] == step]
        if not ending and None not in lanes:
            lanes.append(None)
        own = ending[0] if ending else lanes.index(None)
        for index in ending:
            lanes[index] = None
        at = _row(lanes, own, joined)
        lanes[own] = step if step in last_user else None
        rows[step] = at, " ".join("│" if held else " " for held in lanes)
    width = 2 * len(lanes) - 1
    return {step: Lanes(at.ljust(width), below.ljust(width)) for step, (at, below) in rows.items()}


def _row(lanes: list[str | None], own: int, joined: list[int]) -> str:
    left, right = min([own, *joined]), max([own, *joined])
    row = ""
    for index, held in enumerate(lanes):
        if index == own:
            row += NODE
        elif index in joined:
            row += JOINTS[bool(held)][(index > left) + (index == right)]
        else:
            row += "│" if held else "─" if left < index < right else " "
        row += "─" if left <= index < right else " "
    return row[:-1]
