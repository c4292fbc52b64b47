"""`POST /events/TYPE`. The answer comes once the event and what it triggered are stored."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.server import callers
from wloop.server.engines import Engines

STATUSES = callers.STATUSES | {
    **dict.fromkeys(["bad_json", "bad_key", "too_deep"], 400),
    "no_type": 404,
    "too_long": 413,
    "too_many": 429,
}


def event_routes(engines: Engines) -> list[Route]:
    def unlock(type: str, token: str) -> None:
        with engines.current() as engine:
            engine.watching.unlock(type, token)

    def receive(type: str, body: str, key: str) -> Response:
        with engines.current() as engine:
            event = engine.watching.receive(type, body, key)
        state = "duplicate" if event.duplicate else "stored"
        triggered = [watch.id for watch in event.triggered]
        return JSONResponse({"id": event.id, "state": state, "triggered": triggered})

    async def post(request: Request) -> Response:
        type, key = request.path_params["type"], request.headers.get("idempotency-key", "")
        try:
            await run_in_threadpool(unlock, type, callers.token_of(request))
            return await run_in_threadpool(receive, type, await callers.text_of(request), key)
        except Refused as error:
            # A stranger is not told where the store is.
            status = STATUSES.get(error.code, 503)
            response = callers.error(status, "it was not stored" if status == 503 else error)
            if status == 429:
                response.headers["Retry-After"] = "60"
            return response

    return callers.routes("/events/{type}", post, "POST")
