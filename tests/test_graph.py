"""The drawing of a graph says exactly what the graph does."""

import random

import pytest

from wloop.cli.views.graph import NODE, draw

UP, DOWN, LEFT, RIGHT = "│├┼┤╰┴╯", "│├┼┤", "─┼┤┴╯", "─├┼╰┴"


def read(drawing):
    """What each step needs, by following the lines as a person would."""
    needs, carried = {}, {}
    for step, lanes in drawing.items():
        row, own = lanes.at, lanes.at.index(NODE)
        reached = [own] if own in carried else []
        for way, towards, onwards in [(-1, RIGHT, LEFT), (1, LEFT, RIGHT)]:
            at = own + way
            while 0 <= at < len(row) and row[at] in towards + "│":
                reached += [at] * (row[at] not in "─│")
                if row[at] not in onwards + "│":
                    break
                at += way
        assert {at for at, sign in enumerate(row) if sign in UP} == carried.keys() - {own}
        needs[step] = sorted(carried[at] for at in reached)
        carried = {at: source for at, source in carried.items() if row[at] in DOWN}
        if lanes.below[own] == "│":
            carried[own] = step
        assert {at for at, sign in enumerate(lanes.below) if sign != " "} == carried.keys()
    assert carried == {}
    return needs


@pytest.mark.parametrize("density", [0, 0.08, 0.3, 1])
def test_any_graph_can_be_read_back(density):
    chance = random.Random(density)
    for _ in range(40):
        names = [f"s{index:02}" for index in range(chance.randint(1, 24))]
        needs = {
            name: [earlier for earlier in names[:index] if chance.random() < density]
            for index, name in enumerate(names)
        }
        drawing = draw(needs)

        assert read(drawing) == needs
        assert len({len(row) for it in drawing.values() for row in (it.at, it.below)}) == 1


def test_lanes_are_used_again():
    needs = {"a": [], "b": ["a"], "c": ["a"], "d": ["a"], "e": ["b", "c", "d"], "f": [], "g": ["e"]}

    rows = [it.at.rstrip() for it in draw(needs).values()]

    assert rows == ["●", "├─●", "├─│─●", "● │ │", "●─┴─╯", "│ ●", "●"]
