"""Reads Codex's stream of events into a transcript and a running cost."""

import json
import re
import shlex
import uuid
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from wloop.agents.codex_rollout import Rollout, tokens
from wloop.agents.pricing import Meter, Tokens
from wloop.agents.programs import AT_LIMIT, event_in
from wloop.api import AgentJob, Spend
from wloop.turns.totals import total

Json = dict[str, Any]
LOGIN_REFUSED = re.compile(r"status:? 401\b|(log|sign) in again", re.IGNORECASE)
RESETS = re.compile(r"again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")


class Events:
    """One process's."""

    def __init__(self, job: AgentJob, meter: Meter, rollout: Rollout, model: str) -> None:
        self._job, self._meter, self._rollout, self._model = job, meter, rollout, model
        self._part, self._spend = str(uuid.uuid4()), Spend(estimated=True)
        # It counts on from what the conversation has used, whoever ran it and however it ended.
        self._counted = max(rollout.totals(), key=lambda used: used.input, default=Tokens())
        self._begun: set[str] = set()
        self.started = self.finished = self.gone = False
        self.failure = ""

    @property
    def login_refused(self) -> bool:
        return bool(LOGIN_REFUSED.search(self.failure))

    @property
    def at_limit(self) -> bool:
        return bool(AT_LIMIT.search(self.failure))

    @property
    def resets(self) -> datetime | None:
        """It gives the time only in words, in the machine's time zone."""
        if found := RESETS.search(self.failure):
            day = " ".join(found.groups()[:3]) if found[1] else f"{date.today():%b %d %Y}"  # noqa: DTZ011
            with suppress(ValueError):
                return datetime.strptime(f"{day} {found[4]}", "%b %d %Y %I:%M %p").astimezone()
        return None

    def read(self, line: str) -> None:
        if (event := event_in(self._job, line)) is None:
            return
        kind = event["type"]
        self.count()
        if kind == "thread.started":
            self.started, self._rollout.conversation = True, event["thread_id"]
            if not self._job.headless:
                self._job.remember(conversation=event["thread_id"])
        elif kind in ("item.started", "item.completed"):
            self._item(event["item"], over=kind == "item.completed")
        elif kind == "turn.completed":
            self.finished = True
            self._add(tokens(event.get("usage", {})))
        elif kind == "turn.failed":
            self.failure = event["error"]["message"]
        elif kind == "error":
            self._job.say("error", event["message"])

    def count(self) -> None:
        for used in self._rollout.totals():
            self._add(used)

    def _add(self, used: Tokens) -> None:
        # Each reply is priced alone, because a long one can cost more for each token.
        more = used.beyond(self._counted)
        if more.input or more.output:
            self._counted = used
            priced = self._meter.price(self._model or self._rollout.model, more)
            self._spend = total(self._spend, priced)
            self._meter.count(self._part, self._spend)

    def _item(self, item: Json, *, over: bool) -> None:
        if call := _call(item):
            if item["id"] not in self._begun:
                self._begun.add(item["id"])
                self._job.say("tool", call.replace(f"{self._job.workspace}/", ""))
                self._meter.enforce()
            if over:
                self._job.say("error" if item.get("status") == "failed" else "result", _said(item))
                if not self._rollout.found:
                    self._meter.blind("Codex's record of the conversation cannot be read")
        elif over and item["type"] == "agent_message":
            self._job.say("text", item["text"])
        elif over and item["type"] == "error" and "Model metadata" not in item["message"]:
            self._job.say("error", item["message"])


def _call(item: Json) -> str:
    if item["type"] == "command_execution":
        with suppress(ValueError):
            _, flag, script = shlex.split(item["command"])
            if flag in ("-c", "-lc"):
                return f"Bash {script}"
        return f"Bash {item['command']}"
    if item["type"] == "mcp_tool_call":
        return f"{item['tool']} {json.dumps(item.get('arguments'), ensure_ascii=False)}"
    if item["type"] == "file_change":
        return f"Edit {' '.join(change['path'] for change in item['changes'])}"
    return ""


def _said(item: Json) -> str:
    blocks = (item.get("result") or {}).get("content") or ()
    text = item.get("aggregated_output") or "".join(block.get("text", "") for block in blocks)
    return str(text or (item.get("error") or {}).get("message", ""))
