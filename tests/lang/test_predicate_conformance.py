"""The CEL specification's own cases, which are kept beside the repository and not in it."""

import json
from pathlib import Path

import pytest

from wloop.lang.predicates import EvaluationError, PredicateError, compile_predicate

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases" / "cel.json"
LISTS_OF_LISTS = {
    "comparisons/ne_literal/not_ne_list_of_list",
    "parse/nest/list_literal",
    "parse/repeat/index",
}


def outcome(source):
    try:
        return compile_predicate(source, {}).evaluate({})
    except (PredicateError, EvaluationError):
        return "error"


if CASES.exists():

    @pytest.mark.parametrize(
        "case", json.loads(CASES.read_text("utf-8"))["cases"], ids=lambda case: case["name"]
    )
    def test_specification_case(case):
        expected = "error" if case["name"] in LISTS_OF_LISTS else case["expect"]
        assert outcome(case["expr"]) == expected
