"""A workflow's approval table, with config.toml's laid over it."""

from collections.abc import Sequence
from dataclasses import replace

from wloop.api import Provider
from wloop.lang.problems import Problem
from wloop.lang.toml import TomlFile
from wloop.profile.approval import Approval, Policy, Rule, compile_approval
from wloop.profile.intent import Intent
from wloop.profile.workflows.workflow import Placed
from wloop.registry import Registry

KINDS = ("draft", "plan", "step")


def policies(
    name: str,
    own: tuple[TomlFile, Approval | None],
    configured: tuple[TomlFile, Approval | None],
    provider: Provider,
    intents: Sequence[Intent],
    registry: Registry,
    problems: list[Problem],
) -> tuple[Placed, dict[str, Placed]]:
    """The policy of a workflow's own gates and drafts, and by intent that of its turns' drafts.

    `own` is its table and `configured` config.toml's. Their mistakes are added to `problems`.
    """
    (file, table), (config, over) = own, configured
    policy, faults = compile_approval(table or Approval(), [provider], registry, any_kind=True)
    problems += [file.problem(["gates", "approval", *keys], text) for keys, text in faults]
    names_drafts = any(rule.covers("draft") for rule in policy.rules)
    placed = (f"workflows/{name}/workflow.toml:gates.approval", policy)
    if over is None or faults:
        return placed, {intent.name: placed for intent in intents if names_drafts}

    def laid_over(place: str, below: Policy) -> Placed:
        lower = [replace(rule, table=place) for rule in below.rules]
        default = [rule for rule in lower if rule.when is None]
        completed = _completed(over, default[0]) if default else over
        upper, found = compile_approval(completed, [provider], registry, any_kind=True)
        at = ["workflows", name, "gates", "approval"]
        problems.extend(config.problem([*at, *keys], text) for keys, text in found)
        rules = [rule for rule in upper.rules if rule.when]
        cleared = "rule" in over.model_fields_set and not over.rule
        rules += [] if cleared else _untouched([rule for rule in lower if rule.when], rules)
        rules += [rule for rule in upper.rules if rule.when is None] or default
        return f"config.toml:workflows.{name}.gates.approval", Policy(tuple(rules))

    placed = laid_over(*placed)
    return placed, {it.name: placed if names_drafts else laid_over(*it.approval) for it in intents}


def _completed(over: Approval, default: Rule) -> Approval:
    """Over a delay, config.toml may give the mode or the window alone."""
    delays = over.mode == "delay" or (over.mode is None and bool(over.window))
    if not (delays and default.mode == "delay"):
        return over
    window = default.window if over.window is None else over.window
    return over.model_copy(update={"mode": "delay", "window": window})


def _untouched(lower: Sequence[Rule], upper: Sequence[Rule]) -> list[Rule]:
    """A rule for plans must not take away one that holds drafts back, nor the other way round."""
    left = [kind for kind in KINDS if not any(rule.covers(kind) for rule in upper)]
    kept = (rule for rule in lower if "draft" in left or not rule.covers("draft"))
    return [rule for rule in kept if any(map(rule.covers, left))]
