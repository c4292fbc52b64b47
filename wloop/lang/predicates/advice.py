"""Wording for calls that do not type-check."""

from collections.abc import Sequence

from wloop.lang.predicates.errors import PredicateError, excerpt
from wloop.lang.predicates.syntax import Call
from wloop.lang.predicates.types import DURATION, INT, STRING, TIMESTAMP, Type
from wloop.lang.suggest import did_you_mean

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
USAGE = {
    "size": "size(list) or size(string)",
    "exists": "list.exists(item, condition)",
    "all": "list.all(item, condition)",
    "contains": "string.contains(string), or for a list: item in list",
    "startsWith": "string.startsWith(string)",
    "endsWith": "string.endsWith(string)",
    "matches": 'string.matches("pattern")',
    "duration": 'duration("2h")',
    "timestamp": 'timestamp("2026-10-21T09:00:00Z")',
}


def misused(call: Call) -> PredicateError:
    """For a function that is unknown, or is given the wrong arguments."""
    name = call.name.removeprefix(".")
    if name in USAGE:
        return call.name_span.error(f"{name} is written {USAGE[name]}")
    advice = did_you_mean(name, USAGE) or f"; the functions are {', '.join(sorted(USAGE))}"
    return call.name_span.error(f"unknown function {excerpt(name)}{advice}")


def mismatch(call: Call, given: Sequence[Type]) -> PredicateError:
    types = " and ".join(map(str, given)) or "no arguments"
    name = call.name.removeprefix(".")
    if name in USAGE:
        return call.name_span.error(f"{name} does not apply to {types}; write {USAGE[name]}")
    if name not in COMPARISONS:
        return call.name_span.error(f"{name} does not apply to {types}")
    advice = ""
    for time in (DURATION, TIMESTAMP):
        if time in given and (INT in given or STRING in given):
            advice = f"; a {time} is written {USAGE[time.name]}"
    return call.name_span.error(f"{name} cannot compare {types}{advice}")


def negated_too_early(comparison: Call, negation: Call, source: str) -> PredicateError:
    before = source[comparison.span.start : negation.span.start]
    meant = excerpt(before + source[negation.name_span.end : comparison.span.end])
    return negation.span.error(f"! applies before {comparison.name}; write !({meant})")


def not_a_value(fact: str, literal: str, values: Sequence[str]) -> str:
    listed = ", ".join(f'"{value}"' for value in values)
    # Enumerations are often in capitals, which a comparison by letters finds far from "open".
    same = [value for value in values if value.lower() == literal.lower()]
    advice = did_you_mean(f'"{same[0] if same else literal}"', [f'"{v}"' for v in values])
    return f'"{excerpt(literal)}" is not a value of {fact}, which is one of {listed}{advice}'
