"""Approval tables: what they may say, and the mode that they give a draft."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from typing import Literal, get_args

from pydantic import Field

from wloop.api import Provider
from wloop.api.durations import Duration
from wloop.api.facts import Declared, declared_facts
from wloop.api.providers import prefix_of
from wloop.lang.predicates import FactType, Predicate, PredicateError, compile_predicate
from wloop.lang.problems import KeyFault
from wloop.lang.toml import Table
from wloop.registry import Registry

Mode = Literal["wait", "delay", "send", "dry_run", "run"]
GateKind = Literal["draft", "plan", "question", "post", "proposal", "trust", "step"]

RELEASING = ("delay", "send", "run")
WINDOW = "With mode delay only: how long you have to stop what the gate would do."
GATE_FACTS = {
    "gate.kind": FactType("string", get_args(GateKind)),
    "gate.name": FactType("string"),
    "unit.ref": FactType("string"),
    "draft.delivery": FactType("string"),
    "draft.proposer": FactType("string"),
    "draft.purpose": FactType("string"),
    "draft.effects": FactType("list"),
}
NAMED_BY_AGENT = ("draft.purpose", "draft.effects")


class ApprovalRule(Table, frozen=True):
    when: str = Field(description="When the rule applies to a gate.")
    mode: Mode = Field(description="The rule's mode.")
    window: Duration | None = Field(None, description=WINDOW)


class Approval(Table, frozen=True):
    mode: Mode | None = Field(
        None, description="The mode when no rule holds. Left out, gates.toml decides."
    )
    window: Duration | None = Field(None, description=WINDOW)
    rule: list[ApprovalRule] = Field(
        [], description="A rule; the first whose when holds gives the mode."
    )


@dataclass(frozen=True)
class Rule:
    key: str
    """Where its table has it: `rule[0]`, or `mode`."""
    mode: Mode
    window: timedelta | None = None
    when: Predicate | None = None
    provider: str = ""
    """The one whose facts it reads, and to whose units alone it applies."""
    table: str = ""
    """Where it was written, if that is not in its policy's own table."""

    @property
    def on_drafts(self) -> bool:
        return self.covers("draft")

    def covers(self, kind: str) -> bool:
        """The kind that it pins; else drafts, if it is about them; else every kind."""
        if self.when and "gate.kind" in self.when.pins:
            return self.when.pins["gate.kind"] == kind
        reads = self.when.reads if self.when else ()
        about_drafts = self.mode == "dry_run" or any(name.startswith("draft.") for name in reads)
        return kind == "draft" or not about_drafts


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    """In order. The table's own mode comes last, as a rule without `when`."""


HOLD_ALL = Policy((Rule("mode", "wait"),))


def compile_approval(
    table: Approval, providers: Sequence[Provider], registry: Registry, *, any_kind: bool = False
) -> tuple[Policy, list[KeyFault]]:
    """The policy of an intent that serves these providers or, with `any_kind`, of every gate.

    A table with faults gives a policy that holds everything.
    """
    # Most tables have no rule, and listing every fact for each would slow every command.
    readable = registry.providers.values() if table.rule else ()
    owners = {
        name: (provider.id, declared)
        for provider in readable
        for name, declared in declared_facts(provider.facts, prefix_of(provider)).items()
    }
    facts = {name: FactType(each.kind, each.values) for name, (_, each) in owners.items()}
    served = [provider.id for provider in providers]
    faults: list[KeyFault] = [(["window"], text) for text in _window_faults(table)]
    rules = []
    for index, rule in enumerate(table.rule):
        faults += [(["rule", index, "window"], text) for text in _window_faults(rule)]
        try:
            when = compile_predicate(rule.when, facts | GATE_FACTS)
        except PredicateError as error:
            faults.append((["rule", index, "when"], str(error)))
            continue
        read = {name: owners[name] for name in sorted(when.reads) if name in owners}
        found = [*_fact_faults(when, rule.mode, read, served), *_misspellings(when, registry)]
        found += _kind_faults(when, rule.mode) if any_kind else _intent_faults(when)
        faults += [(["rule", index, "when"], text) for text in found]
        provider = next((owner for owner, _ in read.values()), "")
        rules.append(Rule(f"rule[{index}]", rule.mode, rule.window, when, provider))
    if table.mode:
        rules.append(Rule("mode", table.mode, table.window))
    return HOLD_ALL if faults else Policy(tuple(rules)), faults


def _window_faults(table: Approval | ApprovalRule) -> Iterator[str]:
    if table.mode != "delay":
        if table.window is not None:
            yield 'a window goes only with mode = "delay"'
    elif table.window is None:
        yield 'mode = "delay" needs a window, such as "10m"'
    elif not table.window:
        yield 'a window must be longer than zero; to release at once, write mode = "send"'


def _fact_faults(
    when: Predicate, mode: Mode, read: Mapping[str, tuple[str, Declared]], served: Sequence[str]
) -> Iterator[str]:
    only_holds_plans = mode == "wait" and when.pins.get("gate.kind") == "plan"
    for name, (owner, declared) in read.items():
        if owner not in served:
            yield f"{name} is a fact of {owner}, which this intent does not serve"
        elif declared.fact.untrusted and not only_holds_plans:
            yield f"{name} is untrusted: others can set it, so no approval rule may read it"
    if len(owners := sorted({owner for owner, _ in read.values() if owner in served})) > 1:
        yield f"reads facts of {' and '.join(owners)}; write a rule for each provider"


def _misspellings(when: Predicate, registry: Registry) -> Iterator[str]:
    """A rule that was meant to hold a draft back, and can never apply, would let it out."""
    known = [each.name for provider in registry.providers.values() for each in provider.deliveries]
    named = when.pins.get("draft.delivery", "")
    # A name like no other may be that of a plugin which is not installed here.
    if named not in known and (meant := get_close_matches(named.lower(), known, 1, cutoff=0.75)):
        yield f'there is no delivery "{named}"; did you mean "{meant[0]}"?'
    proposer = when.pins.get("draft.proposer", "intent:")
    if not proposer.startswith(("intent:", "workflow:", "automation:", "rule:")):
        yield f'draft.proposer is never "{proposer}"; did you mean "intent:{proposer}"?'


def _intent_faults(when: Predicate) -> Iterator[str]:
    if (kind := when.pins.get("gate.kind", "draft")) != "draft":
        yield f"pins gate.kind to {kind}, but an intent's turns open only draft gates"
    for name in NAMED_BY_AGENT:
        if name in when.reads:
            yield f"the turn's agent names {name}, so an intent's rule may not read it"


def _kind_faults(when: Predicate, mode: Mode) -> Iterator[str]:
    if (kind := when.pins.get("gate.kind", "draft")) == "draft":
        return
    if mode == "dry_run":
        yield f"pins gate.kind to {kind}, but dry_run applies only to drafts"
    if any(name.startswith("draft.") for name in when.reads):
        yield f"pins gate.kind to {kind}, which has no draft to read"
