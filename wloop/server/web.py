"""What the daemon answers over HTTP."""

import logging
import socket
from collections.abc import Callable

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.jobs.calls import explained
from wloop.server.api.guard import Guard
from wloop.server.callers import Trouble, routes
from wloop.server.engines import Engines
from wloop.server.event_route import event_routes
from wloop.server.journal import Journal
from wloop.server.provider_route import provider_routes
from wloop.server.release_calls import Calls
from wloop.server.release_route import Pace, gate_routes
from wloop.server.webhook_route import fire_routes

MAX_CONNECTIONS = 64
LOOKALIKES = {
    "GET": ["/automations/healthz", "/api/automations/healthz"],
    "POST": [
        f"/api/{route}".format(name)
        for route in ("automations/{}/start", "automations/{}/rule", "workflows/{}/start")
        for name in ("events", "webhooks")
    ],
}
"""The guard's paths that, with these names in them, look like an open route behind a prefix."""


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """It ends with the process, so it need not wake ten times a second to ask."""
        await anyio.sleep_forever()


def answer(
    listener: socket.socket,
    engines: Engines,
    calls: Calls,
    journal: Journal,
    healthy: Callable[[], bool],
) -> None:
    told: dict[str, str] = {}

    def trouble(name: str, error: Refused) -> None:
        """A sender may try again and again, so a fault that lasts is logged once."""
        if told.get(name) != str(error):
            journal.note("webhook.failed", name, str(error))
        told[name] = str(error)

    def failed(path: str, error: Exception) -> None:
        journal.note("request.failed", path, explained(error), error)

    app = application(engines, calls, healthy, trouble, failed)
    _Server(configured(listener, app)).run([listener])


def configured(listener: socket.socket, app: Starlette) -> uvicorn.Config:
    # A stranger's malformed request is no reason to write in the person's log.
    logging.getLogger("uvicorn").addHandler(logging.NullHandler())
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
    )


def application(
    engines: Engines,
    calls: Calls,
    healthy: Callable[[], bool],
    trouble: Trouble,
    failed: Callable[[str, Exception], None],
) -> Starlette:
    """`trouble` hears of a webhook that was not stored, and `failed` of a bug behind the guard."""

    async def healthz(_request: Request) -> Response:
        well = healthy()
        return JSONResponse({"state": "ok" if well else "down"}, 200 if well else 503)

    guard = Guard(engines, failed)
    app = Starlette(
        routes=[
            *(Route(it, guard, methods=[verb]) for verb in LOOKALIKES for it in LOOKALIKES[verb]),
            *fire_routes(engines, trouble),
            *routes("/healthz", healthz, "GET"),
            *gate_routes(calls, Pace()),
            *event_routes(engines),
            *provider_routes(engines, trouble),
        ]
    )
    # Last, so that the routes above neither meet the guard nor wait for it.
    app.router.default = guard
    return app
