"""The methods that write."""

import json
from typing import Any

from wloop_plugin_slack.standin._calls import Call, Method, NotOk
from wloop_plugin_slack.standin._world import Channel, Json

MAX_TEXT = 40_000
MAX_UPDATE = 4_000
MAX_SECTION = 3_000
MAX_BLOCKS = 50
CONTENT = "channel text blocks metadata parse link_names"


def _post(call: Call) -> Json:
    channel, text, blocks = _writable(call), call.arguments.get("text", ""), _blocks(call)
    if not (text or blocks):
        raise NotOk("no_text")
    thread = (
        call.message("thread_ts", "thread_not_found") if "thread_ts" in call.arguments else None
    )
    if thread and thread.parent:
        raise NotOk("invalid_arguments", detail="thread_ts must be the thread's first message's")
    message = channel.say(
        call.user, text[:MAX_TEXT], thread=thread, metadata=_metadata(call), blocks=blocks
    )
    cut = {"warning": "message_truncated"} if len(text) > MAX_TEXT else {}
    return {"channel": channel.id, "ts": message.ts, "message": message.shape(), **cut}


def _update(call: Call) -> Json:
    channel, message, text = _writable(call), call.message("ts"), call.arguments.get("text", "")
    if message.user is not call.user:
        raise NotOk("cant_update_message")
    if len(text) > MAX_UPDATE:
        raise NotOk("msg_too_long")
    blocks, metadata = _blocks(call), _metadata(call)
    if not (text or blocks):
        raise NotOk("no_text")
    # A text without blocks takes the old blocks away, while metadata that is left out stays.
    message.blocks, message.metadata = blocks, metadata or message.metadata
    message.edit(text)
    return {"channel": channel.id, "ts": message.ts, "text": text, "message": message.shape()}


def _react(call: Call) -> Json:
    _writable(call)
    message, name = call.message("timestamp"), call.arguments.get("name", "")
    if not name or name.startswith(":"):
        raise NotOk("invalid_name")
    if call.user.id in message.reactions.get(name, ()):
        raise NotOk("already_reacted")
    message.react(call.user, name)
    return {}


def _writable(call: Call) -> Channel:
    channel = call.channel()
    if call.user not in channel.members:
        raise NotOk("not_in_channel")
    if channel.archived:
        raise NotOk("is_archived")
    return channel


def _metadata(call: Call) -> Json | None:
    found = _parsed(call, "metadata", dict)
    if found is not None and found.keys() != {"event_type", "event_payload"}:
        raise NotOk("invalid_metadata_format")
    return found and dict(found)


def _blocks(call: Call) -> list[Json] | None:
    found = _parsed(call, "blocks", list)
    for block in found or ():
        section = block.get("type") == "section"
        fits = not section or 0 < len(block.get("text", {}).get("text", "")) <= MAX_SECTION
        if not fits or len(found) > MAX_BLOCKS or len(block.get("block_id", "")) > 255:
            raise NotOk("invalid_blocks")
    return list(found) if found else None


def _parsed(call: Call, name: str, kind: type) -> Any:
    try:
        found = json.loads(call.arguments.get(name, "null"))
    except ValueError:
        raise NotOk(f"invalid_{name}_format") from None
    if found is not None and not isinstance(found, kind):
        raise NotOk(f"invalid_{name}_format")
    return found


METHODS = {
    "chat.postMessage": Method(
        _post,
        f"{CONTENT} thread_ts mrkdwn reply_broadcast unfurl_links unfurl_media",
        60,
        "chat:write",
        writes=True,
    ),
    "chat.update": Method(_update, f"{CONTENT} ts", 50, "chat:write", writes=True),
    "reactions.add": Method(_react, "channel timestamp name", 50, "reactions:write", writes=True),
}
