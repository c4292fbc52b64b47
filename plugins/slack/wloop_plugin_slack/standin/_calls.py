"""What the methods of the Web API share."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from wloop_plugin_slack.standin._world import Channel, Json, Message, User, World

Each = TypeVar("Each")

SCOPE_OF = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


class NotOk(Exception):
    def __init__(self, error: str, **more: object) -> None:
        self.answer = {"ok": False, "error": error, **more}


@dataclass(frozen=True)
class Call:
    world: World
    user: User
    arguments: Mapping[str, str]

    def flag(self, name: str) -> bool:
        return self.arguments.get(name, "").lower() in ("1", "true")

    def number(self, name: str, default: int, most: int) -> int:
        text = self.arguments.get(name, str(default))
        if not (text.isdecimal() and 0 < int(text) <= most):
            raise NotOk("invalid_arguments", detail=f"{name} must be 1 to {most}")
        return int(text)

    def needs(self, scope: str) -> None:
        if scope not in self.user.scopes:
            raise NotOk("missing_scope", needed=scope, provided=",".join(self.user.scopes))

    def sees(self, channel: Channel) -> bool:
        return channel.kind == "public_channel" or self.user in channel.members

    def channel(self, access: str = "") -> Channel:
        channel = self.world.channels.get(self.arguments.get("channel", ""))
        if channel is None or not self.sees(channel):
            raise NotOk("channel_not_found")
        if access:
            self.needs(f"{SCOPE_OF[channel.kind]}:{access}")
        return channel

    def message(self, name: str, missing: str = "message_not_found") -> Message:
        for message in self.channel().messages:
            if message.ts == self.arguments.get(name):
                return message
        raise NotOk(missing)

    def in_range(self, message: Message) -> bool:
        bounds = []
        for name, default in ("oldest", "0"), ("latest", "9999999999"):
            if not re.fullmatch(
                r"[0-9]+(\.[0-9]{1,6})?", text := self.arguments.get(name, default)
            ):
                raise NotOk(f"invalid_ts_{name}")
            bounds.append(_micros(text))
        (oldest, latest), at = bounds, _micros(message.ts)
        return oldest <= at <= latest if self.flag("inclusive") else oldest < at < latest

    def page(self, items: Sequence[Each]) -> tuple[Sequence[Each], Json]:
        try:
            start = int(urlsafe_b64decode(self.arguments.get("cursor") or "MA=="))
        except ValueError:
            raise NotOk("invalid_cursor") from None
        end = start + self.number("limit", 100, 999)
        cursor = urlsafe_b64encode(str(end).encode()).decode() if end < len(items) else ""
        return items[start:end], {
            "has_more": bool(cursor),
            "response_metadata": {"next_cursor": cursor},
        }


@dataclass(frozen=True)
class Method:
    answer: Callable[[Call], Json]
    arguments: str
    """Those that it takes, with spaces between."""
    per_minute: int
    scope: str = ""
    writes: bool = False


def _micros(ts: str) -> int:
    seconds, _, fraction = ts.partition(".")
    return int(seconds + fraction.ljust(6, "0"))
