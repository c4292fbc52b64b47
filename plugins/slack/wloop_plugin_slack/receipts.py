"""How wloop knows its own posts: by a receipt in each, and by a document for each."""

import json

from pydantic import BaseModel

from wloop.api import Host
from wloop_plugin_slack.client import Json
from wloop_plugin_slack.messages import OWN_POST


class OwnPost(BaseModel, frozen=True, defer_build=True):
    """The document `posts/KEY/TS`."""

    receipts: list[str]
    """That of the post, then that of its latest edit."""
    text: str
    """As Slack had it after wloop's last write."""


def content(text: str, receipts: list[str], *, metadata: bool) -> Json:
    """The arguments that a post and an edit share.

    Slack does not promise to keep the metadata of a user token, so the block's id has the receipt
    too. Without `verbatim`, Slack would make a ping of `@here` in a block.
    """
    section = {
        "type": "section",
        "block_id": ":".join([OWN_POST, *receipts]),
        "text": {"type": "mrkdwn", "text": text, "verbatim": True},
        "expand": True,
    }
    arguments = {
        "text": text,
        "blocks": json.dumps([section]),
        "parse": "none",
        "link_names": False,
    }
    if metadata:
        payload = dict(zip(("receipt", "edit"), receipts, strict=False))
        arguments["metadata"] = json.dumps({"event_type": OWN_POST, "event_payload": payload})
    return arguments


def receipts_in(message: Json) -> list[str]:
    """Anyone can copy a receipt, so it counts only in a message of the person's."""
    for block in message.get("blocks") or ():
        name, *receipts = str(block.get("block_id")).split(":")
        if name == OWN_POST:
            return receipts
    metadata = message.get("metadata") or {}
    payload = metadata.get("event_payload") if metadata.get("event_type") == OWN_POST else None
    return [payload[name] for name in ("receipt", "edit") if payload and name in payload]


def remember(host: Host, key: str, ts: str, post: OwnPost) -> None:
    host.save_document(f"posts/{key}/{ts}", post.model_dump())


def own_posts(host: Host, key: str) -> dict[str, OwnPost]:
    """By their timestamps."""
    documents = host.documents(f"posts/{key}/").items()
    return {name.rpartition("/")[2]: OwnPost.model_validate(value) for name, value in documents}
