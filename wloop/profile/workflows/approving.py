"""A workflow's approval table, with config.toml's laid over it."""

from collections.abc import Sequence

from wloop.api import Provider
from wloop.lang.problems import Problem
from wloop.lang.toml import TomlFile
from wloop.profile.approval import Approval, compile_approval
from wloop.profile.intent import Intent
from wloop.profile.workflows.workflow import Placed
from wloop.registry import Registry


def policies(
    name: str,
    own: tuple[TomlFile, Approval | None],
    configured: tuple[TomlFile, Approval | None],
    provider: Provider,
    intents: Sequence[Intent],
    registry: Registry,
    problems: list[Problem],
) -> tuple[Placed, dict[str, Placed]]:
    """That of its own gates and drafts, and those of its turns' drafts by intent."""
    (file, table), (config, over) = own, configured
    table = table or Approval()
    policy, faults = compile_approval(table, [provider], registry, any_kind=True)
    problems += [file.problem(["gates", "approval", *keys], text) for keys, text in faults]
    names_drafts = any(rule.covers("draft") for rule in policy.rules)
    placed = (f"workflows/{name}/workflow.toml:gates.approval", policy)
    if over is None or faults:
        return placed, {intent.name: placed for intent in intents if names_drafts}

    def laid_over(below: Approval, providers: Sequence[Provider]) -> Placed:
        given = {key: getattr(over, key) for key in over.model_fields_set}
        # The lower window belonged to the mode that this one replaces.
        given = ({"window": None} if over.mode not in (None, "delay") else {}) | given
        merged, found = compile_approval(
            below.model_copy(update=given), providers, registry, any_kind=True
        )
        at = ["workflows", name, "gates", "approval"]
        problems.extend(config.problem([*at, *keys], text) for keys, text in found)
        return f"config.toml:workflows.{name}.gates.approval", merged

    placed = laid_over(table, [provider])
    return placed, {
        intent.name: placed
        if names_drafts
        else laid_over(intent.manifest.gates.approval or Approval(), intent.providers)
        for intent in intents
    }
