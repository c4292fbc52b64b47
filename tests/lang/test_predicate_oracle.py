"""Random well-typed predicates, evaluated both by the closures and by cel-python."""

import re
import sys
from datetime import UTC, datetime, timedelta

import celpy
import pytest
from celpy import celtypes
from hypothesis import given, settings
from hypothesis import strategies as st

from wloop.lang.predicates import EvaluationError, FactType, compile_predicate

KINDS = {"b": "bool", "i": "int", "s": "string", "l": "list", "d": "duration", "t": "timestamp"}
FACTS = {name: FactType(kind) for name, kind in KINDS.items()}
INTS = [0, 1, -1, 2, -3, 7, 2**32, 2**63 - 1, -(2**63)]
STRINGS = ["", "a", "ab", "b", "é🐱"]
NOON = datetime(2026, 10, 21, 12, tzinfo=UTC)

# By the letter of a type: its literals, then its operations, with a hole for each operand.
LEAVES = {
    "b": ["true", "false"],
    "i": [str(n) for n in INTS],
    "s": [f'"{text}"' for text in STRINGS],
    "l": ["[]", '["a", "b"]'],
    "d": ['duration("0s")', 'duration("90m")', 'duration("-2h")'],
    "t": ['timestamp("2026-10-21T09:00:00-03:00")', 'timestamp("2026-10-21T13:30:00Z")'],
}
FORMS = {
    "b": [
        *["!$b", "$b && $b", "$b || $b", "$b && $b || $b", "$s in $l"] * 2,
        *[f"${x} {op} ${x}" for x in "isdt" for op in ("==", "!=", "<", "<=", ">", ">=")],
        *["$b == $b", "$l == $l", '$s.matches("^a.?$")'],
        # cel-python fails on `contains` when its receiver is the result of a `+`.
        *['"aab".contains($s)', "$s.startsWith($s)", "$s.endsWith($s)"],
        # The variable hides the fact of the same name.
        *["$l.exists(s, $b)", "$l.all(s, $b)"] * 3,
    ],
    "i": ["-$i", "$i + $i", "$i - $i", "$i * $i", "$i / $i", "$i % $i", "size($s)", "size($l)"],
    "s": ["$s + $s", "$l[1]"],
    "l": ["[$s]", "[$s, $s, $s]", "$l + $l"],
    "d": ["$d + $d", "$d - $d", "$t - $t"],
    "t": ["$t + $d", "$d + $t", "$t - $d"],
}
VALUES = st.fixed_dictionaries(
    {
        "b": st.booleans(),
        "i": st.sampled_from(INTS),
        "s": st.sampled_from(STRINGS),
        "l": st.lists(st.sampled_from(STRINGS), max_size=3),
        "d": st.sampled_from([0, 90, -120, 5000]).map(lambda m: timedelta(minutes=m)),
        "t": st.sampled_from([0, 90, -120, 5000]).map(lambda m: NOON + timedelta(minutes=m)),
    }
)


def expression(random, letter, depth):
    if depth == 0:
        return random.choice([letter, random.choice(LEAVES[letter])])
    form = random.choice([*FORMS[letter], f"$b ? ${letter} : ${letter}"])
    return re.sub(
        r"\$(\w)", lambda hole: f"({expression(random, hole[1], random.randrange(depth))})", form
    )


@pytest.fixture(scope="module")
def environment():
    limit = sys.getrecursionlimit()
    created = celpy.Environment()
    sys.setrecursionlimit(limit)
    return created


def theirs(environment, source, values):
    activation = {
        "b": celtypes.BoolType(values["b"]),
        "i": celtypes.IntType(values["i"]),
        "s": celtypes.StringType(values["s"]),
        "l": celtypes.ListType(map(celtypes.StringType, values["l"])),
        "d": celtypes.DurationType(values["d"]),
        "t": celtypes.TimestampType(values["t"]),
    }
    try:
        return bool(environment.program(environment.compile(source)).evaluate(activation))
    except celpy.CELEvalError:
        return "error"


def ours(source, values):
    try:
        return compile_predicate(source, FACTS).evaluate(values)
    except EvaluationError:
        return "error"


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(random=st.randoms(use_true_random=True), values=VALUES)
def test_closures_agree_with_cel_python(environment, random, values):
    source = expression(random, "b", 4)
    assert ours(source, values) == theirs(environment, source, values), source
