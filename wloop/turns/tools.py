"""All that an agent can ask of wloop. None of it publishes, and none of it decides a gate."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from wloop.api import Program, Refused, TurnContext
from wloop.jobs.calls import call
from wloop.jobs.claims import Claim
from wloop.lang.validation import not_one_of
from wloop.outbox.drafts import LISTED
from wloop.outbox.payloads import parse, settle
from wloop.outbox.rules import Rules
from wloop.profile.intent import Intent
from wloop.store.schema import turns
from wloop.turns.records import record_model

MAX_DRAFTS = 20

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    description: str
    arguments: type[BaseModel]
    run: Callable[[Json], Json]


class Propose(BaseModel, extra="forbid"):
    delivery: str
    payload: Json
    effects: list[str] = []


class Withdraw(BaseModel, extra="forbid"):
    id: str = Field(description="The id that draft_propose returned.")


class Arguments(BaseModel, extra="forbid"):
    args: list[str] = Field(description="The command line, without the program's name.")


class Toolbox:
    """The tools of one turn."""

    def __init__(
        self,
        turn_id: str,
        intent: Intent,
        context: TurnContext,
        claim: Claim,
        rules: Rules,
    ) -> None:
        self._turn_id = turn_id
        self._intent = intent
        self._context = context
        self._claim = claim
        self._rules = rules
        self._outbox = rules.outbox
        self._providers = rules.providers
        registry = rules.providers.registry
        provider = registry.providers[context.unit.provider]
        self._deliveries = {each.name: each for each in provider.deliveries}
        self._effects = [
            name
            for name in intent.manifest.drafts.allowed_effects
            if registry.effects[name].provider in (provider.id, "any")
        ]
        self._writing = threading.Lock()
        self._ended = False
        self.record = record_model(intent.manifest.record)
        self.tools = {
            "turn_end": Tool("Say how the turn ended. Call it once, last.", self.record, self._end)
        }
        if self._deliveries:
            self.tools["draft_propose"] = self._describe_proposing()
            self.tools["draft_withdraw"] = Tool(
                "Take back a draft that you proposed.", Withdraw, self._withdraw
            )
        everyones = registry.programs.values()
        self.programs = [each for each in everyones if each.provider == provider.id]
        for program in self.programs:
            self.tools[program.name] = Tool(program.doc, Arguments, partial(self._run, program))

    def call(self, name: str, arguments: Json) -> Json:
        if name not in self.tools:
            raise Refused("no_tool", f"tool {not_one_of(name, list(self.tools))}")
        return self.tools[name].run(arguments)

    def close(self) -> None:
        """Wait for a change that is under way, and accept no more."""
        with self._writing:
            self._ended = True

    def _describe_proposing(self) -> Tool:
        deliveries = self._deliveries.values()
        fields: dict[str, Any] = {
            "delivery": (Literal[tuple(self._deliveries)], ...),
            "payload": (reduce(or_, [each.proposal or each.payload for each in deliveries]), ...),
        }
        if effects := self._effects:
            fields["effects"] = (list[Literal[tuple(effects)]], [])  # type: ignore[misc]
        description = (
            "Propose a draft. After the turn a person, or a rule of theirs, decides whether it is "
            "published, so withdraw any that you do not mean."
        )
        description += "".join(f"\n{each.name}: {each.doc}" for each in deliveries)
        return Tool(description, create_model("Propose", **fields), self._propose)

    def _end(self, arguments: Json) -> Json:
        arguments = dict(arguments)
        if (named := arguments.pop("turn", self._turn_id)) != self._turn_id:
            raise Refused("wrong_turn", f"this is turn {self._turn_id}, not {named}")
        wrapped = arguments.keys() == {"record"}
        record = parse(self.record, arguments["record"] if wrapped else arguments)
        with self._writing:
            self._expect_open()
            with self._claim.write():
                data = record.model_dump(mode="json", exclude_defaults=True)
                self._claim.store.update(turns, {"id": self._turn_id}, record=data)
            self._ended = True
        return {"id": self._turn_id, "state": record.state}

    def _propose(self, arguments: Json) -> Json:
        asked = parse(Propose, arguments)
        if asked.delivery not in self._deliveries:
            raise Refused(
                "invalid", f"delivery: {not_one_of(asked.delivery, list(self._deliveries))}"
            )
        allowed = self._effects
        if unknown := [name for name in asked.effects if name not in allowed]:
            raise Refused("invalid", f"effects: {not_one_of(unknown[0], allowed)}")
        payload = settle(self._deliveries[asked.delivery], asked.payload, self._context)
        parts = call(f"the {asked.delivery} delivery", payload.parts)
        drafts = self._outbox.drafts
        with self._writing, self._claim.write():
            self._expect_open()
            earlier = drafts.find(turn=self._turn_id)
            if len(earlier) >= MAX_DRAFTS:
                raise Refused("too_many", f"a turn may propose {MAX_DRAFTS} drafts at most")
            draft = drafts.add(
                self._context.unit,
                asked.delivery,
                payload,
                effects=sorted(set(asked.effects)),
                basis=self._context.reading.basis,
                turn=self._turn_id,
                proposer=f"intent:{self._intent.name}",
            )
            draft = self._rules.admit(draft, self._context.reading)
        return {
            "id": draft.id,
            "state": draft.state,
            "parts": [
                {
                    key: getattr(p, key)
                    for key in ("name", "label", "path", "line")
                    if getattr(p, key)
                }
                for p in parts
            ],
            "your_other_drafts": [each.id for each in earlier if each.state in LISTED],
        }

    def _withdraw(self, arguments: Json) -> Json:
        draft_id = parse(Withdraw, arguments).id
        with self._writing:
            self._expect_open()
            for draft in self._outbox.drafts.find(turn=self._turn_id, id=draft_id):
                return {"id": draft.id, "state": self._outbox.withdraw(draft, self._claim).state}
        raise Refused("not_found", f"this turn proposed no draft {draft_id}")

    def _run(self, program: Program, arguments: Json) -> Json:
        args = parse(Arguments, arguments).args
        context = replace(self._context, host=self._providers.host("program", program.name))
        return {"output": call(program.name, lambda: program.run(context, args))}

    def _expect_open(self) -> None:
        if self._ended:
            raise Refused("turn_ended", "this turn has already ended")
