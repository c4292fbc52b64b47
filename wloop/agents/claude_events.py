"""Reads Claude Code's stream of events into a transcript and a running cost."""

import json
import uuid
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from wloop.agents.pricing import Meter, Tokens
from wloop.agents.programs import event_in
from wloop.api import AgentJob, Refused, Spend
from wloop.turns.totals import total

Json = dict[str, Any]
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
MAIN_ARGUMENT = {"Bash": "command", "Read": "file_path", "Grep": "pattern", "Glob": "pattern"}


class Events:
    """One process's. The memory's `conversation_usd` is the total that it will count on from."""

    def __init__(self, job: AgentJob, meter: Meter, *, resumed: bool) -> None:
        self._job, self._meter, self._part = job, meter, str(uuid.uuid4())
        self._before = job.memory.get("conversation_usd") if resumed else 0.0
        self._replies: dict[str, Spend] = {}
        self._directory = self._error = ""
        self._has_answered = False
        self.finished = self.over_budget = self.gone = False
        self.codes = [0]
        """The exit statuses that agree with its result."""
        self.failure = ""
        self.resets: datetime | None = None

    @property
    def worked(self) -> bool:
        return bool(self._replies)

    @property
    def login_refused(self) -> bool:
        return bool(self.failure) and self._error == "authentication_failed"

    @property
    def at_limit(self) -> bool:
        return bool(self.failure) and self._error in ("rate_limit", "billing_error")

    def read(self, line: str) -> None:
        if (event := event_in(self._job, line)) is None:
            return
        kind = event["type"]
        if kind == "system":
            self._system(event)
        elif kind == "assistant":
            self._assistant(event)
        elif kind == "user":
            self._tool_results(event["message"]["content"])
        elif kind == "rate_limit_event":
            limit = event.get("rate_limit_info", {})
            at = limit.get("status") == "rejected" and limit.get("resetsAt")
            self.resets = datetime.fromtimestamp(at, UTC) if at else None
        elif kind == "result":
            self._result(event)

    def _system(self, event: Json) -> None:
        if event.get("subtype") == "api_retry":
            self._job.say(
                "error", f"The model did not answer ({event.get('error')}); trying again."
            )
        elif event.get("subtype") == "init":
            self._directory = f"{event.get('cwd')}/"
            if self._job.headless:
                return
            # A run that is killed may or may not have added to the total, so it is unknown.
            self._job.remember(conversation=event["session_id"], conversation_usd=None)
            # It would work on without our tools, be paid for, and report success.
            status = {server["name"]: server["status"] for server in event["mcp_servers"]}
            if status.get("wloop") not in ("connected", "pending"):
                raise Refused("no_tools", "Claude Code could not connect to wloop's tools")

    def _assistant(self, event: Json) -> None:
        message = event["message"]
        self._error = event.get("error") or ""
        if self._error:
            return
        calls = [block for block in message["content"] if block["type"] == "tool_use"]
        for block in message["content"]:
            if block["type"] == "text":
                self._job.say("text", block["text"])
        for block in calls:
            self._job.say("tool", _tool_call(block).replace(self._directory, ""))
        was_over = message["id"] not in self._replies and self._meter.usd > self._job.max_usd
        # A reply with several blocks comes as several events, each with the usage of the whole.
        # Its own budget holds for a model that has no listed price.
        tokens = _tokens(message.get("usage", {}))
        self._replies[message["id"]] = self._meter.price(message["model"], tokens, warn=False)
        self._meter.count(self._part, total(*self._replies.values()))
        self._has_answered = not calls
        if calls or was_over:
            self._meter.enforce()

    def _tool_results(self, content: str | list[Json]) -> None:
        self._has_answered = False
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                said = block.get("content", "")
                text = said if isinstance(said, str) else "".join(p.get("text", "") for p in said)
                self._job.say("error" if block.get("is_error") else "result", text)

    def _result(self, event: Json) -> None:
        self.finished = True
        stopped = event.get("subtype") == "error_max_budget_usd"
        if stopped and self._has_answered:
            self.codes.append(1)
        elif event.get("is_error"):
            # Its subtype says "success" even when the model's service refused the request.
            self.over_budget = stopped
            said = event.get("result") or "; ".join(event.get("errors") or ())
            self.failure = str(said or event.get("subtype"))
        if self._directory and "total_cost_usd" in event:
            self._settle(event["total_cost_usd"], _tokens(event.get("usage", {})))

    def _settle(self, so_far: float, tokens: Tokens) -> None:
        """Its dollars are the whole conversation's, and its tokens this process's."""
        if not self._job.headless:
            self._job.remember(conversation_usd=so_far)
        spend, before = total(*self._replies.values()), self._before
        if self._job.agent.price:
            spend = self._meter.price("", tokens)
        elif isinstance(before, int | float) and so_far >= before:
            spend = Spend(usd=so_far - before)
        counted = replace(
            spend,
            input_tokens=max(tokens.input, total(*self._replies.values()).input_tokens),
            output_tokens=max(tokens.output, total(*self._replies.values()).output_tokens),
        )
        self._meter.count(self._part, counted)


def _tool_call(block: Json) -> str:
    name, arguments = block["name"], block["input"]
    said = arguments.get(MAIN_ARGUMENT.get(name)) or json.dumps(arguments, ensure_ascii=False)
    return f"{name.removeprefix('mcp__wloop__')} {said}"


def _tokens(usage: Json) -> Tokens:
    return Tokens(
        input=sum(usage.get(key) or 0 for key in INPUT_TOKENS),
        output=usage.get("output_tokens") or 0,
        cache_read=usage.get("cache_read_input_tokens") or 0,
        cache_write=usage.get("cache_creation_input_tokens") or 0,
    )
