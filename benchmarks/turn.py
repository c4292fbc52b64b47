"""A review turn through a warm daemon, beside the same scripted turn on bare `claude -p`."""

import importlib.util
import json
import sqlite3
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack, closing
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.measuring import github_of, in_turn, person
from benchmarks.report import Figure, report
from tests.support.daemon import Daemon
from tests.support.pulls import BASE, CHANGE, REVIEW
from tests.support.scripted_model import ScriptedModel
from wloop.agents.claude_login import SETTINGS
from wloop.services.requests import by_hand

ROUNDS = 15
WARM_UP = 2
TARGET = 1.25
REST_SECONDS = 0.5
CLAUDE = str(Path(importlib.util.find_spec("claude_agent_sdk").origin).parent / "_bundled/claude")
LOOK = ("Bash", {"command": "git diff base --stat"})
PROPOSAL = {"delivery": "review", "payload": REVIEW}
RECORD = {"state": "done", "summary": "Two things to fix."}
STEPS = [LOOK, ("mcp__wloop__draft_propose", PROPOSAL), ("mcp__wloop__turn_end", RECORD)]


class IdleTools(BaseHTTPRequestHandler):
    """An MCP server whose tools do nothing, and answer at once."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        names = ("draft_propose", "turn_end")
        result = {
            "initialize": {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "idle", "version": "1"},
            },
            "tools/list": {
                "tools": [{"name": n, "inputSchema": {"type": "object"}} for n in names]
            },
            "tools/call": {"content": [{"type": "text", "text": "{}"}]},
        }.get(request["method"])
        if "id" not in request:
            return self.answer(202, "")
        body = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        return self.answer(200, json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}))

    def do_GET(self):
        self.answer(405, "")

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Bench:
    def __init__(self, stack):
        self.wloop = wloop = stack.enter_context(person())
        github = stack.enter_context(github_of(wloop))
        self.model = stack.enter_context(ScriptedModel())
        self.pull = github.add_repo("acme/api", BASE, private=True).open_pull(CHANGE, number=7)
        wloop.configure({"agents.claude.command": [CLAUDE], "sandbox.mode": "required"})
        wloop.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy-key"}
        self.bare_env = {k: v for k, v in wloop.env.items() if k != "GH_TOKEN"} | SETTINGS
        tools = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), IdleTools))
        threading.Thread(target=tools.serve_forever, daemon=True).start()
        stack.callback(tools.shutdown)
        self.tools = {"wloop": {"type": "http", "url": f"http://127.0.0.1:{tools.server_port}/"}}
        self.engine = stack.enter_context(wloop.engine())
        self.store = stack.enter_context(closing(sqlite3.connect(self.engine.store.path)))
        self.daemon = stack.enter_context(Daemon(wloop, cold=True))

    def through_daemon(self):
        """From just before the request is committed to the end that the turn's row has."""
        engine = self.engine
        intent = engine.declared.turn_intent("review")
        request = by_hand(engine, intent, self.pull.url, inputs={}, guidance="")
        self.model.steps = list(STEPS)
        began = engine.store.clock.now()
        number = engine.intakes.accept(request, skip_brief=True, queue=True).id
        over = """SELECT 1 FROM wloop_intakes i LEFT JOIN wloop_turns t ON t.id = i.turn
            WHERE i.id = ? AND (t.ended_at IS NOT NULL OR i.state = 'failed')"""
        self.daemon.until(lambda: self.store.execute(over, [number]).fetchall())
        intake = engine.intakes.get(number)
        assert intake.turn, intake.error
        self.turn = turn = engine.turns.get(intake.turn)
        assert (turn.state, turn.error, turn.confinement) == ("done", None, "bubblewrap"), turn
        self.check_results()
        time.sleep(REST_SECONDS)
        (draft,) = engine.drafts.find(turn=turn.id)
        # A review is not offered again while a draft of one waits.
        self.wloop.run("outbox", "discard", draft.id, code=0)
        # Or the next would resume this conversation, while each bare run starts one.
        self.wloop.run("session", "close", turn.session, code=0)
        return (turn.ended_at - began).total_seconds()

    def with_tools(self):
        return self.bare(STEPS, self.tools)

    def with_files(self):
        files = {Path(self.turn.workspace_path, n): v for n, v in [("a", PROPOSAL), ("b", RECORD)]}
        writes = [("Write", {"file_path": str(p), "content": json.dumps(files[p])}) for p in files]
        seconds = self.bare([LOOK, *writes], {})
        for path in files:
            path.unlink()
        return seconds

    def bare(self, steps, servers):
        """It gets wloop's flags for loading less, and no sandbox, hook or budget."""
        self.model.steps = list(steps)
        argv = [CLAUDE, "-p", "--restricted", "--strict-mcp-config", "--permission-mode", "dontAsk"]
        argv += ["--mcp-config", json.dumps({"mcpServers": servers})]
        argv += ["--tools", "Read,Grep,Glob,Edit,Write,Bash", "--session-id", str(uuid.uuid4())]
        argv += ["--allowedTools", "mcp__wloop,Edit,Write,Bash"]
        place = {"cwd": self.turn.workspace_path, "env": self.bare_env}
        began = time.perf_counter()
        done = subprocess.run(
            argv, input=self.turn.instructions, text=True, capture_output=True, **place
        )
        seconds = time.perf_counter() - began
        assert done.returncode == 0, done
        self.check_results()
        return seconds

    def check_results(self):
        results = self.model.results
        assert len(results) == len(STEPS), results
        assert "1 file changed" in results[0], results
        assert not any('"is_error": true' in each for each in results), results
        self.model.requests.clear()


def rested(case):
    """What one case leaves the daemon to do must not slow the next."""
    time.sleep(REST_SECONDS)
    return case() * 1000


def figures():
    with ExitStack() as stack:
        bench = Bench(stack)
        cases = (bench.through_daemon, bench.with_tools, bench.with_files)
        ours, same, files = in_turn([partial(rested, it) for it in cases], ROUNDS, warm_up=WARM_UP)
    name = "A review through the daemon"
    yield Figure(name, ours, "ms", same, "`claude -p`, same calls", at_most=TARGET)
    yield Figure(name, ours, "ms", files, "`claude -p`, writing files")


if __name__ == "__main__":
    report(figures())
