"""One rendering: its budget, and the partials and functions in its reach."""

from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import NamedTuple

from wloop.lang.suggest import did_you_mean
from wloop.lang.templates.functions import FUNCTIONS
from wloop.lang.templates.limits import CHARACTERS_PER_STEP, MAX_OUTPUT, Budget
from wloop.lang.templates.source import Body, Fault, Place, Source


class Callee(NamedTuple):
    source: Source
    body: Body
    kind: str


class Run:
    def __init__(self, callees: Mapping[str, Callee], root: Callee) -> None:
        self.budget = Budget()
        self.callees = callees
        self.functions = FUNCTIONS[root.kind]
        self.dot: object = None

    def render(self, callee: Callee, dot: object, variables: Mapping[str, object]) -> str:
        outer = self.functions, self.dot
        self.functions, self.dot = FUNCTIONS[callee.kind], dot
        token = CURRENT.set(self)
        try:
            with self.budget.deeper():
                try:
                    return "".join(callee.body.generate(dot, variables))
                except Fault as fault:
                    raise callee.source.blame(fault) from None
        finally:
            CURRENT.reset(token)
            self.functions, self.dot = outer

    def meter(self, pieces: Iterator[str]) -> Iterator[str]:
        size = 0
        for piece in pieces:
            if (size := size + len(piece)) > MAX_OUTPUT:
                raise Fault(f"the output is longer than {MAX_OUTPUT:,} characters")
            self.budget.spend(1 + len(piece) // CHARACTERS_PER_STEP)
            yield piece


# Compiled code is shared by every rendering, so the filters that it calls find theirs here.
CURRENT: ContextVar[Run] = ContextVar("run")


def find(callees: Mapping[str, Callee], name: str, place: Place | None = None) -> Callee:
    if name not in callees:
        raise Fault(f"there is no partial {name}{did_you_mean(name, callees)}", place)
    return callees[name]
