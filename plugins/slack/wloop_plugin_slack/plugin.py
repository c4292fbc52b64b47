"""What the plugin declares."""

from wloop import hookimpl
from wloop.api import Delivery, Provider, Reading, Refused
from wloop_plugin_slack.facts import ThreadFacts
from wloop_plugin_slack.keys import parse_key
from wloop_plugin_slack.payloads import Edit, Message, Reaction
from wloop_plugin_slack.samples import SAMPLES


class Threads:
    def read(self, key: str) -> Reading:
        raise Refused(
            "unsupported",
            "this version of wloop cannot read Slack threads; "
            "intents for them load and can be checked, but do not run",
        )


@hookimpl
def wloop_providers() -> list[Provider]:
    deliveries = [
        Delivery(name="message", doc="A reply in this thread.", payload=Message, text_field="text"),
        Delivery(name="reaction", doc="An emoji on a message.", payload=Reaction, posts=False),
        Delivery(
            name="edit", doc="New text for a message that wloop sent.", payload=Edit, posts=False
        ),
    ]
    slack = Provider(
        id="slack",
        noun="Slack thread",
        parse_key=parse_key,
        connect=lambda _: Threads(),
        samples=SAMPLES,
        facts=ThreadFacts,
        deliveries=deliveries,
    )
    return [slack]
