"""Fuzz the predicate checker. It needs `pip install atheris`.

    python -m fuzz.predicates -max_total_time=90

A source must be refused with a located, printable message, or compile. One that compiles must
give a bool or an undefined operation on well-typed facts, with and without folding alike.
"""

import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

import atheris

with atheris.instrument_imports(include=["wloop"]):
    from wloop.lang.predicates import EvaluationError, FactType, PredicateError, compile_predicate
    from wloop.lang.predicates.checking import check
    from wloop.lang.predicates.lowering import lower
    from wloop.lang.predicates.parsing import parse

FACTS = {
    "b": FactType("bool"),
    "i": FactType("int"),
    "s": FactType("string"),
    "l": FactType("list"),
    "d": FactType("duration"),
    "t": FactType("timestamp"),
    "pr.state": FactType("string", ("OPEN", "CLOSED")),
}
ROWS = [
    {},
    {"b": True, "i": 2**63 - 1, "s": "a", "l": ["a", ""], "pr.state": "OPEN"},
    {"i": -1, "s": "é", "d": timedelta(hours=-2), "t": datetime(9999, 12, 31, tzinfo=UTC)},
]
LEAVES = [
    *FACTS,
    *["x", "y", "true", "false", "0", "1", "-1", "9223372036854775807", "-9223372036854775808"],
    *['""', '"a"', '"OPEN"', "[]", "[][0]", 'duration("2h")', "timestamp(0)"],
]
OPERATORS = ["&&", "||", "==", "!=", "<", ">=", "in", "+", "-", "*", "/", "%"]
FORMS = [
    *(f"$ {symbol} $" for symbol in OPERATORS),
    *["($)", "!$", "-$", "[$]", "[$, $]", "$[$]", "$ ? $ : $", "size($)", "$.size()"],
    *["$.exists(x, $)", "$.all(y, $)", "$.contains($)", "$.startsWith($)", "$.endsWith($)"],
    *["$.matches($)", '$.matches("#")', 'duration("#")', 'timestamp("#")', '"#"', "#"],
]


def expression(data: atheris.FuzzedDataProvider, depth: int) -> str:
    """Well formed but for its `#` holes, since random bytes seldom get past the parser."""
    form = data.PickValueInList(LEAVES + FORMS if depth else LEAVES)
    text = ""
    for character in form:
        if character == "$":
            inner = expression(data, depth - 1)
            text += inner if inner in LEAVES else f"({inner})"
        elif character == "#":
            text += data.ConsumeUnicode(data.ConsumeIntInRange(0, 30))
        else:
            text += character
    return text


def outcome(run: Callable[[], object]) -> object:
    try:
        return run()
    except EvaluationError:
        return None


def one_input(raw: bytes) -> None:
    data = atheris.FuzzedDataProvider(raw)
    source = expression(data, 6) if data.ConsumeIntInRange(0, 3) else data.ConsumeUnicode(len(raw))
    try:
        predicate = compile_predicate(source, FACTS)
    except PredicateError as error:
        refusal = error
    else:
        # Called bare, a closure shows the TypeError that `Predicate` would turn into a refusal.
        unfolded = lower(check(parse(source), source, FACTS))
        for row in ROWS:
            value = outcome(partial(predicate.evaluate, row))
            assert value is outcome(partial(unfolded, row, None)), source
            assert predicate.reads <= dict(predicate.explain(row)).keys(), source
            pinned = all(row.get(name, "") == text for name, text in predicate.pins.items())
            assert pinned or not value, source
        return
    assert 1 <= refusal.offset <= len(source) + 1, source
    assert refusal.message.isprintable(), source


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
