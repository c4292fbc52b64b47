"""`[plugins.slack]` in config.toml."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field

from wloop.api import Duration

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _address(text: str) -> str:
    url = urlsplit(text.strip())
    # Anything else would carry the token across a network in the clear.
    safe = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK)
    if not (safe and url.hostname) or url.password or url.query or url.fragment:
        raise ValueError("must be a plain address that starts with https://")
    return f"{url.geturl().rstrip('/')}/"


def _within_a_year(length: timedelta) -> timedelta:
    if not timedelta() < length <= timedelta(days=365):
        raise ValueError("must be more than nothing, and at most 365d")
    return length


def _channel(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,80}", name := text.strip().removeprefix("#")):
        raise ValueError("must be a channel's name or id")
    return name


Age = Annotated[Duration, AfterValidator(_within_a_year)]


class Settings(BaseModel, frozen=True, extra="forbid", defer_build=True):
    api_url: Annotated[str, AfterValidator(_address)] = "https://slack.com/api/"
    channels: list[Annotated[str, AfterValidator(_channel)]] = Field(default=[], max_length=200)
    look_back: Age = timedelta(days=3)
    ended_after: Age = timedelta(days=7)
