"""What the daemon answers over HTTP."""

from collections.abc import Callable

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.server.engines import Engines
from wloop.services import polls

MAX_BODY = 25 * 1024 * 1024
BODY_SECONDS = 30
REFUSALS = {
    "bad_payload": (400, "the body cannot be read"),
    "bad_signature": (401, "the signature is missing or wrong"),
    "no_webhooks": (404, "no webhooks are set up here"),
    "too_slow": (408, f"the body did not arrive in {BODY_SECONDS} seconds"),
    "too_large": (413, f"the body is larger than {MAX_BODY // 1024**2} MB"),
    "unavailable": (503, "it was not stored"),
}
"""Anyone may call, so nothing that a plugin or the store says is passed on."""


def application(
    engines: Engines, healthy: Callable[[], bool], trouble: Callable[[str, Refused], None]
) -> Starlette:
    async def healthz(_request: Request) -> Response:
        well = healthy()
        return JSONResponse({"state": "ok" if well else "down"}, 200 if well else 503)

    def receive(provider: str, headers: dict[str, str], body: bytes) -> Response:
        try:
            with engines.current() as engine:
                stored = polls.receive(engine, provider, headers, body)
        except Refused as error:
            if error.code not in REFUSALS:
                trouble(provider, error)
            return _refusal(error.code)
        return JSONResponse({"state": "accepted" if stored else "ignored"}, 202 if stored else 200)

    async def webhook(request: Request) -> Response:
        provider = request.path_params["provider"]
        with engines.current() as engine:
            if provider not in engine.declared.registry.providers:
                return _refusal("no_webhooks")
        try:
            body = await _body(request)
        except Refused as error:
            return _refusal(error.code)
        return await run_in_threadpool(receive, provider, dict(request.headers), body)

    return Starlette(
        routes=[
            Route("/healthz", healthz),
            Route("/webhooks/{provider}", webhook, methods=["POST"]),
        ]
    )


async def _body(request: Request) -> bytes:
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    try:
        with anyio.fail_after(BODY_SECONDS):
            chunks = request.stream()
            while max(size, len(body)) <= MAX_BODY:
                if (chunk := await anext(chunks, None)) is None:
                    return bytes(body)
                body += chunk
    except (TimeoutError, ClientDisconnect):
        raise Refused("too_slow", "") from None
    raise Refused("too_large", "")


def _refusal(code: str) -> Response:
    code = code if code in REFUSALS else "unavailable"
    status, message = REFUSALS[code]
    return JSONResponse({"code": code, "message": message}, status)
