"""The syntax tree."""

from typing import NamedTuple, TypeAlias

from wloop.lang.templates.source import Place


class Constant(NamedTuple):
    value: object
    place: Place


class Dot(NamedTuple):
    place: Place


class Variable(NamedTuple):
    name: str
    place: Place


class Function(NamedTuple):
    name: str
    place: Place


class Chain(NamedTuple):
    """`.a.b`, `$v.a` or `(pipeline).a`."""

    start: "Operand"
    names: list[str]
    place: Place


class Pipeline(NamedTuple):
    variables: list[str]
    assigns: bool
    commands: "list[list[Operand]]"
    place: Place


class Text(NamedTuple):
    text: str


class Call(NamedTuple):
    name: str
    argument: Pipeline | None
    place: Place


class Jump(NamedTuple):
    keyword: str


class Arm(NamedTuple):
    head: Pipeline
    body: "list[Statement]"


class Block(NamedTuple):
    """An `if`, `with` or `range`. Each `else if` or `else with` is one more arm."""

    keyword: str
    arms: list[Arm]
    otherwise: "list[Statement]"


Operand: TypeAlias = Constant | Dot | Variable | Function | Chain | Pipeline
Statement: TypeAlias = Text | Pipeline | Call | Jump | Block
