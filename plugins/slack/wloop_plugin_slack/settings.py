"""`[plugins.slack]` in config.toml."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

LOOPBACK = ("localhost", "127.0.0.1", "::1")
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
TERM = r"([0-9]{1,6}(?:\.[0-9]+)?) *([smhd]) *"


def _address(text: str) -> str:
    url = urlsplit(text.strip())
    # Anything else would carry the token across a network in the clear.
    safe = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK)
    if not (safe and url.hostname) or url.password or url.query or url.fragment:
        raise ValueError("must be a plain address that starts with https://")
    return f"{url.geturl().rstrip('/')}/"


def _duration(text: object) -> timedelta:
    if not isinstance(text, str) or not re.fullmatch(f"(?:{TERM}){{1,4}}", text.strip()):
        raise ValueError('must be a length of time in quotes, such as "2h" or "3d"')
    seconds = sum(float(n) * SECONDS[unit] for n, unit in re.findall(TERM, text))
    if not 0 < seconds <= 365 * SECONDS["d"]:
        raise ValueError("must be more than nothing, and at most 365d")
    return timedelta(seconds=seconds)


def _channel(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,80}", name := text.strip().removeprefix("#")):
        raise ValueError("must be a channel's name or id")
    return name


Duration = Annotated[timedelta, BeforeValidator(_duration)]


class Settings(BaseModel, frozen=True, extra="forbid", defer_build=True):
    api_url: Annotated[str, AfterValidator(_address)] = "https://slack.com/api/"
    channels: list[Annotated[str, AfterValidator(_channel)]] = Field(default=[], max_length=200)
    look_back: Duration = timedelta(days=3)
    ended_after: Duration = timedelta(days=7)
