"""What can be sent on a Slack thread."""

from datetime import timedelta

from wloop.api import Delivery
from wloop_plugin_slack.payloads import MAX_SENT, Edit, Message, Reaction
from wloop_plugin_slack.proposals import ProposedEdit, ProposedReaction

# Slack takes about one post a second in a conversation.
PAUSE = timedelta(seconds=1)
# Slack names no bound. This is twice the time for which the client waits for an answer.
WRITE_WINDOW = timedelta(seconds=60)


def deliveries() -> list[Delivery]:
    return [
        Delivery(
            name="message",
            doc=f"A reply in this thread, in Markdown, of under {MAX_SENT:,} characters. "
            "<@USERID> mentions a person; nothing mentions a channel or a group.",
            payload=Message,
            text_field="text",
            pause=PAUSE,
        ),
        Delivery(
            name="reaction",
            doc="An emoji on a message of this thread.",
            proposal=ProposedReaction,
            payload=Reaction,
            posts=False,
            pause=PAUSE,
        ),
        Delivery(
            name="edit",
            doc="New text for a message that wloop sent in this thread. It cannot add a mention.",
            proposal=ProposedEdit,
            payload=Edit,
            posts=False,
            pause=PAUSE,
        ),
    ]
