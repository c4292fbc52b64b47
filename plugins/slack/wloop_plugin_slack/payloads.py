"""What a draft on a Slack thread can send."""

from typing import Annotated

from pydantic import Field

from wloop.api import Part, Payload
from wloop_plugin_slack.keys import TIMESTAMP

# Slack cuts a longer message short, and refuses a longer edit.
MAX_MESSAGE = 40_000
MAX_EDIT = 4_000

Timestamp = Annotated[str, Field(pattern=f"^{TIMESTAMP}$", description="The message's ts.")]


class Message(Payload, frozen=True, defer_build=True):
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_MESSAGE)]

    def parts(self) -> list[Part]:
        return [Part(name="text", text=self.text, field=["text"])]


class Reaction(Payload, frozen=True, defer_build=True):
    message: Timestamp
    emoji: Annotated[
        str,
        Field(
            pattern=r"^[a-z0-9_+'-]{1,100}(::skin-tone-[2-6])?$",
            description="Its name, without the colons around it.",
        ),
    ]

    def parts(self) -> list[Part]:
        label = f"(on the message {self.message})"
        return [Part(name="emoji", text=self.emoji, field=["emoji"], label=label)]


class Edit(Payload, frozen=True, defer_build=True):
    message: Timestamp
    text: Annotated[str, Field(pattern=r"\S", max_length=MAX_EDIT)]

    def parts(self) -> list[Part]:
        label = f"(replaces the message {self.message})"
        return [Part(name="text", text=self.text, field=["text"], label=label)]
