"""What an agent writes where the target has to be checked against the thread."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from wloop.api import Proposal, TurnContext
from wloop_plugin_slack.payloads import MAX_EDIT, Edit, Emoji, Reaction, Timestamp

if TYPE_CHECKING:
    from wloop_plugin_slack.publishing import Publishing


class ProposedReaction(Proposal, frozen=True, defer_build=True):
    message: Timestamp
    emoji: Emoji

    def settle(self, turn: TurnContext) -> Reaction:
        _publishing(turn).require(turn.unit.key, self.message)
        return Reaction(message=self.message, emoji=self.emoji)


class ProposedEdit(Proposal, frozen=True, defer_build=True):
    message: Timestamp
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_EDIT)]

    def settle(self, turn: TurnContext) -> Edit:
        own = _publishing(turn).editable(turn.unit.key, self.message)
        return Edit(message=self.message, text=self.text, was=own.text)


def _publishing(turn: TurnContext) -> "Publishing":
    from wloop_plugin_slack.connection import connect
    from wloop_plugin_slack.publishing import Publishing

    return Publishing(connect(turn.host))
