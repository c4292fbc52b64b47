"""Answers as Anthropic's Messages API does, from a list of steps."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 20_000, "output_tokens": 500}


class ScriptedModel:
    """A step is text, or a tool's name and its input. `status` makes every request fail."""

    def __init__(self):
        self.steps = []
        self.requests = []
        self.status = 200
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def results(self):
        """What the tools answered, in order, as the model was last told."""
        blocks = [
            block
            for message in self.requests[-1]["messages"]
            if isinstance(message["content"], list)
            for block in message["content"]
        ]
        return [json.dumps(block) for block in blocks if block["type"] == "tool_result"]

    def answer(self, request):
        step = "Finished."
        if request.get("tools"):
            self.requests.append(request)
            step = self.steps.pop(0) if self.steps else step
        number = len(self.requests)
        if isinstance(step, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        reason = "end_turn" if isinstance(step, str) else "tool_use"
        return [
            {
                "type": "message_start",
                "message": {**message, "model": request["model"], "usage": USAGE},
            },
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE},
            {"type": "message_stop"},
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        model.authorization = self.headers.get("authorization") or self.headers.get("x-api-key")
        status = model.status if self.path.partition("?")[0] == "/v1/messages" else 404
        if status == 200:
            body = "".join(
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in model.answer(request)
            )
        else:
            kind = "authentication_error" if status == 401 else "api_error"
            body = json.dumps(
                {"type": "error", "error": {"type": kind, "message": "scripted failure"}}
            )
        self.send_response(status)
        self.send_header(
            "content-type", "text/event-stream" if status == 200 else "application/json"
        )
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
