"""Reads Claude Code's stream of events into a transcript and a running cost."""

import json
from contextlib import suppress
from typing import Any

from wloop.api import AgentJob, Refused, Spend

Json = dict[str, Any]
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Events:
    def __init__(self, job: AgentJob) -> None:
        self._job = job
        self._replies: dict[str, Spend] = {}
        self._directory = ""
        self.finished = False
        self.login_refused = False
        self.over_budget = False
        self.failure = ""

    def read(self, line: str) -> None:
        try:
            event = json.loads(line)
            kind = event["type"]
        except (ValueError, TypeError, KeyError):
            self._job.say("text", line)
            return
        if kind == "system":
            self._system(event)
        elif kind == "assistant":
            self._assistant(event)
        elif kind == "user":
            self._tool_results(event["message"]["content"])
        elif kind == "result":
            self._result(event)

    def _system(self, event: Json) -> None:
        if event.get("subtype") == "init":
            self._directory = f"{event.get('cwd')}/"
            # It would work on without our tools, be paid for, and report success.
            status = {server["name"]: server["status"] for server in event["mcp_servers"]}
            if status.get("wloop") not in ("connected", "pending"):
                raise Refused("no_tools", "Claude Code could not connect to wloop's tools")
        elif event.get("subtype") == "api_retry":
            self._job.say(
                "error", f"The model did not answer ({event.get('error')}); trying again."
            )

    def _assistant(self, event: Json) -> None:
        message = event["message"]
        if event.get("error"):
            self.login_refused = event["error"] == "authentication_failed"
            return
        for block in message["content"]:
            if block["type"] == "text":
                self._job.say("text", block["text"])
            elif block["type"] == "tool_use":
                self._job.say(
                    "tool", _tool_call(block["name"], block["input"]).replace(self._directory, "")
                )
        # A reply with several blocks comes as several events, each with the usage of the whole.
        self._replies[message["id"]] = _estimate(message["model"], message.get("usage", {}))
        replies = self._replies.values()
        self._job.spent(
            Spend(
                usd=sum(reply.usd for reply in replies),
                input_tokens=sum(reply.input_tokens for reply in replies),
                output_tokens=sum(reply.output_tokens for reply in replies),
                estimated=True,
            )
        )

    def _tool_results(self, content: str | list[Json]) -> None:
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                said = block.get("content", "")
                text = said if isinstance(said, str) else "".join(p.get("text", "") for p in said)
                self._job.say("error" if block.get("is_error") else "result", text)

    def _result(self, event: Json) -> None:
        self.finished = True
        self.over_budget = event.get("subtype") == "error_max_budget_usd"
        # Its subtype says "success" even when the model's service refused the request.
        if event.get("is_error"):
            self.failure = str(event.get("result") or event.get("errors") or event.get("subtype"))
        if "total_cost_usd" in event:
            read, written = _tokens(event.get("usage", {}))
            self._job.spent(
                Spend(usd=event["total_cost_usd"], input_tokens=read, output_tokens=written)
            )


def _tool_call(name: str, arguments: Json) -> str:
    main = {"Bash": "command", "Read": "file_path", "Grep": "pattern", "Glob": "pattern"}.get(
        name, ""
    )
    said = arguments.get(main) or json.dumps(arguments, ensure_ascii=False)
    return f"{name.removeprefix('mcp__wloop__')} {said}"


def _tokens(usage: Json) -> tuple[int, int]:
    return sum(usage.get(key) or 0 for key in INPUT_TOKENS), usage.get("output_tokens") or 0


def _estimate(model: str, usage: Json) -> Spend:
    """Claude Code gives dollars only at the end, so until then they are worked out from tokens."""
    from genai_prices import Usage, calc_price

    read, written = _tokens(usage)
    counted = Usage(
        input_tokens=read,
        output_tokens=written,
        cache_write_tokens=usage.get("cache_creation_input_tokens"),
        cache_read_tokens=usage.get("cache_read_input_tokens"),
    )
    # The default model is often newer than the price list, so NAME-5-6 is priced as NAME-5.
    for known in (model, model.rpartition("-")[0]):
        with suppress(LookupError):
            usd = float(calc_price(counted, known, provider_id="anthropic").total_price)
            return Spend(usd=usd, input_tokens=read, output_tokens=written)
    return Spend(input_tokens=read, output_tokens=written)
