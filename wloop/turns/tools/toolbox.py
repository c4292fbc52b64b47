"""All that an agent can ask of wloop. None of it publishes, and none of it decides a gate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from wloop.api import Program, Refused
from wloop.items import ops
from wloop.items.rows import Items
from wloop.jobs.calls import call
from wloop.lang.text import fence
from wloop.lang.validation import not_one_of
from wloop.outbox.payloads import parse
from wloop.store.schema import turns
from wloop.turns.tools.assignment import Assignment, Json, Tool
from wloop.turns.tools.drafting import DraftTools
from wloop.turns.tools.records import gives, parse_record, record_model
from wloop.turns.tools.talking import TaskTools

OWED = (
    "You have not said how this turn ended, so nobody would learn of your work. Call the turn_end "
    "tool now, or pipe the record to `wloop turn end --turn {turn} --file -`."
)


class Arguments(BaseModel, extra="forbid"):
    args: list[str] = Field(description="The command line, without the program's name.")


class Toolbox:
    """The tools of one turn."""

    def __init__(self, it: Assignment) -> None:
        self.assignment = it
        self.on_call: Callable[[], None] = lambda: None
        self.on_post: Callable[[str, bool], None] = lambda text, asks: None
        self.record = record_model(
            it.intent.manifest.record, it.record_schemas, ledger=bool(it.context.reading.people)
        )
        self._items = Items(it.turns.store)
        self.drafts = DraftTools(it)
        self.programs: list[str] = []
        self.tools: dict[str, Tool] = {}
        if not it.intent.is_builder:
            said = "Say how the turn ended. Call it once, last."
            self.tools["turn_end"] = Tool(said, self.record, self.end)
        if it.headless:
            return
        self.tools |= self.drafts.tools | TaskTools(it, lambda *post: self.on_post(*post)).tools
        for program in it.rules.providers.registry.programs.values():
            if program.provider == it.context.unit.provider:
                self.programs.append(program.name)
                self.tools[program.name] = Tool(program.doc, Arguments, partial(self._run, program))
        for tool in it.rules.providers.registry.tools.values():
            if tool.provider == it.context.unit.provider:
                self.tools[tool.name] = Tool(
                    tool.doc, tool.arguments, partial(self._use, tool.name)
                )

    def call(self, name: str, arguments: Json) -> Json:
        if name not in self.tools:
            raise Refused("no_tool", f"tool {not_one_of(name, list(self.tools))}")
        self.on_call()
        return self.tools[name].run(arguments)

    @property
    def ended(self) -> bool:
        return self.assignment.ended.is_set()

    def close(self) -> None:
        """Wait for a change that is under way, and accept no more."""
        with self.assignment.lock:
            self.assignment.ended.set()

    def end(self, arguments: Json) -> Json:
        it, arguments = self.assignment, dict(arguments)
        if (named := arguments.pop("turn", it.turn)) != it.turn:
            raise Refused("wrong_turn", f"this is turn {it.turn}, not {named}")
        wrapped = arguments.keys() == {"record"}
        data = self.parse_record(arguments["record"] if wrapped else arguments)
        paid = {"missing_gate": None} if gives(data, it.intent.manifest.record) else {}
        with it.still_open():
            self.expect_nothing_unread()
            with it.claim.write():
                it.claim.store.update(turns, {"id": it.turn}, record=data, **paid)
                ledger = map(ops.Op.model_validate, data.get("ledger", ()))
                self._items.apply(
                    it.context.unit,
                    ledger,
                    f"intent:{it.intent.name}",
                    it.turn,
                    it.context.reading.people,
                )
            it.ended.set()
        return {"id": it.turn, "state": data["state"]}

    def expect_nothing_unread(self) -> None:
        if not self.assignment.headless and (news := self._news()):
            raise Refused("unread", f"{news}\n\nAct on that, and then end the turn again.")

    def parse_record(self, data: object) -> Json:
        it, faults = self.assignment, []
        unit, people = it.context.unit, it.context.reading.people
        if people and isinstance(data, dict):
            known = [each.id for each in self._items.of(unit)]
            faults = list(ops.faults(data.get("ledger"), unit, known, people))
        return parse_record(self.record, it.intent.manifest.record, data, faults)

    def reminder(self) -> str:
        """Why the agent may not stop yet. It hears of each reason once."""
        it = self.assignment
        with it.lock:
            if self.ended or it.headless:
                return ""
            if news := self._news():
                return news
            with it.claim.write():
                owing = {"id": it.turn, "owes_record": True, "record": None, "reminded": None}
                first = it.claim.store.update(turns, owing, reminded=True)
        return OWED.format(turn=it.turn) if first else ""

    def _news(self) -> str:
        with self.assignment.claim.write():
            unread = self.assignment.turns.gates.take(turns.c.id == self.assignment.turn)
        said = "\n\n".join(message.text for message in unread)
        return said and f"Before you stop, the person who started this turn says:\n\n{said}"

    def _use(self, name: str, arguments: Json) -> Json:
        providers = self.assignment.rules.providers
        tool = providers.registry.tools[name]
        given = parse(tool.arguments, arguments)
        context = replace(self.assignment.context, host=providers.host("tool", name))
        return {"output": fence(call(name, lambda: tool.run(context, given)), f"What {name} found")}

    def _run(self, program: Program, arguments: Json) -> Json:
        args = parse(Arguments, arguments).args
        host = self.assignment.rules.providers.host("program", program.name)
        context = replace(self.assignment.context, host=host)
        return {"output": call(program.name, lambda: program.run(context, args))}
