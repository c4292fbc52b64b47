"""The sockets: reads whole requests on loopback and writes their replies."""

import gzip
import socket
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from ._wire import Headers, Reply

Application = Callable[[str, str, Headers, bytes], Reply | None]


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, application: Application) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.application = application
        self.port: int = self.socket.getsockname()[1]
        self._connections: set[socket.socket] = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="github-standin", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        # A connection wakes the accepting thread at once, where shutdown() waits for a poll.
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port)).close()
        self._thread.join()
        self.server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def server_bind(self) -> None:
        # HTTPServer would look its own name up in DNS, which can take seconds.
        TCPServer.server_bind(self)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def _accept(self) -> None:
        while not self._stopping:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        # Tests kill clients on purpose.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: `StandIn.requests` is the log."""

    def _serve(self) -> None:
        try:
            content = self._read_body()
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
            self.send_error(400)
            return
        headers = Headers(self.headers.items())
        reply = self.server.application(self.command, self.path, headers, content)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        has_body = reply.status not in (204, 304)
        if has_body:
            self.send_header("content-length", str(len(reply.content)))
        self.end_headers()
        if has_body and self.command != "HEAD":
            self.wfile.write(reply.content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve  # noqa: N815

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            chunks = []
            while size := int(self.rfile.readline().partition(b";")[0], 16):
                chunks.append(self._read(size))
                self.rfile.readline()
            while self.rfile.readline().strip():
                continue
            content = b"".join(chunks)
        else:
            content = self._read(int(self.headers.get("content-length", "0")))
        zipped = self.headers.get("content-encoding", "").lower() == "gzip"
        return gzip.decompress(content) if zipped else content

    def _read(self, size: int) -> bytes:
        content = self.rfile.read(max(size, 0))
        if len(content) != size:
            raise EOFError
        return content
