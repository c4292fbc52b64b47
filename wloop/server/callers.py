"""What every route needs of a caller from outside: its token, its body, and a way to say no."""

from collections.abc import Awaitable, Callable

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wloop.api import Refused
from wloop.lang.text import one_line

BODY_SECONDS = 30
MAX_TEXT = 64_000
STATUSES = {"not_utf8": 400, "bad_token": 401, "too_slow": 408, "too_large": 413}
Trouble = Callable[[str, Refused], None]
"""Hears of a webhook that was not stored, with the name of its provider or automation."""


def routes(path: str, answer: Callable[[Request], Awaitable[Response]], method: str) -> list[Route]:
    """With any prefix or none, since only some proxies strip theirs."""
    return [Route(prefix + path, answer, methods=[method]) for prefix in ("", "/{prefix:path}")]


def bearer_of(request: Request) -> str | None:
    """A header of another scheme is meant for a proxy."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def token_of(request: Request) -> str:
    token = bearer_of(request)
    return request.query_params.get("token", "") if token is None else token


async def body_of(request: Request, limit: int) -> bytes:
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    try:
        with anyio.fail_after(BODY_SECONDS):
            chunks = request.stream()
            while max(size, len(body)) <= limit:
                if (chunk := await anext(chunks, None)) is None:
                    return bytes(body)
                body += chunk
    except (TimeoutError, ClientDisconnect):
        raise Refused("too_slow", f"the body did not arrive in {BODY_SECONDS} seconds") from None
    raise Refused("too_large", f"the body is larger than {limit:,} bytes")


async def text_of(request: Request) -> str:
    """Whatever its Content-Type says."""
    return decoded(await body_of(request, MAX_TEXT))


def decoded(body: bytes) -> str:
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refused("not_utf8", "the body is not UTF-8 text") from None


def for_a_stranger(refused: Refused) -> Refused:
    """The store's own words say where it is."""
    return Refused("store", "the store cannot be read") if refused.code == "store" else refused


def error(status: int, sentence: object) -> Response:
    extra = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Connection": "close"}}
    return JSONResponse({"error": one_line(sentence)}, status, extra.get(status))
