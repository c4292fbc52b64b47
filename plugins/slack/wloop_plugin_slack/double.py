"""The stand-in, as `wloop plugin check` uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wloop.api import Double
from wloop_plugin_slack.payloads import Message, Reaction
from wloop_plugin_slack.standin import StandIn


@contextmanager
def double(_: Path) -> Iterator[Double]:
    """It offers no edit, whose target has to be in wloop's own documents."""
    with StandIn() as slack:
        me, dana = slack.add_user("pat"), slack.add_user("dana")
        first = slack.add_channel("eng", me, dana).say(dana, f"<@{me.id}> can you look?")
        yield Double(
            key=first.key,
            settings={"api_url": slack.api_url},
            secrets={"SLACK_TOKEN": me.token},
            payloads=[
                ("message", Message(text="**On it.**")),
                ("reaction", Reaction(message=first.ts, emoji="eyes")),
            ],
            writes=lambda: len(slack.writes),
            lose_answer=lambda: slack.fail("writes", None, stored=True),
        )
