"""The delivery `reply`: what an agent writes, and what a person approves."""

from typing import Annotated, Any

from pydantic import Field

from wloop.api import Part, Payload, Proposal, TurnContext
from wloop_plugin_mail.settings import Settings

MESSAGE_ID = r"<[!-;=?-~]{1,250}>"
# No space, comma or line break fits these, so no value can add a recipient or a header.
Address = Annotated[
    str, Field(pattern=r"^[A-Za-z0-9.#$&'*+/=^_`{|}~-]{1,64}@[A-Za-z0-9.-]{1,253}$")
]
MessageId = Annotated[str, Field(pattern=f"^{MESSAGE_ID}$")]
Line = Annotated[str, Field(pattern=r"^[^\p{Cc}\p{Zl}\p{Zp}]*$", max_length=400)]
Text = Annotated[str, Field(pattern=r"\S", max_length=50_000)]


class Reply(Payload, frozen=True, defer_build=True):
    sender: Address
    to: list[Address] = Field(min_length=1, max_length=50)
    subject: Line
    text: Text
    references: list[MessageId] = Field(min_length=1)
    author: str
    """Who wrote the message that this answers."""

    def parts(self) -> list[Part]:
        return [
            Part(name="from", label="From", text=self.sender),
            *(
                Part(name=address, label="To", text=address, item=["to", index])
                for index, address in enumerate(self.to)
            ),
            Part(name="subject", label="Subject", text=self.subject, field=["subject"]),
            Part(name="text", text=self.text, field=["text"]),
        ]

    def needs_person(self) -> str:
        if [address.lower() for address in self.to] != [self.author.lower()]:
            return "it goes to someone other than the author of the message that it answers"
        return ""


class Answer(Proposal, frozen=True, defer_build=True):
    """The agent gives no address, so nothing that it reads can talk it into one."""

    text: Text = Field(description="The body, as plain text.")
    to_all: bool = Field(default=False, description="Also send it to the others in To and Cc.")

    def settle(self, turn: TurnContext) -> Reply:
        last: dict[str, Any] = dict(turn.reading.data)
        to = last["To"] + (last["Others"] if self.to_all else [])
        subject = last["Subject"]
        return Reply(
            sender=turn.host.config(Settings).address,
            to=list({address.lower(): address for address in to}.values()),
            subject=subject if subject.lower().startswith("re:") else f"Re: {subject}",
            text=self.text,
            references=last["References"],
            author=last["Author"],
        )
