"""Calls Slack's Web API, once for each call, and turns its failures into wloop's."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError

from wloop.api import Refused, Throttled

Json = dict[str, Any]

TIMEOUT_SECONDS = 30
PAGE = 200
MAX_PAGES = 100
BAD_TOKEN = ("not_authed", "invalid_auth", "token_revoked", "token_expired", "account_inactive")
GONE = ("channel_not_found", "thread_not_found", "message_not_found", "user_not_found")

logging.getLogger("slack_sdk").addHandler(logging.NullHandler())


class SlackSaidNo(Refused):
    """An answer with `ok: false`. `error` is Slack's own word for why."""

    def __init__(self, method: str, answer: Json) -> None:
        self.error = error = str(answer.get("error"))[:80]
        code, fix = "not_found" if error in GONE else "slack", ""
        if error in BAD_TOKEN:
            code, fix = "bad_token", "; run: wloop slack login"
        elif error == "missing_scope":
            code, fix = "forbidden", f"; give the app {str(answer.get('needed'))[:200]}"
        super().__init__(code, f"Slack answered {method} with {error}{fix}")


class Client:
    def __init__(self, api_url: str, token: str, now: Callable[[], datetime]) -> None:
        # The HTTP library's own complaint about such a header would quote the token.
        if not re.fullmatch(r"[!-~]+", token):
            fault = "a Slack token holds a space, a line break or a character that is not ASCII"
            raise Refused("bad_token", f"{fault}; copy it again")
        self.scopes: list[str] | None = None
        """The token's, once an answer has named them."""
        # By default the SDK sends a request again when its connection drops, even a post.
        self._web = WebClient(token, base_url=api_url, timeout=TIMEOUT_SECONDS, retry_handlers=[])
        self._now = now
        self.calls = Counter[str]()
        self._waits: dict[str, datetime] = {}

    def call(self, method: str, **arguments: Any) -> Json:
        """Arguments go as a form, so a list or a table has to be JSON text already.

        It raises `SlackSaidNo`, `Throttled` (the call had no effect), or `Refused` with the code
        `unreachable` (it may have had one).
        """
        if (until := self._waits.get(method)) and until > self._now():
            raise throttled(method, until)
        self.calls[method] += 1
        try:
            response = self._web.api_call(method, params=arguments)
        except SlackApiError as error:
            raise self._failure(method, error.response) from None
        except (SlackClientError, OSError, HTTPException, ValueError) as error:
            raise Refused("unreachable", f"Slack did not answer {method}: {error}") from None
        if not isinstance(answer := response.data, dict):
            raise Refused("unreachable", f"Slack's answer to {method} is not JSON")
        if (scopes := _headers(response).get("x-oauth-scopes")) is not None:
            self.scopes = scopes.replace(",", " ").split()
        return answer

    def pages(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
        """The items under `key`, to the end of the list."""
        cursor = None
        for _ in range(MAX_PAGES):
            page = self.call(method, limit=PAGE, cursor=cursor, **arguments)
            yield from page[key]
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return
        raise Refused("too_many", f"{method} gave more than {MAX_PAGES} pages")

    def _failure(self, method: str, response: Any) -> Refused:
        status = getattr(response, "status_code", 0)
        if status == 429:
            seconds = _headers(response).get("retry-after", "")
            wait = timedelta(seconds=min(int(seconds), 3600) if seconds.isdecimal() else 60)
            self._waits[method] = self._now() + wait
            return throttled(method, self._waits[method])
        if status == 200 and isinstance(response.data, dict) and "ok" in response.data:
            return SlackSaidNo(method, response.data)
        return Refused("unreachable", f"Slack answered {method} with status {status}")


def _headers(response: Any) -> dict[str, str]:
    return {name.lower(): str(value) for name, value in response.headers.items()}


def throttled(method: str, until: datetime) -> Throttled:
    return Throttled(f"Slack's rate limit holds {method} until {until.astimezone():%X}", until)
