"""`POST /automations/NAME/fire`. The fire is committed before the answer."""

import json
from itertools import starmap

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.automations.fires import Fire
from wloop.automations.intake import MAX_PAYLOAD
from wloop.jobs.calls import explained
from wloop.profile.automations.automation import Automation, Webhook
from wloop.server import callers
from wloop.server.batches import Batches
from wloop.server.callers import Trouble
from wloop.server.engines import Engines
from wloop.services import webhook_signatures as signatures
from wloop.services import webhooks
from wloop.services.webhooks import Call, Receipt, TooMany

STATUSES = callers.STATUSES | {"no_webhook": 404, "bad_signature": 401, "off": 409, "too_many": 429}
RETRY_SECONDS = 60
Unlocked = tuple[Automation, Webhook]


def fire_routes(engines: Engines, trouble: Trouble) -> list[Route]:
    return callers.routes("/automations/{name}/fire", _Door(engines, trouble).answer, "POST")


class _Door:
    """Tokens have a thread of their own, so that a refusal never waits behind a commit."""

    def __init__(self, engines: Engines, trouble: Trouble) -> None:
        self._engines = engines
        self._unlocking: Batches[tuple[str, str], Unlocked] = Batches(self._unlock)
        self._receiving: Batches[Call, tuple[Fire, bool]] = Batches(self._receive)
        self._telling: Batches[tuple[str, Refused], None] = Batches(
            lambda troubles: list(starmap(trouble, troubles))
        )

    async def answer(self, request: Request) -> Response:
        name = request.path_params["name"]
        try:
            return await self._accept(request, name)
        except Exception as error:
            known = error if isinstance(error, Refused) else Refused("bug", explained(error))
        if known.code in STATUSES:
            response = callers.error(STATUSES[known.code], known)
        else:
            await self._telling.do((name, known))
            response = callers.error(503, "it was not stored; the daemon's log says why")
        if response.status_code in (429, 503):
            seconds = known.seconds if isinstance(known, TooMany) else RETRY_SECONDS
            response.headers["Retry-After"] = str(seconds)
        return response

    async def _accept(self, request: Request, name: str) -> Response:
        automation, trigger = await self._unlocking.do((name, callers.token_of(request)))
        body = await callers.body_of(request, MAX_PAYLOAD)
        payload, headers = callers.decoded(body), dict(request.headers.items())
        with self._engines.current() as engine:
            signatures.verify(trigger, headers, body, engine.store.clock.now())
        key = signatures.delivery_id(trigger, headers, body)
        fire, new = await self._receiving.do(Call(automation, trigger, payload, key))
        receipt = "duplicate" if not new else "ignored" if fire.state == "skipped" else ""
        said = json.dumps({"ok": True, "receipt": receipt} if receipt else {"ok": True})
        return Response(said, headers={"Wloop-Fire": fire.id}, media_type="application/json")

    def _unlock(self, asked: list[tuple[str, str]]) -> list[Unlocked | Refused]:
        found: dict[tuple[str, str], Unlocked | Refused] = {}
        with self._engines.current() as engine:
            for each in set(asked):
                try:
                    found[each] = webhooks.unlock(engine, *each)
                except Refused as error:
                    found[each] = error
        return [found[each] for each in asked]

    def _receive(self, calls: list[Call]) -> list[Receipt]:
        with self._engines.current() as engine:
            return webhooks.receive(engine, calls)
