"""The action of an intent on a row."""

from collections.abc import Sequence
from dataclasses import replace

from wloop.board.actions import BROKEN, NOT_OFFERED, Action, Input
from wloop.board.rows import Row
from wloop.board.texts import Texts
from wloop.lang.problems import Problem
from wloop.profile.intent import Intent


def intent_action(intent: Intent, row: Row, texts: Texts, refusal: str) -> Action:
    """`refusal` is the reason of a refusal whose own text is empty."""
    manifest, table = intent.manifest, intent.manifest.action
    action = Action(
        id=intent.name,
        label=texts.plain("label", manifest.label),
        summary=texts.plain("summary", manifest.summary),
    )
    if table is None or not intent.has_row:
        cause = "another intent took over its role" if table else "its manifest has no [action]"
        return _absent(action, f"{intent.name} is offered on no row: {cause}")
    action = replace(
        action,
        group=table.group,
        shortcut=intent.shortcut,
        verb=manifest.verb or "",
        rank=2 * (not intent.any_provider) + (intent.origin == "yours"),
        surfaces=table.surfaces,
        inputs=_inputs(intent, texts),
    )
    if not serves(intent, row):
        return _absent(action, f"{intent.name} does not work on a {row.provider.noun}")
    when = intent.predicates["action", "when"]
    if not when(row.facts):
        return _absent(action, f"{intent.name} is offered only when {when.source}")
    note, warning, confirm = texts.shown("action", action.summary)
    action = replace(action, note=note, warning=warning, confirm=confirm)
    for index in range(len(table.refuse)):
        if intent.predicates["action", "refuse", index, "when"](row.facts):
            code = f"action.refuse[{index}]"
            reason = texts.rendered(f"{code}.why") or refusal
            return replace(action, state="disabled", code=code, reason=reason)
    return replace(action, primary=intent.predicates["action", "primary", "when"](row.facts))


def broken_action(name: str, problems: Sequence[Problem]) -> Action:
    """Nothing in its manifest can be relied on, so it shows on every row, under its name."""
    return Action(
        id=name,
        label=name,
        state="disabled",
        code=BROKEN,
        reason=f"{name} did not load; `wloop profile check` lists its problems",
        problems=[str(problem) for problem in problems],
    )


def serves(intent: Intent, row: Row) -> bool:
    return any(provider.id == row.provider.id for provider in intent.providers)


def _absent(action: Action, reason: str) -> Action:
    return replace(action, state="absent", code=NOT_OFFERED, reason=" ".join(reason.split()))


def _inputs(intent: Intent, texts: Texts) -> list[Input]:
    guidance = intent.manifest.guidance
    declared = [
        Input(name=name, type=each.type, label=name, help=each.help, flag=each.flag, max=each.max)
        for name, each in intent.manifest.inputs.items()
        if each.source == "user" and not each.hidden
    ]
    label = texts.plain("guidance.label", guidance.label)
    purpose = texts.plain("guidance.help", guidance.help)
    return [*declared, Input(name="guidance", label=label, help=purpose, max=guidance.max)]
