"""What the tools of every turn have in common."""

from collections.abc import Callable

from wloop.api import Refused
from wloop.lang.validation import not_one_of
from wloop.store.schema import turns
from wloop.turns.tools.assignment import Duty, Json, Tool
from wloop.turns.tools.records import Record

OWED = (
    "You have not said how this turn ended, so nobody would learn of your work. Call the turn_end "
    "tool now, or pipe the record to `wloop turn end --turn {turn} --file -`."
)


class Kit:
    def __init__(self, it: Duty, record: type[Record]) -> None:
        self.duty = it
        self.record = record
        self.on_call: Callable[[], None] = lambda: None
        self.on_post: Callable[[str, bool], None] = lambda text, asks: None
        self.programs: list[str] = []
        self.tools = {
            "turn_end": Tool("Say how the turn ended. Call it once, last.", record, self.end)
        }

    def call(self, name: str, arguments: Json) -> Json:
        if name not in self.tools:
            raise Refused("no_tool", f"tool {not_one_of(name, list(self.tools))}")
        self.on_call()
        return self.tools[name].run(arguments)

    @property
    def ended(self) -> bool:
        return self.duty.ended.is_set()

    def close(self) -> None:
        """Wait for a change that is under way, and accept no more."""
        with self.duty.lock:
            self.duty.ended.set()

    def end(self, arguments: Json) -> Json:
        it, arguments = self.duty, dict(arguments)
        if (named := arguments.pop("turn", it.turn)) != it.turn:
            raise Refused("wrong_turn", f"this is turn {it.turn}, not {named}")
        wrapped = arguments.keys() == {"record"}
        data = self.parse_record(arguments["record"] if wrapped else arguments)
        with it.still_open():
            self.expect_nothing_unread()
            with it.claim.write():
                it.claim.store.update(turns, {"id": it.turn}, record=data)
                self.recorded(data)
            it.ended.set()
        return {"id": it.turn, "state": data["state"]}

    def parse_record(self, data: object) -> Json:
        raise NotImplementedError

    def recorded(self, record: Json) -> None:
        """Whatever commits with the record."""

    def expect_nothing_unread(self) -> None:
        if not self.duty.headless and (news := self._news()):
            raise Refused("unread", f"{news}\n\nAct on that, and then end the turn again.")

    def reminder(self) -> str:
        """Why the agent may not stop yet. It hears of each reason once."""
        it = self.duty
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
        gates, ours = self.duty.turns.gates, turns.c.id == self.duty.turn
        if not gates.unread(ours):
            return ""
        with self.duty.claim.write():
            unread = gates.take(ours)
        said = "\n\n".join(message.text for message in unread)
        return said and f"Before you stop, the person who started this turn says:\n\n{said}"
