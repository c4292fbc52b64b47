"""Lowers a body onto Jinja's nodes.

Text and control flow become Jinja's own. A pipeline becomes one filter that calls the frame,
because Jinja's look-ups, comparisons, printing and scopes all differ from Go's.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from jinja2 import Template, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wloop.lang.templates.go import tree
from wloop.lang.templates.go.frame import Frame

_Operation = Callable[[Frame], object]


def compile_body(statements: list[tree.Statement]) -> Callable[[Frame], Iterator[str]]:
    environment, lowering = _environment(), _Lowering()
    root = nodes.Template(lowering.statements(statements, 0))
    root.set_lineno(1).set_environment(environment)
    template = Template.from_code(environment, environment.compile(root), {})

    def generate(frame: Frame) -> Iterator[str]:
        def perform(index: int) -> object:
            return lowering.operations[index](frame)

        return template.root_render_func(template.new_context({"go": perform}, shared=True))

    return generate


@cache
def _environment() -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(optimized=False)
    environment.filters = {"perform": lambda perform, index: perform(index)}
    return environment


class _Lowering:
    def __init__(self) -> None:
        self.operations: list[_Operation] = []

    def statements(self, statements: list[tree.Statement], depth: int) -> list[nodes.Node]:
        return [self._statement(statement, depth) for statement in statements]

    def _statement(self, statement: tree.Statement, depth: int) -> nodes.Node:
        match statement:
            case tree.Text(text):
                return nodes.Output([nodes.TemplateData(text)])
            case tree.Pipeline():
                return nodes.Output([self._perform(Frame.emit, pipeline=statement, depth=depth)])
            case tree.Call():
                return nodes.Output([self._perform(Frame.include, call=statement, depth=depth)])
            case tree.Jump(keyword):
                return nodes.Break() if keyword == "break" else nodes.Continue()
            case tree.Block(keyword, arms, otherwise):
                first, *others = (self._arm(keyword, a, depth + i) for i, a in enumerate(arms))
                first.elif_, first.else_ = others, self.statements(otherwise, depth + len(arms))
                return first

    def _arm(self, keyword: str, arm: tree.Arm, depth: int) -> nodes.If:
        test = self._perform(Frame.enter, keyword=keyword, head=arm.head, depth=depth)
        if keyword != "range":
            return nodes.If(test, self.statements(arm.body, depth + 1), [], [])
        # Jinja's own for-else would also run after a break in the first round.
        rounds = self._perform(Frame.rounds, head=arm.head, depth=depth + 1)
        body = self.statements(arm.body, depth + 2)
        loop = nodes.For(nodes.Name("_", "store"), rounds, body, [], None, False)
        return nodes.If(test, [loop], [], [])

    def _perform(self, method: Callable[..., object], **arguments: Any) -> nodes.Expr:
        self.operations.append(partial(method, **arguments))
        index = nodes.Const(len(self.operations) - 1)
        return nodes.Filter(nodes.Name("go", "load"), "perform", [index], [], None, None)
