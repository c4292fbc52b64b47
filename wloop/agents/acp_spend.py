"""What an ACP agent spends. It may tell dollars, tokens or neither, and often only at the end."""

import math
from dataclasses import replace

from acp import schema

from wloop.agents.pricing import Meter, Tokens
from wloop.api import AgentJob, Spend
from wloop.turns.totals import total

CHARACTERS_IN_A_TOKEN = 4


class Ledger:
    """Until it tells, the length of what passed by gives a floor, so that the cap still bites."""

    def __init__(self, job: AgentJob) -> None:
        self._job, self._meter = job, Meter(job)
        self.model = ""
        self._before = _number(job.memory.get("conversation_usd"))
        self._usd = 0.0
        self._told = self._floor = Spend()
        self._cached = self._unread = self._written = 0

    def begin(self, conversation: str) -> None:
        self._before = 0.0
        self._remember(conversation=conversation, conversation_usd=0.0)

    def prompting(self, text: str) -> None:
        self._meter.enforce()
        self.read(text)

    def read(self, text: str) -> None:
        self._unread += len(text) // CHARACTERS_IN_A_TOKEN + 1

    def wrote(self, text: str) -> None:
        self._written += len(text) // CHARACTERS_IN_A_TOKEN + 1

    def called(self, call: str) -> None:
        self.wrote(call)
        self._reply()
        self._count()
        self._meter.enforce()

    def reported(self, cost: schema.Cost) -> None:
        """Its figure is the whole conversation's, unless it has begun to count anew."""
        amount = _number(cost.amount)
        if cost.currency != "USD" or not amount:
            return
        self._usd += amount - self._before if amount >= self._before else amount
        self._before, self._floor = amount, Spend()
        self._remember(conversation_usd=amount)
        self._count()

    def answered(self, usage: schema.Usage | None) -> None:
        self._reply()
        told = self._floor
        if usage:
            read, written = usage.cached_read_tokens or 0, usage.cached_write_tokens or 0
            tokens = Tokens(
                input=usage.input_tokens + read + written,
                output=usage.output_tokens,
                cache_read=read,
                cache_write=written,
            )
            told = self._meter.price(self.model, tokens, warn=not self._usd)
            told = replace(told, usd=max(told.usd, self._floor.usd))
        elif not self._usd:
            self._meter.blind(f"{self._job.agent.name} tells neither its cost nor its tokens")
        self._told, self._floor = total(self._told, told), Spend()
        self._count()

    def _reply(self) -> None:
        """A call after a result means that the model has read the conversation once more."""
        if self._unread:
            tokens = Tokens(
                input=self._cached + self._unread, output=self._written, cache_read=self._cached
            )
            self._floor = total(self._floor, self._meter.price(self.model, tokens, warn=False))
            self._cached, self._unread, self._written = tokens.input + tokens.output, 0, 0

    def _count(self) -> None:
        spend = total(self._told, self._floor)
        if self._usd:
            usd, estimated = self._usd + self._floor.usd, self._floor.estimated
            spend = replace(spend, usd=usd, estimated=estimated)
        self._meter.count("run", spend)

    def _remember(self, **values: str | float) -> None:
        if not self._job.headless:
            self._job.remember(**values)


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and math.isfinite(value) and value > 0 else 0.0
