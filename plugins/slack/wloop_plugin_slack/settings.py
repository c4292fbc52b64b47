"""`[plugins.slack]` in config.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _address(text: str) -> str:
    url = urlsplit(text.strip())
    # Anything else would carry the token across a network in the clear.
    safe = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK)
    if not (safe and url.hostname) or url.password or url.query or url.fragment:
        raise ValueError("must be a plain address that starts with https://")
    return f"{url.geturl().rstrip('/')}/"


class Settings(BaseModel, frozen=True, extra="forbid", defer_build=True):
    api_url: Annotated[str, AfterValidator(_address)] = "https://slack.com/api/"
