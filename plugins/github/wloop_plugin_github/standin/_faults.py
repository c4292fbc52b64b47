"""Failures and callbacks that a test has asked for."""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import responses

from ._wire import Reply, Request, error_reply, json_reply


@dataclass
class Rule:
    method: str
    path: re.Pattern[str]
    times: int | None
    stored: bool

    def claims(self, request: Request) -> bool:
        """Whether the rule applies, which uses up one of its times."""
        if self.times == 0 or self.method.upper() not in ("*", request.method):
            return False
        if not self.path.search(request.path):
            return False
        if self.times is not None:
            self.times -= 1
        return True


@dataclass
class Hook(Rule):
    callback: Callable[[], object]


@dataclass
class Failure(Rule):
    status: int | None
    headers: Mapping[str, str]
    message: str | None

    def reply(self, request: Request) -> Reply | None:
        if self.status is None:
            return None
        headers = {name.lower(): str(value) for name, value in self.headers.items()}
        exhausted = headers.get("x-ratelimit-remaining") == "0"
        usual = "API rate limit exceeded" if exhausted else responses.get(self.status, "Error")
        message = self.message or usual
        if self.status == 200 and request.path == "/graphql":
            kind = {"type": "RATE_LIMITED"} if exhausted else {}
            reply = json_reply({"errors": [{**kind, "message": message}]})
        else:
            reply = error_reply(self.status, message)
        reply.headers.update(headers)
        return reply


class Faults:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rules: list[Hook | Failure] = []

    def add(self, rule: Hook | Failure) -> None:
        if rule.times is not None and rule.times < 0:
            raise ValueError("times cannot be negative; None means until heal()")
        with self._lock:
            self._rules.append(rule)

    def clear(self) -> None:
        with self._lock:
            self._rules.clear()

    def around(self, request: Request, serve: Callable[[], Reply]) -> Reply | None:
        """Serve the request under the rules. None means that it gets no answer."""
        self._call_hooks(request, stored=False)
        with self._lock:
            failures = (rule for rule in self._rules if isinstance(rule, Failure))
            failure = next((rule for rule in failures if rule.claims(request)), None)
        if failure and not failure.stored:
            return failure.reply(request)
        reply = serve()
        self._call_hooks(request, stored=True)
        return failure.reply(request) if failure else reply

    def _call_hooks(self, request: Request, *, stored: bool) -> None:
        with self._lock:
            hooks = [
                rule
                for rule in self._rules
                if isinstance(rule, Hook) and rule.stored == stored and rule.claims(request)
            ]
        for hook in hooks:
            hook.callback()
