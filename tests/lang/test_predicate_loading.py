import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wloop.lang.predicates import FactType, PredicateError, compile_predicate

FACTS = {
    "row.open": FactType("bool"),
    "pr.mine": FactType("bool"),
    "pr.author": FactType("string"),
    "pr.state": FactType("string", ("OPEN", "CLOSED", "MERGED")),
    "pr.labels": FactType("list"),
    "pr.days": FactType("int"),
    "pr.age": FactType("duration"),
    "now": FactType("timestamp"),
}


def refusal(source):
    with pytest.raises(PredicateError) as caught:
        compile_predicate(source, FACTS)
    return caught.value


def test_error_gives_offset_and_message():
    error = refusal("row.open && pr.mien")
    assert (error.offset, error.message) == (13, "unknown field pr.mien; did you mean pr.mine?")
    assert str(error) == "12: unknown field pr.mien; did you mean pr.mine?"


@pytest.mark.parametrize(
    ("source", "start"),
    [
        ("", "0: a predicate cannot be empty"),
        (" // nothing\n", "0: a predicate cannot be empty"),
        ("pr.mine &&  ", "10: the predicate ends too early"),
        ("(pr.mine", "8: the predicate ends too early"),
        ("pr.mine)", "7: unexpected )"),
        ("pr.mine and row.open", "8: unexpected and; did you mean &&?"),
        ('pr.author = "a"', "10: unexpected =; did you mean ==?"),
        ("pr.author inpr.labels", "10: unexpected inpr"),
        ("pr.mine\n&& \x1b", r"11: unexpected \x1b"),
        ('"🐱" == "é" // it\'s\n|| nope', "22: unknown field nope"),
        ('pr.author == "a', "13: this string is not closed"),
        (r'pr.author == "a\"', "13: this string is not closed"),
        ('pr.author == "a\nb"', "13: this string is not closed"),
        ('pr.author == ""\'a\'""', "15: an operator is missing between two strings"),
        (r'pr.author.matches("a\d")', r"20: unknown escape \d; double the backslash"),
        (r'pr.author == "\ud800"', r"14: \ud800 is not a character"),
        (r'pr.author == "\U00110000"', r"14: \U00110000 is not a character"),
        ("pr.days == 9223372036854775808", "11: 9223372036854775808 does not fit"),
        ("pr.days > 1.5", "10: fractions are not supported"),
        ("pr.days > 1u", "10: unsigned ints are not supported"),
        ("pr.author == b'a'", "13: bytes are not supported"),
        ("pr.author == null", "13: null is not supported"),
        ('"a" in {"a": 1}', "7: maps are not supported"),
        (".pr.mine", "0: a field is written without a leading dot"),
        ("True", "0: unknown field True; did you mean true?"),
        ("pr.author", "0: a predicate must be a bool, but pr.author is of type string"),
        ("true && pr.days", "8: each side of && must be a bool, but pr.days is of type int"),
        ("pr.days ? true : false", "0: the condition before ? must be a bool"),
        ('(pr.mine ? 1 : "a") == 1', "15: both sides of : must have one type, not int and string"),
        ("pr.author == 7", "10: == cannot compare string and int"),
        ("now - now > 90", "10: > cannot compare duration and int; a duration is written"),
        ("pr.labels < pr.labels", "10: < cannot compare list of strings and list of strings"),
        ("now + now > now", "4: + does not apply to timestamp and timestamp"),
        ("1 in pr.labels", "2: in does not apply to int and list of strings"),
        ('pr.author in ["a", 1]', "19: a list cannot hold both string and int"),
        ("size([pr.labels]) > 0", "6: a list cannot hold lists"),
        ('!pr.author == "x"', '0: ! applies before ==; write !(pr.author == "x")'),
        ("true && !pr.author in pr.labels", "8: ! applies before in; write !(pr.author in pr."),
        ("true || pr.labels.exists(l, pr.mnie)", "28: unknown field pr.mnie; did you mean pr.mi"),
        ('pr.labels.all(l, true) && l == ""', "26: unknown field l"),
        ("pr.labels.all(pr, pr.mine)", "18: pr has no field mine"),
        ("pr.labels[0].name", "13: pr.labels[0] has no field name"),
        ("pr.labels.all(l, l)", "17: the condition of all must be a bool"),
        ('pr.labels.exists("a")', "10: exists is written list.exists(item, condition)"),
        ("pr.author.exists(c, true)", "10: exists does not apply to string"),
        ('pr.labels.contains("a")', "10: contains does not apply to list of strings and string"),
        ('pr.author.startswith("a")', "10: unknown function startswith; did you mean startsWith?"),
        ("has(pr.mine)", "0: unknown function has; the functions are all, contains,"),
        ('pr.author.matches("(")', "18: not an RE2 pattern: missing )"),
        ("pr.author.matches(pr.author)", '10: matches is written string.matches("pattern")'),
        ('pr.days.matches("1")', "8: matches does not apply to int"),
        ('pr.age > duration("2 hours")', '18: "2 hours" is not a duration; write it like'),
        ("pr.age > duration(2)", "18: 2 is not a duration"),
        ('pr.age > duration("200000d")', '18: "200000d" is not a duration; a duration is at most'),
        ("pr.age > duration(pr.author)", '9: duration is written duration("2h")'),
        ('now > timestamp("2026-10-21")', '16: "2026-10-21" is not a timestamp; write it like'),
        ('now > timestamp("2026-02-30T00:00:00Z")', '16: "2026-02-30T00:00:00Z" is not a time'),
    ],
)
def test_refusal(source, start):
    assert str(refusal(source)).startswith(start)


@pytest.mark.parametrize(
    "source",
    ['pr.state == "open"', '"OPNE" != pr.state', 'pr.state in ["CLOSED", pr.author, "OPENED"]'],
)
def test_enumerated_fact_refuses_other_literals(source):
    error = refusal(source)
    assert source[error.offset - 1 :].upper().startswith('"OP')
    assert error.message.endswith(
        'is not a value of pr.state, which is one of "OPEN", "CLOSED", "MERGED"; '
        'did you mean "OPEN"?'
    )


def test_enumerated_fact_is_otherwise_a_string():
    source = 'pr.state in ["OPEN"] && pr.state != pr.author && pr.state.startsWith("OP")'
    assert compile_predicate(source, FACTS)({"pr.state": "OPEN"})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: f'"{"a" * 50_000_000}" == ""', "at most 20000 characters"),
        (lambda: "(" * 10_000 + "true" + ")" * 10_000, "at most 20000 characters"),
        (lambda: "(" * 9_000 + "true" + ")" * 9_000, "at most 64 levels"),
        (lambda: "!" * 5_000 + "true", "at most 64 levels"),
        (lambda: "1+" * 2_000 + "1 > 0", "at most 64 levels"),
        (lambda: "true ? true : " * 1_000 + "true", "at most 64 levels"),
        (lambda: "pr" + ".a" * 2_000, "at most 64 levels"),
        (lambda: '"' + "\\\\" * 9_000, "not closed"),
        (lambda: "9" * 9_000 + " > 0", "does not fit"),
        (lambda: "a" * 19_000, "unknown field"),
        (lambda: r'"".matches(r"\pL{1000}")', "too large"),
    ],
)
def test_extreme_source_is_refused_quickly_and_briefly(build, message):
    source = build()
    started = time.process_time()
    error = refusal(source)
    assert time.process_time() - started < 3
    assert message in error.message
    assert len(error.message) < 200


@pytest.mark.parametrize(
    "source",
    [
        "(" * 64 + "pr.mine" + ")" * 64,
        "!" * 62 + "pr.mine",
        '["a"].all(x, ' * 62 + "pr.mine" + ")" * 62,
        "row.open || (" * 62 + "pr.mine" + ")" * 62,
        " || ".join([*(f'pr.author == "person-{n}"' for n in range(200)), "pr.mine"]),
    ],
    ids=["parentheses", "negations", "loops", "junctions", "flat chain"],
)
def test_source_within_the_limits_works(source):
    predicate = compile_predicate(source, FACTS)
    assert predicate.evaluate({"pr.mine": True}) is True
    assert predicate.evaluate({}) is False


PIECES = [*FACTS, *"()[]{}.,?:!-+*/%<'\"\\\n x1é", "==", "&&", "||", " in ", "[]", '"a"', "true"]
PIECES += [".exists(x,", ".matches(", "size(", "duration(", "timestamp(", "//", "r", "\ud800"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_loads_or_is_refused_in_one_line(source):
    try:
        result = compile_predicate(source, FACTS)({})
    except PredicateError as error:
        result = error
    if not isinstance(result, bool):
        assert 1 <= result.offset <= len(source) + 1
        assert result.message.isprintable()


def test_parser_is_imported_late_and_leaves_no_trace():
    script = """
import logging, sys
from wloop.lang.predicates import PredicateError, compile_predicate
assert not {"celpy", "lark", "re2"} & set(sys.modules)
logging.basicConfig(level=logging.DEBUG)
limit = sys.getrecursionlimit()
for source in ["true", "true &&", "'a'.matches('(')"]:
    try:
        compile_predicate(source, {})
    except PredicateError:
        pass
assert sys.getrecursionlimit() == limit
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
