"""From syntax to a typed tree. Every branch is checked, whether or not it can be reached."""

from collections.abc import Mapping, Sequence
from typing import Any

from wloop.lang.predicates import advice
from wloop.lang.predicates.errors import Undefined, excerpt
from wloop.lang.predicates.operations import OVERLOADS, make_list
from wloop.lang.predicates.patterns import matcher
from wloop.lang.predicates.syntax import Call, ListLiteral, Literal, Name, Syntax
from wloop.lang.predicates.times import read_duration, read_timestamp
from wloop.lang.predicates.tree import Apply, Choice, Constant, Fact, Junction, Loop, Node, Variable
from wloop.lang.predicates.types import (
    BOOL,
    DURATION,
    INT,
    NOTHING,
    STRING,
    TIMESTAMP,
    FactType,
    Type,
    common,
    fits,
    list_of,
    type_of,
)
from wloop.lang.suggest import did_you_mean

LITERAL_TYPES = {bool: BOOL, int: INT, str: STRING}
TIMES = {"duration": (DURATION, read_duration), "timestamp": (TIMESTAMP, read_timestamp)}


def check(syntax: Syntax, source: str, facts: Mapping[str, FactType], marks: bool) -> Node:
    return _Checker(source, facts, marks).condition(syntax, "a predicate")


def _is_handled(stored: Any, value: Any) -> bool:
    """A number or a time is a watermark."""
    return bool(not value or (value == stored if isinstance(value, str) else value <= stored))


class _Checker:
    def __init__(self, source: str, facts: Mapping[str, FactType], marks: bool) -> None:
        self.marks = marks
        self.source = source
        self.facts = facts
        self.variables: list[tuple[str, Type]] = []

    def condition(self, syntax: Syntax, role: str) -> Node:
        node = self._check(syntax)
        if not fits(node.type, BOOL):
            shown = excerpt(node.span.text(self.source))
            raise node.span.error(f"{role} must be a bool, but {shown} is of type {node.type}")
        return node

    def _check(self, syntax: Syntax) -> Node:
        match syntax:
            case Literal(span, value):
                return Constant(span, LITERAL_TYPES[type(value)], value)
            case Name():
                return self._name(syntax)
            case ListLiteral():
                return self._list(syntax)
            case Call(span, "&&" | "||" as symbol):
                terms = [self.condition(arg, f"each side of {symbol}") for arg in syntax.args]
                return Junction(span, BOOL, tuple(terms), decisive=symbol == "||")
            case Call(name="?:"):
                return self._choice(syntax)
            case Call(name=".exists" | ".all"):
                return self._loop(syntax)
            case Call(name="duration" | "timestamp"):
                return self._time(syntax)
            case Call(name="matches" | ".matches"):
                return self._matches(syntax)
        return self._apply(syntax)

    def _name(self, name: Name) -> Node:
        root, _, field = name.dotted.partition(".")
        for level, (variable, item) in reversed(list(enumerate(self.variables, 1))):
            if variable == root:
                if field:
                    raise name.span.error(f"{excerpt(root)} has no field {excerpt(field)}")
                return Variable(name.span, item, level)
        if name.dotted not in self.facts:
            known = [*self.facts, *(variable for variable, _ in self.variables), "true", "false"]
            close = did_you_mean(name.dotted, known)
            raise name.span.error(f"unknown field {excerpt(name.dotted)}{close}")
        return Fact(name.span, type_of(self.facts[name.dotted]), name.dotted)

    def _list(self, literal: ListLiteral) -> Node:
        items = tuple([self._check(item) for item in literal.items])
        shared = NOTHING
        for item in items:
            if item.type.item:
                raise item.span.error("a list cannot hold lists")
            if not (widened := common(shared, item.type)):
                raise item.span.error(f"a list cannot hold both {shared} and {item.type}")
            shared = widened
        return Apply(literal.span, list_of(shared), items, make_list)

    def _choice(self, call: Call) -> Node:
        test = self.condition(call.args[0], "the condition before ?")
        then, otherwise = self._check(call.args[1]), self._check(call.args[2])
        if not (shared := common(then.type, otherwise.type)):
            types = f"{then.type} and {otherwise.type}"
            raise otherwise.span.error(f"both sides of : must have one type, not {types}")
        return Choice(call.span, shared, (test, then, otherwise))

    def _loop(self, call: Call) -> Node:
        match call.args:
            case [receiver, Name(dotted=variable), condition] if "." not in variable:
                items = self._check(receiver)
            case _:
                raise advice.misused(call)
        if not items.type.item:
            raise advice.mismatch(call, [items.type])
        self.variables.append((variable, items.type.item))
        body = self.condition(condition, f"the condition of {call.name[1:]}")
        self.variables.pop()
        return Loop(call.span, BOOL, (items, body), decisive=call.name == ".exists")

    def _time(self, call: Call) -> Node:
        if len(call.args) != 1 or not isinstance(literal := call.args[0], Literal):
            raise advice.misused(call)
        gives, read = TIMES[call.name]
        try:
            return Constant(call.span, gives, read(literal.value))
        except Undefined as error:
            shown = excerpt(literal.span.text(self.source))
            raise literal.span.error(f"{shown} is not a {gives}; {error}") from None

    def _matches(self, call: Call) -> Node:
        match call.args:
            case [subject, Literal(span, str(pattern))]:
                text = self._check(subject)
            case _:
                raise advice.misused(call)
        if not fits(text.type, STRING):
            raise advice.mismatch(call, [text.type])
        try:
            return Apply(call.span, BOOL, (text,), matcher(pattern))
        except Undefined as error:
            raise span.error(f"not an RE2 pattern: {error}") from None

    def _handled(self, call: Call) -> Node:
        if not self.marks:
            raise call.name_span.error("handled() is only for a workflow's conditions")
        match call.args:
            case [Literal(span, str(mark)), argument]:
                value = self._check(argument)
            case _:
                raise call.name_span.error('handled is written handled("WORKFLOW/MARK", fact)')
        known = [name.removeprefix("marks.") for name in self.facts if name.startswith("marks.")]
        if mark not in known:
            raise span.error(f"unknown mark {excerpt(mark)}{did_you_mean(mark, known)}")
        stored = Fact(span, type_of(self.facts[f"marks.{mark}"]), f"marks.{mark}")
        if value.type != stored.type:
            raise value.span.error(f"{excerpt(mark)} is of type {stored.type}, not {value.type}")
        return Apply(call.span, BOOL, (stored, value), _is_handled)

    def _apply(self, call: Call) -> Node:
        if call.name == "handled":
            return self._handled(call)
        if call.name not in OVERLOADS:
            raise advice.misused(call)
        args: tuple[Node, ...]
        if call.name in (*advice.COMPARISONS, "in"):
            args = (self._compared(call), self._check(call.args[1]))
        else:
            args = tuple([self._check(arg) for arg in call.args])
        given = [arg.type for arg in args]
        found = [
            overload
            for overload in OVERLOADS[call.name]
            if len(overload.takes) == len(given) and all(map(fits, given, overload.takes))
        ]
        if not found:
            raise advice.mismatch(call, given)
        self._check_enumerated(call.name, args)
        gives = found[0].gives
        if any(overload.gives != gives for overload in found):
            # Only `[]` and its items fit several overloads, and the result is as open as they are.
            gives = list_of(NOTHING) if gives.item else NOTHING
        return Apply(call.span, gives, args, found[0].function)

    def _compared(self, comparison: Call) -> Node:
        """A comparison's left side, where a `!` was often meant for the whole comparison."""
        left = comparison.args[0]
        if not (isinstance(left, Call) and left.name == "!"):
            return self._check(left)
        operand = self._check(left.args[0])
        if not fits(operand.type, BOOL):
            raise advice.negated_too_early(comparison, left, self.source)
        return Apply(left.span, BOOL, (operand,), OVERLOADS["!"][0].function)

    def _check_enumerated(self, symbol: str, args: Sequence[Node]) -> None:
        others: Sequence[Node]
        match symbol, args:
            case ("==" | "!=", [Fact() as fact, other] | [other, Fact() as fact]):
                others = [other]
            case "in", [Fact() as fact, Apply() as listed] if listed.function is make_list:
                others = listed.args
            case _:
                return
        values = self.facts[fact.name].values
        for other in others:
            if values and isinstance(other, Constant) and other.value not in values:
                raise other.span.error(advice.not_a_value(fact.name, other.value, values))
