"""Stands before the API and the cockpit, so that no route has to remember who may call it."""

import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from urllib.parse import urlencode

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wloop.api import Refused
from wloop.lang.masking import masked
from wloop.server.api import inputs, origins
from wloop.server.api.refusals import refusal
from wloop.server.callers import bearer_of, body_of, for_a_stranger
from wloop.server.engines import Engines
from wloop.services.access import Access, Visitor
from wloop.services.engine import Engine
from wloop.store.tokens import Tokens

SIGN_IN = "/signin"
KEY = "X-Wloop-Key"
MAX_SIGN_IN = 1024
READING = ("GET", "HEAD")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
NOT_SIGNED_IN = "send `Authorization: Bearer` with the token of `wloop token show`, or `wloop open`"
READ_ONLY = "this browser may only read; run `wloop open` to sign it in again"
VISITOR: ContextVar[Visitor | None] = ContextVar("visitor", default=None)
"""For the templates, whose macros are not given the request."""


def expect_decider(visitor: Visitor) -> None:
    if visitor.role == "viewer":
        raise Refused("read_only", "a viewer's token may only read")
    if not visitor.may_decide:
        raise Refused("read_only", READ_ONLY)


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/") or request.scope["path"] == "/metrics")


def cookie_name(engine: Engine) -> str:
    """Daemons on one host share the browser's cookies."""
    return f"wloop-{hashlib.sha256(bytes(engine.store.path)).hexdigest()[:12]}"


def visitor_of(request: Request, engine: Engine) -> Visitor | None:
    access = Access(engine.store)
    if (token := bearer_of(request)) is not None:
        return access.bearer(token)
    cookie = request.cookies.get(cookie_name(engine))
    return access.browser(cookie, request.headers.get(KEY, "")) if cookie else None


class Guard:
    def __init__(self, engines: Engines, failed: Callable[[str, Exception], None]) -> None:
        self._engines = engines
        self._failed = failed
        self._app: ASGIApp | None = None
        self._building = anyio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, request = False, Request(scope, receive)
        VISITOR.set(None)

        async def sealed(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            visitor = VISITOR.get()
            await send(_masked(message) if visitor and visitor.role == "viewer" else message)

        try:
            try:
                app, receive = await self._admit(request)
            except Refused as error:
                app = _turned_away(request, error)
            await app(scope, receive, sealed)
        except Exception as error:
            await run_in_threadpool(self._failed, scope["path"], error)
            if not started:
                bug = Refused("bug", "wloop failed; the daemon's log says how")
                await refusal(bug, 500)(scope, receive, sealed)

    async def _admit(self, request: Request) -> tuple[ASGIApp, Receive]:
        reading = request.method in READING
        if not (reading or is_api(request) or request.scope["path"] == SIGN_IN):
            # Pages only read, so this is a sender with a wrong URL.
            return PlainTextResponse("Not Found", 404), request.receive
        VISITOR.set(await run_in_threadpool(self._identify, request))
        inputs.check_url(request)
        if reading:
            return await self._built(), request.receive
        limit = inputs.MAX_BODY if is_api(request) else MAX_SIGN_IN
        if body := await body_of(request, limit):
            await run_in_threadpool(inputs.check_body, body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            return unread.pop() if unread else await request.receive()

        return await self._built(), again

    def _identify(self, request: Request) -> Visitor | None:
        path, reading = request.scope["path"], request.method in READING
        with self._engines.current() as engine:
            public_url = engine.declared.config.settings.public_url
            origins.check_host(request, public_url)
            if is_api(request) or not reading:
                origins.check_origin(request, public_url)
            if path == SIGN_IN or path.startswith("/static/"):
                return None
            request.state.visitor = visitor = visitor_of(request, engine)
            if visitor and visitor.role == "viewer":
                Tokens(engine.store).conceal_all()
        if visitor is None:
            raise Refused("not_signed_in", NOT_SIGNED_IN)
        if not reading:
            expect_decider(visitor)
        return visitor

    async def _built(self) -> ASGIApp:
        """A daemon that nobody looks at never imports FastAPI, or the desk."""
        async with self._building:
            if self._app is None:
                self._app = await run_in_threadpool(_build, self._engines)
            return self._app


def _build(engines: Engines) -> ASGIApp:
    from wloop.server.api.app import build

    return build(engines)


def _masked(message: Message) -> Message:
    """An agent may have printed a secret anywhere: in a transcript, a draft or an error."""
    if message["type"] == "http.response.start":
        del MutableHeaders(scope=message)["Content-Length"]
        return message
    text = masked(bytes(message.get("body", b"")).decode(errors="surrogateescape"))
    return {**message, "body": text.encode(errors="surrogateescape")}


def _turned_away(request: Request, error: Refused) -> Response:
    navigating = not is_api(request) and "text/html" in request.headers.get("accept", "")
    if error.code == "not_signed_in" and navigating:
        query = request.scope["query_string"]
        wanted = request.scope["raw_path"] + (query and b"?" + query)
        return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)
    return refusal(for_a_stranger(error))
