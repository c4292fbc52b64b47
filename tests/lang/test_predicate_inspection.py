"""What a predicate reads and pins, and its account of why it holds."""

from datetime import timedelta

import pytest

from wloop.lang.predicates import EvaluationError, FactType, compile_predicate

KINDS = {"a": "string", "b": "string", "on": "bool", "n": "int", "l": "list", "d": "duration"}
FACTS = {name: FactType(kind) for name, kind in KINDS.items()}


@pytest.mark.parametrize(
    ("source", "reads"),
    [("true || on", {"on"}), ("l.exists(a, a == b)", {"l", "b"}), ("1 < 2", set())],
)
def test_reads(source, reads):
    assert compile_predicate(source, FACTS).reads == reads


@pytest.mark.parametrize(
    ("source", "pins"),
    [
        ('a == "x"', {"a": "x"}),
        ('on && ("x" == a && b == "y")', {"a": "x", "b": "y"}),
        ('a == "x" || on', {}),
        ('a == "x" || false', {}),
        ('!(a == "x") && b != "y"', {}),
        ('a in ["x"] && a == b && n == 1', {}),
        ('on ? a == "x" : true', {}),
        ('l.all(a, a == "x")', {}),
    ],
)
def test_pins(source, pins):
    assert compile_predicate(source, FACTS).pins == pins


def test_explain_gives_every_term_and_then_every_fact():
    predicate = compile_predicate('on && !(a == "x" || l.exists(i, i == a)) && d > d', FACTS)

    assert predicate.explain({"a": "x"}) == [
        ("on", False),
        ('a == "x"', True),
        ("l.exists(i, i == a)", False),
        ("d > d", False),
        ("a", "x"),
        ("l", []),
        ("d", timedelta()),
    ]


def test_explain_says_why_a_term_has_no_value():
    (term, error), _ = compile_predicate("1 / n > 0", FACTS).explain({})

    assert (term, str(error)) == ("1 / n > 0", "division by zero")
    assert isinstance(error, EvaluationError)
