from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from wloop.lang.predicates import EvaluationError, FactType, compile_predicate

FACTS = {
    "pr.mine": FactType("bool"),
    "pr.last_review.exists": FactType("bool"),
    "pr.author": FactType("string"),
    "pr.labels": FactType("list"),
    "pr.days": FactType("int"),
    "pr.age": FactType("duration"),
    "pr.merged_at": FactType("timestamp"),
    "now": FactType("timestamp"),
}
VALUES = {
    "pr.mine": True,
    "pr.last_review.exists": False,
    "pr.author": "zoë",
    "pr.labels": ["docs", "bug"],
    "pr.days": -7,
    "pr.age": timedelta(days=3, microseconds=1),
    "pr.merged_at": datetime(2026, 10, 21, 12, tzinfo=UTC),
    "now": datetime(2026, 10, 21, 14, tzinfo=UTC),
}
FAILS = "1 / (pr.days + 7) > 0"


def load(source):
    return compile_predicate(source, FACTS)


@pytest.mark.parametrize(
    "source",
    [
        "pr.mine && !pr.last_review.exists",
        "!pr.mine == pr.last_review.exists",
        'pr.author != "!pr.author == bot" // a comment\n && !(pr.author in ["bot"])',
        r'r"\" == "\\" && "http://a" == "http:" + "//a"',
        'size(pr.author) == 3 && pr.labels.size() == 2 && pr.labels[1] == "bug"',
        'pr.author.startsWith("z") && pr.author.endsWith("ë") && pr.author.contains("o")',
        'pr.author.matches("^z..$") && matches(pr.author, "o") && !pr.author.matches("^o")',
        '"bug" in pr.labels && pr.days in [1, -7] && pr.author in ["a", pr.author, "b"]',
        'pr.labels == ["docs", "bug"] && pr.labels + [] != [] && size(pr.labels + ["a"]) == 3',
        'pr.labels.exists(l, l == "bug") && !pr.labels.all(l, l == "bug")',
        "pr.labels.all(a, pr.labels.exists(b, a != b))",
        'pr.labels.all(a, ["x"].all(a, a == "x") && a != "x")',
        'pr.labels.exists(now, now == "bug") && now > timestamp(0)',
        "pr.days / 2 == -3 && pr.days % 2 == -1 && 8 % pr.days == 1 && pr.days -1 == -8",
        '(pr.mine ? pr.labels : []).size() == 2 && (true ? pr.author : "") == "zoë"',
        'pr.age > duration("3d") && pr.age < duration("72h1001ns")',
        'duration("1.5d") == duration("35h60m") && duration("-1h30m") == duration("-90m")',
        'now - pr.merged_at == duration("2h") && pr.merged_at + duration("2h") == now',
        'pr.merged_at == timestamp("2026-10-21T09:00:00-03:00")',
        'timestamp("1970-01-01T00:01:00.5Z") - timestamp(60) == duration("500ms")',
        f"{FAILS} || pr.mine",
        f"!({FAILS} && !pr.mine)",
        f"pr.mine ? true : {FAILS}",
        f'pr.labels.exists(l, l == "bug" ? true : {FAILS})',
        f'!pr.labels.all(l, l == "bug" ? false : {FAILS})',
    ],
)
def test_holds(source):
    assert load(source)(VALUES) is True
    assert load(f"!({source})").evaluate(VALUES) is False


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FAILS, "division by zero"),
        (f"{FAILS} && pr.mine", "division by zero"),
        (f"false || {FAILS}", "division by zero"),
        (f"pr.labels.exists(l, {FAILS})", "division by zero"),
        ("pr.days % 0 == 0", "division by zero"),
        ("pr.days * 9223372036854775807 < 0", "overflow"),
        ("-9223372036854775808 % (pr.days + 6) == 0", "overflow"),
        ('pr.labels[-1] == "bug"', "index -1 is outside a list of 2"),
        ('now - timestamp("0001-01-01T00:00:00Z") > pr.age', "292 years"),
        ('timestamp("9999-12-31T00:00:00Z") + pr.age > now', "years 1 to 9999"),
    ],
)
def test_error_reads_as_false_even_when_negated(source, message):
    assert load(source)(VALUES) is False
    assert load(f"!({source})")(VALUES) is False
    with pytest.raises(EvaluationError, match=message):
        load(source).evaluate(VALUES)


@pytest.mark.parametrize("values", [{}, dict.fromkeys(FACTS)])
def test_missing_fact_is_its_zero(values):
    assert load(
        '!pr.mine && pr.author == "" && pr.labels == [] && pr.days == 0'
        ' && pr.age == duration("0") && now == timestamp("1970-01-01T00:00:00Z")'
    ).evaluate(values)


def test_list_fact_may_be_a_tuple():
    assert load('pr.labels == ["a"]')({"pr.labels": ("a",)})


def test_time_between_local_times_counts_a_clock_change():
    lisbon = ZoneInfo("Europe/Lisbon")
    values = {
        "pr.merged_at": datetime(2026, 10, 24, 12, tzinfo=lisbon),
        "now": datetime(2026, 10, 25, 12, tzinfo=lisbon),
    }
    assert load('now - pr.merged_at == duration("25h")')(values)


def test_fact_of_the_wrong_type_is_an_evaluation_error():
    values = {"now": VALUES["now"].replace(tzinfo=None), "pr.mine": True}
    assert load("now > timestamp(0)")(values) is False
    assert load("now > timestamp(0) || pr.mine")(values) is True
    with pytest.raises(EvaluationError, match="not of its declared type"):
        load("now > timestamp(0)").evaluate(values)


def test_matching_does_not_backtrack_or_choke_on_broken_text():
    predicate = load('pr.author.matches("^(a+)+$")')
    assert predicate.evaluate({"pr.author": "a" * 100_000 + "\ud800"}) is False


def test_nested_loops_run_out_of_steps_afresh_each_time():
    predicate = load("pr.labels.all(l, " * 30 + "true" + ")" * 30 + " || pr.mine")
    with pytest.raises(EvaluationError, match="more than 1000000 steps"):
        predicate.evaluate(VALUES)
    assert predicate.evaluate({"pr.labels": ["a"]}) is True


def test_scanning_a_list_inside_a_loop_counts_as_steps():
    predicate = load("pr.labels.all(l, l in pr.labels)")
    assert predicate.evaluate({"pr.labels": [str(n) for n in range(1_000)]}) is True
    with pytest.raises(EvaluationError, match="steps"):
        predicate.evaluate({"pr.labels": [str(n) for n in range(50_000)]})


def test_loops_cannot_grow_a_string_without_bound():
    predicate = load('["a"].all(s, ' + "[s + s].all(s, " * 50 + "true" + ")" * 51)
    with pytest.raises(EvaluationError, match="longer than 1000000"):
        predicate.evaluate({})


def test_predicate_is_known_by_its_source():
    assert load(" pr.mine").source == " pr.mine"
    assert load("pr.mine") == load("pr.mine") != load("!pr.mine")
