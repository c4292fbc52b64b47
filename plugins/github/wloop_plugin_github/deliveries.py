"""What can be posted on a pull request."""

from datetime import timedelta

from wloop.api import Delivery
from wloop_plugin_github.comment import Comment
from wloop_plugin_github.proposal import ProposedReview
from wloop_plugin_github.push import ProposedPush, Push
from wloop_plugin_github.reply import ProposedReply, ProposedResolve, Reply, Resolve
from wloop_plugin_github.review import Review

# GitHub asks for this much between writes, and answers a burst with a secondary rate limit.
PAUSE = timedelta(seconds=1)


def deliveries() -> list[Delivery]:
    return [
        Delivery(
            name="review",
            doc="One review of this pull request, with its findings as inline comments.",
            proposal=ProposedReview,
            payload=Review,
            pause=PAUSE,
        ),
        Delivery(
            name="comment",
            doc="One comment in this pull request's conversation.",
            payload=Comment,
            text_field="body",
            pause=PAUSE,
        ),
        Delivery(
            name="push",
            doc="Pushes what you have committed to this pull request's branch. The payload is {}.",
            proposal=ProposedPush,
            payload=Push,
            order="first",
            workspace="author",
            pause=PAUSE,
        ),
        Delivery(
            name="reply",
            doc="One reply in a review thread of this pull request.",
            proposal=ProposedReply,
            payload=Reply,
            pause=PAUSE,
        ),
        Delivery(
            name="resolve",
            doc="Marks a review thread of this pull request as resolved.",
            proposal=ProposedResolve,
            payload=Resolve,
            posts=False,
            order="last",
            # No rule has to name it, so a review of a stranger's text must not be able to.
            workspace="author",
            pause=PAUSE,
        ),
    ]
