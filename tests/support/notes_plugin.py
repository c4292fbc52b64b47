"""A whole provider on the public API: notes are files, and a reply is a line beside them."""

from hashlib import sha256
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from wloop import api, hookimpl


class Settings(BaseModel):
    folder: Path = Path()


class NoteFacts(api.Facts):
    words: Annotated[int, api.Fact("How many words it has.", slots=["turn"])] = 0


class Reply(api.Payload):
    text: str

    def parts(self):
        return [api.Part(name="text", text=self.text, field=["text"])]


class Notes:
    def __init__(self, host):
        self.folder = host.config(Settings).folder

    def read(self, key):
        text = (self.folder / key).read_text()
        basis, facts = sha256(text.encode()).hexdigest(), NoteFacts(words=len(text.split()))
        return api.Reading(title=key, basis=basis, contents=text, facts=facts)

    def publish(self, post):
        with (self.folder / "replies").open("a") as replies:
            replies.write(f"{post.receipt} {post.key}: {post.payload.text}\n")
        return api.Posted(id=post.receipt)

    def verify(self, post):
        found = post.receipt in (self.folder / "replies").read_text()
        return api.Posted(id=post.receipt) if found else None


@hookimpl
def wloop_providers():
    notes = api.Provider(
        id="note",
        noun="note",
        parse_key=lambda text: text if text.isalnum() else None,
        connect=Notes,
        facts=NoteFacts,
        samples=[api.Reading(title="A note", basis="1", facts=NoteFacts())],
        deliveries=[api.Delivery(name="reply", doc="A reply to the note.", payload=Reply)],
    )
    return [notes]


@hookimpl
def wloop_workspaces():
    return [api.Workspace(name="desk", doc="An empty directory.", place=lambda turn: None)]


@hookimpl
def wloop_config():
    return Settings
