"""`POST /webhooks/PROVIDER`. It only brings that provider's next sync forward."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.server.callers import BODY_SECONDS, Trouble, body_of, routes
from wloop.server.engines import Engines
from wloop.services import polls

MAX_BODY = 25 * 1024 * 1024
REFUSALS = {
    "bad_payload": (400, "the body cannot be read"),
    "bad_signature": (401, "the signature is missing or wrong"),
    "no_webhooks": (404, "no webhooks are set up here"),
    "too_slow": (408, f"the body did not arrive in {BODY_SECONDS} seconds"),
    "too_large": (413, f"the body is larger than {MAX_BODY // 1024**2} MB"),
    "unavailable": (503, "it was not stored"),
}
"""Anyone may call, so nothing that a plugin or the store says is passed on."""


def provider_routes(engines: Engines, trouble: Trouble) -> list[Route]:
    def receive(provider: str, headers: dict[str, str], body: bytes) -> Response:
        try:
            with engines.current() as engine:
                stored = polls.receive(engine, provider, headers, body)
        except Refused as error:
            if error.code not in REFUSALS:
                trouble(provider, error)
            return _refusal(error.code)
        return JSONResponse({"state": "accepted" if stored else "ignored"}, 202 if stored else 200)

    async def post(request: Request) -> Response:
        provider = request.path_params["provider"]
        with engines.current() as engine:
            if provider not in engine.declared.registry.providers:
                return _refusal("no_webhooks")
        try:
            body = await body_of(request, MAX_BODY)
        except Refused as error:
            return _refusal(error.code)
        return await run_in_threadpool(receive, provider, dict(request.headers), body)

    return routes("/webhooks/{provider}", post, "POST")


def _refusal(code: str) -> Response:
    code = code if code in REFUSALS else "unavailable"
    status, message = REFUSALS[code]
    return JSONResponse({"code": code, "message": message}, status)
