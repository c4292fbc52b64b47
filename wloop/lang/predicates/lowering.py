"""From a typed tree to closures.

A closure takes the facts and a frame. The frame belongs to one evaluation, so threads can share
a predicate: item 0 is the steps left, and item n is the variable of the loop at level n.
"""

import operator
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

from wloop.lang.predicates.errors import ABSORBED, EvaluationError
from wloop.lang.predicates.limits import MAX_STEPS
from wloop.lang.predicates.times import EPOCH, from_datetime, from_timedelta
from wloop.lang.predicates.tree import (
    Apply,
    Choice,
    Constant,
    Fact,
    Junction,
    Loop,
    Node,
    Variable,
    walk,
)
from wloop.lang.predicates.types import BOOL, DURATION, INT, STRING, TIMESTAMP, list_of

Values = Mapping[str, Any]
Closure = Callable[[Values, Any], Any]

ZEROS = {BOOL: False, INT: 0, STRING: ""}
CONVERTED: dict[object, tuple[Callable[[Any], object], object]] = {
    list_of(STRING): (tuple, ()),
    DURATION: (from_timedelta, timedelta()),
    TIMESTAMP: (from_datetime, EPOCH),
}
# Python scans strings and lists natively, at about this many items in the time of one closure.
ITEMS_PER_STEP = 16
BOUNDED_BY_CONSTANT = (operator.eq, operator.ne, str.startswith, str.endswith)
EXHAUSTED = f"exists and all took more than {MAX_STEPS} steps"


def lower(root: Node) -> Closure:
    """The whole predicate's closure, which needs no frame from its caller."""
    run = _lower(root, 0)
    loops = sum(isinstance(node, Loop) for node in walk(root))
    if not loops:
        return run
    fresh = [MAX_STEPS, *[None] * loops]
    return lambda values, _: run(values, fresh.copy())


def _lower(node: Node, level: int) -> Closure:
    match node:
        case Constant(value=value):
            return lambda values, frame: value
        case Variable(level=slot):
            return lambda values, frame: frame[slot]
        case Fact():
            return _fact(node)
        case Choice():
            test, then, otherwise = [_lower(arg, level) for arg in node.args]
            return lambda values, frame: (then if test(values, frame) else otherwise)(values, frame)
        case Junction():
            return _junction([_lower(arg, level) for arg in node.args], node.decisive)
        case Loop():
            return _loop(node, level)
    assert isinstance(node, Apply)
    return _shortcut(node, level) or _apply(node, level)


def _fact(fact: Fact) -> Closure:
    name = fact.name
    if fact.type == BOOL:
        return lambda values, frame: bool(values.get(name))
    if fact.type in CONVERTED:
        convert, missing = CONVERTED[fact.type]
        return lambda values, frame: convert(values.get(name) or missing)
    zero = ZEROS[fact.type]
    return lambda values, frame: values.get(name) or zero


def _shortcut(node: Apply, level: int) -> Closure | None:
    """One closure instead of three for the commonest shapes, such as `fact == "literal"`."""
    function = node.function
    match node.args:
        case [Variable(level=slot), Constant(value=value)] if function in BOUNDED_BY_CONSTANT:
            return lambda values, frame: function(frame[slot], value)
        case _ if level:
            # In a loop, the length of anything else that is read has to be counted.
            return None
        case [Fact(type=kind, name=name), Constant(value=value)] if kind in CONVERTED:
            convert, missing = CONVERTED[kind]
            return lambda values, frame: function(convert(values.get(name) or missing), value)
        case [Constant(value=value), Fact(type=kind, name=name)] if kind in CONVERTED:
            convert, missing = CONVERTED[kind]
            return lambda values, frame: function(value, convert(values.get(name) or missing))
        case [Fact(type=kind, name=name)] if kind in ZEROS:
            zero = ZEROS[kind]
            return lambda values, frame: function(values.get(name) or zero)
        case [Fact(type=kind, name=name), Constant(value=value)] if kind in ZEROS:
            zero = ZEROS[kind]
            return lambda values, frame: function(values.get(name) or zero, value)
    return None


def _apply(node: Apply, level: int) -> Closure:
    function = node.function
    operands = [_operand(arg, level) for arg in node.args]
    match node.args, operands:
        case _, [only]:
            return lambda values, frame: function(only(values, frame))
        case [_, Constant(value=value)], [left, _]:
            return lambda values, frame: function(left(values, frame), value)
        case _, [left, right]:
            return lambda values, frame: function(left(values, frame), right(values, frame))
    return lambda values, frame: function(*[operand(values, frame) for operand in operands])


def _operand(node: Node, level: int) -> Closure:
    run = _lower(node, level)
    if not level or not (node.type == STRING or node.type.item):
        return run
    if isinstance(node, Variable):
        slot = node.level

        def counted_item(values: Values, frame: Any) -> Any:
            value = frame[slot]
            if len(value) >= ITEMS_PER_STEP:
                frame[0] -= len(value) // ITEMS_PER_STEP
            return value

        return counted_item

    def counted(values: Values, frame: Any) -> Any:
        value = run(values, frame)
        frame[0] -= len(value) // ITEMS_PER_STEP
        return value

    return counted


def _junction(terms: list[Closure], decisive: bool) -> Closure:
    def junction(values: Values, frame: Any) -> Any:
        failure = None
        for term in terms:
            try:
                if term(values, frame) is decisive:
                    return decisive
            except ABSORBED as error:
                failure = failure or error
        if failure:
            raise failure
        return not decisive

    return junction


def _loop(node: Loop, level: int) -> Closure:
    slot, decisive = level + 1, node.decisive
    items, body = _operand(node.args[0], level), _lower(node.args[1], slot)
    cost = sum(map(_steps, walk(node.args[1])))

    def loop(values: Values, frame: Any) -> Any:
        failure = None
        for item in items(values, frame):
            frame[slot] = item
            frame[0] -= cost
            if frame[0] < 0:
                raise EvaluationError(EXHAUSTED)
            try:
                if body(values, frame) is decisive:
                    return decisive
            except ABSORBED as error:
                failure = failure or error
        if failure:
            raise failure
        return not decisive

    return loop


def _steps(node: Node) -> int:
    if isinstance(node, Constant) and isinstance(node.value, str | tuple):
        return 1 + len(node.value) // ITEMS_PER_STEP
    return 1
