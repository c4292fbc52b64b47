"""GitHub's HTTP API. Reads are tried again; a write never is."""

import os
import ssl
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any

import httpx

from wloop.api import Host, Refused, Rejected, Throttled
from wloop_plugin_github.credentials import LOG_IN, find_token
from wloop_plugin_github.limits import EVERYTHING, WRITES, Limits
from wloop_plugin_github.settings import Settings

READ_PAUSES = (0.3, 1.0)
MAX_PAGES = 100
HEADERS = {
    "Accept": "application/vnd.github+json",
    "User-Agent": "wloop",
    "X-GitHub-Api-Version": "2022-11-28",
}
NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


@lru_cache(maxsize=1)
def _tls(*_trusted: str | None) -> ssl.SSLContext:
    """Loading the certificates costs more than a dozen requests do."""
    return httpx.create_ssl_context()


class Client:
    """Any thread may call it."""

    def __init__(self, host: Host, settings: Settings, limits: Limits) -> None:
        self._settings, self._limits, self._now = settings, limits, host.now
        self._find_token = partial(find_token, host, settings)
        self.token = self._find_token()
        self._quotas: dict[str, tuple[float, datetime]] = {}
        self._origin = _origin(httpx.URL(settings.api))
        tls = _tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        self._http = httpx.Client(
            headers=HEADERS, timeout=httpx.Timeout(40, connect=10), verify=tls
        )

    def get(self, path: str) -> Any:
        return _json(self.read(path))

    def read(
        self, path: str, *, accept: str = HEADERS["Accept"], moved: bool = True
    ) -> httpx.Response:
        """GET a path, or a full URL that GitHub gave. With `moved`, follow a renamed repository."""
        request = self._http.build_request("GET", self._url(path), headers={"Accept": accept})
        return self._read(request, moved)

    def changed(self, path: str, etag: str) -> tuple[str, Any] | None:
        """Its ETag and its JSON, or None, which costs no quota, if it still has this ETag."""
        headers = {"If-None-Match": etag} if etag else {}
        request = self._http.build_request("GET", self._url(path), headers=headers)
        response = self._read(request, moved=True)
        if response.status_code == 304:
            return None
        return response.headers.get("etag", ""), _json(response)

    def spare(self, resource: str) -> None:
        """Refuse if the last answer showed more of this quota gone than a sync may use."""
        share = self._settings.rate_limit_fraction
        used, reset = self._quotas.get(resource, (0, self._now()))
        if used > share and reset > self._now():
            raise Throttled(
                f"over {share:.0%} of GitHub's hourly quota is used, and rate_limit_fraction "
                f"leaves the rest to you; try again at {reset.astimezone():%H:%M}",
                reset,
            )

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
        response = self._read(request, moved=False)
        answer = _json(response)
        if errors := answer.get("errors"):
            if any(_speaks_of_limit(f"{e.get('type')} {e.get('message')}") for e in errors):
                raise self._throttled(response)
            raise Refused("github", f"GitHub could not answer: {errors[0].get('message')}")
        return answer["data"]

    def post(self, path: str, body: object) -> Any:
        """Write once. Only `Rejected` means that the request is known to be over."""
        try:
            request = self._http.build_request("POST", self._url(path), json=body)
            with self._limits.write():
                response = self._send(request, follow=(307, 308))
        except httpx.HTTPError as error:
            kind = Rejected if isinstance(error, NEVER_LEFT) else Refused
            raise kind("unreachable", self._unreachable(error)) from None
        if _is_limited(response):
            # Reads go on, or the outbox could not learn that this write left nothing behind.
            raise Rejected("rate_limited", self._throttled(response, WRITES).message)
        if not response.is_success:
            kind = Refused if response.is_server_error or response.status_code == 408 else Rejected
            raise kind(*_complaint(response))
        return _json(response)

    def _url(self, path: str) -> str:
        return self._settings.api + path if path.startswith("/") else path

    def _read(self, request: httpx.Request, moved: bool) -> httpx.Response:
        for pause in (*READ_PAUSES, 0):
            try:
                response = self._send(request, follow=(301, 302, 307, 308) if moved else ())
            except httpx.HTTPError as error:
                failure = Refused("unreachable", self._unreachable(error))
            else:
                unchanged = response.status_code == 304 and "if-none-match" in request.headers
                if response.is_success or unchanged:
                    return response
                if _is_limited(response):
                    raise self._throttled(response)
                failure = Refused(*_complaint(response))
                if not (response.is_server_error or self._token_changed(response)):
                    break
            time.sleep(pause)
        raise failure

    def _send(self, request: httpx.Request, follow: tuple[int, ...]) -> httpx.Response:
        for _ in range(4):
            if _origin(request.url) != self._origin:
                raise Rejected(
                    "github", f"GitHub pointed to {request.url.host}, which is not its API"
                )
            with self._limits.request(request.url.path, _resource(request)):
                request.headers["Authorization"] = f"Bearer {self.token}"
                response = self._http.send(request)
            self._note_quota(response)
            if response.status_code not in follow or response.next_request is None:
                break
            request = response.next_request
        return response

    def _note_quota(self, response: httpx.Response) -> None:
        limit, left = (_number(response, f"x-ratelimit-{name}") for name in ("limit", "remaining"))
        if limit and left is not None and (reset := _reset(response)):
            resource = response.headers.get("x-ratelimit-resource", "core")
            self._quotas[resource] = (limit - left) / limit, reset

    def _throttled(self, response: httpx.Response, scope: str = EVERYTHING) -> Throttled:
        reset = _reset(response)
        # Every answer carries the reset time, but a secondary limit has nothing to do with it.
        if _number(response, "x-ratelimit-remaining") != 0 or not reset or reset <= self._now():
            reset = None
        elif scope == EVERYTHING:
            scope = _resource(response.request)
        return self._limits.reached(scope, _number(response, "retry-after"), reset)

    def _token_changed(self, response: httpx.Response) -> bool:
        """After a refusal, look again: `gh auth login` may have run since the daemon started."""
        if response.status_code != 401:
            return False
        self.token = self._find_token()
        return response.request.headers["authorization"] != f"Bearer {self.token}"

    def _unreachable(self, error: httpx.HTTPError) -> str:
        return f"no answer from {self._settings.api}: {str(error) or type(error).__name__}"


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _resource(request: httpx.Request) -> str:
    """The quota that it draws on."""
    path = request.url.path
    if path in ("/graphql", "/api/graphql"):
        return "graphql"
    return "search" if path.startswith(("/search/", "/api/v3/search/")) else "core"


def _json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise Refused(
            "github", f"{response.url.host} did not answer with JSON; is api_url right?"
        ) from None


def _number(response: httpx.Response, header: str) -> int | None:
    text = response.headers.get(header, "")
    return int(text) if text.isdecimal() and len(text) <= 10 else None


def _reset(response: httpx.Response) -> datetime | None:
    seconds = _number(response, "x-ratelimit-reset")
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _speaks_of_limit(text: str) -> bool:
    return "rate limit" in text.lower() or "RATE_LIMIT" in text


def _is_limited(response: httpx.Response) -> bool:
    if response.status_code != 403:
        return response.status_code == 429
    spent = _number(response, "x-ratelimit-remaining") == 0
    return spent or "retry-after" in response.headers or _speaks_of_limit(response.text)


def _complaint(response: httpx.Response) -> tuple[str, str]:
    """The code and the message for an answer that is no success."""
    status = response.status_code
    if status == 401:
        return "bad_token", f"GitHub refused the token; {LOG_IN}"
    try:
        body = response.json()
        errors = [e if isinstance(e, str) else e.get("message", "") for e in body.get("errors", [])]
        said = ": ".join(filter(None, [body["message"], *errors]))
    except (ValueError, AttributeError, KeyError, TypeError):
        said = response.reason_phrase
    code = {403: "forbidden", 404: "not_found"}.get(status, "github")
    return code, f"GitHub answered {status} {said[:500]}"
