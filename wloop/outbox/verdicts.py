"""The mode that approval tables give a draft. Whatever is in doubt waits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from wloop.api import Delivery
from wloop.lang.predicates import EvaluationError
from wloop.profile.approval import RELEASING, Mode, Policy, Rule

Tables = Sequence[tuple[str, Policy]]
"""Each policy with its place, `file:table`. The first that decides wins."""


@dataclass(frozen=True)
class Verdict:
    mode: Mode
    rule: str = ""
    """Its place: `gates.toml:approval.rule[0]`."""
    window: timedelta = timedelta()
    note: str = ""
    """Why the draft waits, where a person might have expected it to go."""


def judge(
    tables: Tables,
    provider: str,
    delivery: Delivery,
    about: Mapping[str, object],
    facts: Mapping[str, object] | None,
) -> Verdict:
    """`about` are the draft's own facts; `facts` its unit's, or None if that could not be read."""
    values = {
        **(facts or {}),
        "gate.kind": "draft",
        "gate.name": "draft",
        "draft.delivery": delivery.name,
        **about,
    }
    note = ""
    for place, rule in _rules(tables, provider, "draft"):
        releases = rule.mode in RELEASING
        if releases and delivery.posts and not _names(rule, delivery):
            if rule.when is None or rule.when(values):
                term = f'draft.delivery == "{delivery.name}"'
                note = note or f"{place} cannot release it: that takes a rule with the term {term}"
            if rule.when is None:
                break
            continue
        unread = Verdict("wait", note=f"its unit could not be read, so {place} did not decide")
        if facts is None and (rule.provider or (rule.when and "unit.ref" in rule.when.reads)):
            return unread
        try:
            if rule.when and not rule.when.evaluate(values):
                continue
        except EvaluationError as error:
            return Verdict("wait", note=f"{place} could not be evaluated: {error}")
        if facts is None and releases:
            return unread
        return Verdict(rule.mode, place, rule.window or timedelta(), note)
    return Verdict("wait", note=note)


def judge_gate(
    tables: Tables, provider: str, kind: str, name: str, facts: Mapping[str, object]
) -> Verdict:
    """For a gate that holds no draft."""
    values = {**facts, "gate.kind": kind, "gate.name": name}
    for place, rule in _rules(tables, provider, kind):
        try:
            if rule.when is None or rule.when.evaluate(values):
                return Verdict(rule.mode, place, rule.window or timedelta())
        except EvaluationError as error:
            return Verdict("wait", note=f"{place} could not be evaluated: {error}")
    return Verdict("wait")


def _rules(tables: Tables, provider: str, kind: str) -> Iterator[tuple[str, Rule]]:
    for table, policy in tables:
        for rule in policy.rules:
            if rule.covers(kind) and rule.provider in ("", provider):
                yield f"{rule.table or table}.{rule.key}", rule


def _names(rule: Rule, delivery: Delivery) -> bool:
    return rule.when is not None and rule.when.pins.get("draft.delivery") == delivery.name
