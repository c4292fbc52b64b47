"""Socket Mode: each event goes to one of the open connections, or is lost if there is none."""

import json
import secrets
import threading
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

from wloop_plugin_slack.standin._world import TEAM, Json

MAX_CONNECTIONS = 10


class Sockets:
    def __init__(self) -> None:
        self.open: list[ServerConnection] = []
        self.unacked: dict[str, Json] = {}
        self._tickets: set[str] = set()
        self._server = serve(self._attend, "127.0.0.1", 0)
        threading.Thread(
            target=self._server.serve_forever, name="slack-sockets", daemon=True
        ).start()

    def close(self) -> None:
        self.drop()
        self._server.shutdown()

    def address(self) -> str:
        """It is good for one connection."""
        self._tickets.add(path := f"/link/?ticket={secrets.token_hex(8)}")
        return f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{path}"

    def send(self, event: Json, retry: int) -> None:
        if not (connections := [*self.open]):
            return
        payload = {"type": "event_callback", "team_id": TEAM, "api_app_id": "A0001", "event": event}
        event_id = f"Ev{event['type']}{event['event_ts']}".upper().replace(".", "").replace("_", "")
        envelope = {
            "envelope_id": (name := secrets.token_hex(16)),
            "type": "events_api",
            "accepts_response_payload": False,
            "retry_attempt": retry,
            "retry_reason": "timeout" if retry else "",
            "payload": payload
            | {"event_id": event_id, "event_time": int(float(event["event_ts"]))},
        }
        self.unacked[name] = event
        with suppress(ConnectionClosed):
            secrets.choice(connections).send(json.dumps(envelope))

    def refresh(self) -> None:
        for connection in [*self.open]:
            with suppress(ConnectionClosed):
                connection.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
            self._forget(connection)

    def drop(self) -> None:
        for connection in [*self.open]:
            self._forget(connection)
            connection.close_socket()

    def _attend(self, connection: ServerConnection) -> None:
        path = connection.request.path if connection.request else ""
        if path not in self._tickets or len(self.open) >= MAX_CONNECTIONS:
            return
        self._tickets.remove(path)
        with suppress(ConnectionClosed):
            connection.send(json.dumps({"type": "hello", "num_connections": len(self.open) + 1}))
            self.open.append(connection)
            for text in connection:
                self.unacked.pop(json.loads(text).get("envelope_id"), None)
        self._forget(connection)

    def _forget(self, connection: ServerConnection) -> None:
        with suppress(ValueError):
            self.open.remove(connection)
