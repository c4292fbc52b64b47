"""The arguments of wloop's own steps."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from wloop.api.durations import Duration
from wloop.api.items import Resolution
from wloop.lang.toml import Table, or_else

TEXT = "A template, or the name of a .md.tmpl or .md.j2 file beside it. Left out: the file `text`."
Patience = Annotated[
    Duration | Literal["forever"], or_else('must be "forever", or a length of time such as "3d"')
]


class TurnStart(Table, frozen=True):
    """Run an intent on the unit."""

    intent: str = Field("", description="The intent, or whichever has taken over its role.")
    role: str = Field("", description="In place of `intent`: whichever intent holds this role.")
    stage: Literal["", "first", "follow-up"] = Field("", description="The fact `turn.planned`.")
    runner: Literal["", "session", "headless"] = Field(
        "", description="Left out: the intent's first."
    )


class TurnDismiss(Table, frozen=True):
    """Dismiss the turns on the unit that wait for a person."""

    reason: str = Field("", description="What the log says.", max_length=400)


class DraftPropose(Table, frozen=True):
    """Propose a draft on the unit, with no agent."""

    purpose: str = Field(
        "", description="The fact `draft.purpose`. Drafts of one are alike.", max_length=100
    )
    delivery: str = Field("", description="Left out: the provider's first that is plain text.")
    text: str = Field("", description=TEXT)
    items: Literal["", "all", "owed", "resolved", "unowned"] = Field(
        "", description="The items that its text is given. With none of them, it proposes nothing."
    )
    per: Literal["unit", "person"] = Field(
        "unit", description="One draft, or one for each other person who owes such an item."
    )
    effects: list[str] = Field([], description="Applied when the draft is sent.")
    repeat_after: Duration | None = Field(
        None, description="The wait after a like draft was given up. Left out: drafts.repeat_after."
    )
    repeat_after_sent: Patience | None = Field(
        None, description="The wait after a like draft was sent. Left out: `repeat_after`."
    )

    def patience(self, *, sent: bool, default: timedelta) -> timedelta:
        if sent and self.repeat_after_sent is not None:
            return timedelta.max if self.repeat_after_sent == "forever" else self.repeat_after_sent
        return default if self.repeat_after is None else self.repeat_after


class NotifySelf(Table, frozen=True):
    """Leave the person a notice, in `wloop status` and the log."""

    text: str = Field("", description=TEXT)


class GateOpen(Table, frozen=True):
    """Wait for a person. If they dismiss it, the steps that need it are skipped."""

    name: str = Field(description="A gate of gates.toml, of the kind `step`.")


class ItemsExtract(Table, frozen=True):
    """Have a model bring the unit's items up to date, in one headless call."""


class ItemsResolve(Table, frozen=True):
    """Resolve the open items of the unit, and of the units that are attached to it."""

    resolution: Resolution = Field("done", description="How they ended.")


CORE_STEPS: Mapping[str, type[Table]] = {
    "turn.start": TurnStart,
    "turn.dismiss": TurnDismiss,
    "draft.propose": DraftPropose,
    "notify.self": NotifySelf,
    "gate.open": GateOpen,
    "items.extract": ItemsExtract,
    "items.resolve": ItemsResolve,
}
