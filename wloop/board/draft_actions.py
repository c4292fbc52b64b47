"""The built-in actions on a row's drafts."""

from collections.abc import Mapping
from dataclasses import replace

from wloop.board.actions import NOT_OFFERED, Action, Input
from wloop.board.rows import Row
from wloop.board.texts import Texts
from wloop.outbox.drafts import APPROVED, EDITABLE, Draft
from wloop.profile.actions import Wording, draft_facts
from wloop.profile.names import BUILT_IN_ACTIONS

STATES = {"draft.edit": EDITABLE, "draft.retry": APPROVED}
"""The states of a draft in which the outbox takes each action."""


def draft_action(action_id: str, wording: Wording, row: Row, texts: Texts, refusal: str) -> Action:
    action = Action(
        id=action_id,
        label=texts.plain(f"{action_id}.label", wording.label),
        summary=texts.plain(f"{action_id}.summary", wording.summary),
        group="control",
        shortcut=BUILT_IN_ACTIONS[action_id],
    )
    if wording.input:
        label = texts.plain(f"{action_id}.input.label", wording.input.label)
        purpose = texts.plain(f"{action_id}.input.help", wording.input.help)
        action = replace(action, inputs=[Input(name="text", label=label, help=purpose)])
    if not row.drafts:
        reason = f"this {row.provider.noun} has no draft in the outbox"
        return replace(action, state="absent", code=NOT_OFFERED, reason=reason)
    note, warning, confirm = texts.shown(action_id, action.summary)
    action = replace(action, note=note, warning=warning, confirm=confirm)
    if ready := _ready(action_id, row):
        return replace(action, drafts=[draft.id for draft in ready])
    code = f"{action_id}.why"
    return replace(action, state="disabled", code=code, reason=texts.rendered(code) or refusal)


def facts_for(action_id: str, row: Row) -> Mapping[str, object]:
    """The row's facts, and those of the newest draft that the action is about."""
    if not row.drafts:
        return row.facts
    ready = _ready(action_id, row)
    draft = (ready or row.drafts)[-1]
    return {**row.facts, **draft_facts(draft.state, row.provider.id, refused=not ready)}


def _ready(action_id: str, row: Row) -> list[Draft]:
    return [draft for draft in row.drafts if draft.state in STATES[action_id]]
