"""Serves an application on loopback, from a thread, for as long as a block lasts."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

GRACE_SECONDS = 1


class _Server(uvicorn.Server):
    """uvicorn polls for its end and then sleeps, which would add 0.2 s to every turn."""

    over: Future[None]

    async def main_loop(self) -> None:
        await asyncio.wrap_future(self.over)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=GRACE_SECONDS)


@contextmanager
def serving(app: ASGIApp) -> Iterator[str]:
    """Yields its URL."""
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
    server.over = Future()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Otherwise the body of each answer waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.over.set_result(None)
            thread.join(5)
