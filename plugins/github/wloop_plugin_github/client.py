"""GitHub's HTTP API. Reads are tried again; a write never is."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import httpx

from wloop.api import Refused, Rejected
from wloop_plugin_github.credentials import LOG_IN
from wloop_plugin_github.settings import Settings

READ_PAUSES = (0.3, 1.0)
MAX_PAGES = 100
HEADERS = {
    "Accept": "application/vnd.github+json",
    "User-Agent": "wloop",
    "X-GitHub-Api-Version": "2022-11-28",
}
NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Client:
    def __init__(self, settings: Settings, token: str) -> None:
        self._settings = settings
        self._origin = _origin(httpx.URL(settings.api))
        headers = {**HEADERS, "Authorization": f"Bearer {token}"}
        self._http = httpx.Client(headers=headers, timeout=httpx.Timeout(40, connect=10))

    def get(self, path: str) -> Any:
        return _json(self.read(path))

    def read(
        self, path: str, *, accept: str = HEADERS["Accept"], moved: bool = True
    ) -> httpx.Response:
        """GET a path, or a full URL that GitHub gave. With `moved`, follow a renamed repository."""
        url = self._settings.api + path if path.startswith("/") else path
        return self._read(self._http.build_request("GET", url, headers={"Accept": accept}), moved)

    def pages(self, path: str, under: str = "") -> Iterator[Any]:
        """Every item of a list, which some routes wrap in an object."""
        for page in self.responses(f"{path}?per_page=100"):
            yield from _json(page)[under] if under else _json(page)

    def responses(self, path: str, *, moved: bool = True) -> Iterator[httpx.Response]:
        for _ in range(MAX_PAGES):
            response = self.read(path, moved=moved)
            yield response
            if "next" not in response.links:
                return
            path = response.links["next"]["url"]
        raise Refused("too_many", f"GitHub has more than {MAX_PAGES} pages of that")

    def query(self, document: str, **variables: object) -> Any:
        """Ask the GraphQL API, which reports its errors with status 200."""
        body = {"query": document, "variables": variables}
        request = self._http.build_request("POST", self._settings.graphql, json=body)
        answer = _json(self._read(request, moved=False))
        if errors := answer.get("errors"):
            raise Refused("github", f"GitHub could not answer: {errors[0].get('message')}")
        return answer["data"]

    def post(self, path: str, body: object) -> Any:
        """Write once. Only `Rejected` means that the request is known to be over."""
        try:
            request = self._http.build_request("POST", self._settings.api + path, json=body)
            response = self._send(request, follow=(307, 308))
        except httpx.HTTPError as error:
            kind = Rejected if isinstance(error, NEVER_LEFT) else Refused
            raise kind("unreachable", self._unreachable(error)) from None
        if not response.is_success:
            kind = Refused if response.is_server_error or response.status_code == 408 else Rejected
            raise kind(*_complaint(response))
        return _json(response)

    def _read(self, request: httpx.Request, moved: bool) -> httpx.Response:
        for pause in (*READ_PAUSES, 0):
            try:
                response = self._send(request, follow=(301, 302, 307, 308) if moved else ())
            except httpx.HTTPError as error:
                failure = Refused("unreachable", self._unreachable(error))
            else:
                if response.is_success:
                    return response
                failure = Refused(*_complaint(response))
                if not response.is_server_error:
                    break
            time.sleep(pause)
        raise failure

    def _send(self, request: httpx.Request, follow: tuple[int, ...]) -> httpx.Response:
        for _ in range(4):
            if _origin(request.url) != self._origin:
                raise Rejected(
                    "github", f"GitHub pointed to {request.url.host}, which is not its API"
                )
            response = self._http.send(request)
            if response.status_code not in follow or response.next_request is None:
                break
            request = response.next_request
        return response

    def _unreachable(self, error: httpx.HTTPError) -> str:
        return f"no answer from {self._settings.api}: {str(error) or type(error).__name__}"


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise Refused(
            "github", f"{response.url.host} did not answer with JSON; is api_url right?"
        ) from None


def _complaint(response: httpx.Response) -> tuple[str, str]:
    """The code and the message for an answer that is no success."""
    status, headers = response.status_code, response.headers
    if status == 401:
        return "bad_token", f"GitHub refused the token; {LOG_IN}"
    if status in (403, 429) and "retry-after" in headers:
        return (
            "rate_limited",
            f"GitHub's rate limit is reached; try again in {headers['retry-after']} s",
        )
    reset = headers.get("x-ratelimit-reset", "")
    if status in (403, 429) and headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        at = datetime.fromtimestamp(int(reset), UTC).astimezone()
        return "rate_limited", f"GitHub's rate limit is reached; try again at {at:%H:%M}"
    try:
        body = response.json()
        errors = [e if isinstance(e, str) else e.get("message", "") for e in body.get("errors", [])]
        said = ": ".join(filter(None, [body["message"], *errors]))
    except (ValueError, AttributeError, KeyError, TypeError):
        said = response.reason_phrase
    code = {403: "forbidden", 404: "not_found"}.get(status, "github")
    return code, f"GitHub answered {status} {said[:500]}"
