"""A checked predicate: every node has a type, and every name and operator is resolved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from wloop.lang.predicates.syntax import Span
from wloop.lang.predicates.types import Type


@dataclass(frozen=True)
class Node:
    span: Span
    type: Type


@dataclass(frozen=True)
class Constant(Node):
    value: Any


@dataclass(frozen=True)
class Fact(Node):
    name: str


@dataclass(frozen=True)
class Variable(Node):
    """The current item of the loop at `level`; the outermost loop's level is 1."""

    level: int


@dataclass(frozen=True)
class Operation(Node):
    args: tuple[Node, ...]


@dataclass(frozen=True)
class Apply(Operation):
    function: Callable[..., Any]


@dataclass(frozen=True)
class Choice(Operation):
    """`args[0] ? args[1] : args[2]`."""


@dataclass(frozen=True)
class Junction(Operation):
    """`||` when one true argument decides it, `&&` when one false argument does."""

    decisive: bool


@dataclass(frozen=True)
class Loop(Operation):
    """`exists` or `all`: a junction of `args[1]` over the items of `args[0]`."""

    decisive: bool


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Operation):
        for arg in node.args:
            yield from walk(arg)
