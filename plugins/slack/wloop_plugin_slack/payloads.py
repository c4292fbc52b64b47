"""What a draft on a Slack thread can send."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from wloop.api import Part, Payload, Refused
from wloop_plugin_slack.keys import TIMESTAMP

if TYPE_CHECKING:
    from wloop_plugin_slack.mrkdwn import Mrkdwn

# The most that a stored draft may hold.
MAX_MESSAGE = 40_000
MAX_EDIT = 4_000
# The most that Slack takes in one section, which is how a text is sent.
MAX_SENT = 3_000

Timestamp = Annotated[str, Field(pattern=f"^{TIMESTAMP}$", description="The message's ts.")]
Emoji = Annotated[
    str,
    Field(
        pattern=r"^[a-z0-9_+'-]{1,100}(::skin-tone-[2-6])?$",
        description="Its name, without the colons around it.",
    ),
]


class Message(Payload, frozen=True, defer_build=True):
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_MESSAGE)]

    def parts(self) -> list[Part]:
        return [Part(name="text", text=self.text, field=["text"]), *_links(self.text)]

    def check(self) -> None:
        sendable(self.text)


class Reaction(Payload, frozen=True, defer_build=True):
    message: Timestamp
    emoji: Emoji

    def parts(self) -> list[Part]:
        label = f"(on the message {self.message})"
        return [Part(name="emoji", text=self.emoji, field=["emoji"], label=label)]


class Edit(Payload, frozen=True, defer_build=True):
    message: Timestamp
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_EDIT)]
    was: str = ""
    """The text that it replaces, as Slack had it when this was proposed."""

    def parts(self) -> list[Part]:
        label = f"(replaces the message {self.message})"
        was = [Part(name="was", text=self.was, label="(as it reads now)")] if self.was else []
        text = Part(name="text", text=self.text, field=["text"], label=label)
        return [*was, text, *_links(self.text)]

    def check(self) -> None:
        # No rule has to name an edit to release it, so it must reach nobody new.
        if new := [each for each in sendable(self.text).mentions if each not in self.was]:
            raise Refused("invalid", f"text: an edit cannot add {new[0]}; propose a message")

    def needs_person(self) -> str:
        was = self.was.replace("&amp;", "&").replace("|", ">")
        added = any(f"<{link}>" not in was for link in _converted(self.text).links)
        return "it adds a link to a message" if added else ""


def sendable(markdown: str) -> "Mrkdwn":
    """The text as Slack gets it, if Slack would take it whole."""
    made = _converted(markdown)
    if not made.text.strip():
        raise Refused("invalid", "text: is only markup, so nothing would be posted")
    # In UTF-16, the longer of the ways that Slack may count an emoji.
    if (length := len(made.text.encode("utf-16-le")) // 2) > MAX_SENT:
        limit = f"one message holds {MAX_SENT:,}; shorten it"
        raise Refused("invalid", f"text: is {length:,} characters in Slack's format, and {limit}")
    return made


def _links(markdown: str) -> list[Part]:
    try:
        addresses = "\n".join(dict.fromkeys(_converted(markdown).labelled))
    except Refused:
        # A stored draft that cannot be sent can still be read and reworded.
        return []
    return [Part(name="links", text=addresses, label="(where they lead)")] if addresses else []


def _converted(markdown: str) -> "Mrkdwn":
    from wloop_plugin_slack.mrkdwn import convert

    return convert(markdown)
