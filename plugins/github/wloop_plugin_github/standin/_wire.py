"""Requests and replies, apart from the sockets that carry them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


class Headers(Mapping[str, str]):
    """Header values, found by a name in any case."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values = {name.lower(): value for name, value in pairs}

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


@dataclass
class Request:
    """One request as it arrived. `status` is None until it is answered, and if it never is."""

    method: str
    path: str
    query: dict[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: Any = None
    status: int | None = None
    reply: Any = field(default=None, repr=False)


@dataclass
class Reply:
    status: int
    content: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class Refusal(Exception):
    """Ends a request with one of GitHub's error bodies."""

    def __init__(self, status: int, message: str, errors: list[Any] | None = None) -> None:
        super().__init__(message, *errors or [])
        self.reply = error_reply(status, message, errors)


def json_reply(data: Any, status: int = 200) -> Reply:
    kind = "application/json; charset=utf-8"
    return Reply(status, json.dumps(data).encode(), {"content-type": kind})


def error_reply(status: int, message: str, errors: list[Any] | None = None) -> Reply:
    body = {
        "message": message,
        **({"errors": errors} if errors else {}),
        "documentation_url": "https://docs.github.com/rest",
        "status": str(status),
    }
    return json_reply(body, status)


def parse_json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        return None
