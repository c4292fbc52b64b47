"""Keeps the secrets that this process has met out of what it logs."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

MASK = "***"
SHORTEST = 8
"""To mask a shorter value would blot out ordinary words, and so tell what it is."""
NAMED_TOKEN = "wloop_"
_SECRET_NAME = re.compile(r"(TOKEN|KEY|SECRET|PASSWORD|PASSWD|CREDENTIALS)$", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^:/]*:(.+)@|password=([^&]+)")
# No match holds a quote, a bracket or a backslash, so JSON and HTML stay well formed.
_BY_SHAPE = re.compile(
    r"""(?<=://)[^\s/?#"<>\\]{1,2000}(?=@)"""
    r"""|(?:(?<=[?&;]token=)|(?<=_token=)|(?<=password=))[^\s&"'<>\\]+"""
    rf"|{NAMED_TOKEN}[0-9a-f]{{48}}"
)
_met: set[str] = set()


def conceal(secret: str) -> str:
    """Mask it from now on. It is handed back as it came."""
    if len(secret) >= SHORTEST:
        _met.add(secret)
    return secret


def conceal_variables(environment: Mapping[str, str]) -> None:
    """Those whose names say that they hold a secret, and not the path of one."""
    for name in filter(_SECRET_NAME.search, environment):
        if not environment[name].startswith(("/", "~")):
            conceal(environment[name].strip())


def conceal_url(url: str) -> None:
    """Its password, both as it is written there and as it is meant."""
    for found in _PASSWORD.finditer(url):
        conceal(unquote(conceal(found[1] or found[2])))


def masked(text: str) -> str:
    # Longest first, or one that is a part of another would leave the rest of that in view.
    for secret in sorted(_met, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _BY_SHAPE.sub(MASK, text)


def masked_within(value: Any) -> Any:
    """A copy of some JSON, with each of its texts masked."""
    if isinstance(value, Mapping):
        return {key: masked_within(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [masked_within(each) for each in value]
    return masked(value) if isinstance(value, str) else value
