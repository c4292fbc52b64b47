"""A parsed Go text, each body of which is compiled when it first runs."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from wloop.lang.templates.go.builtins import BUILTINS, SHORT_CIRCUITS
from wloop.lang.templates.go.frame import Frame
from wloop.lang.templates.go.parser import Definition, Parser
from wloop.lang.templates.go.reads import reads
from wloop.lang.templates.limits import TOO_DEEP_FOR_PYTHON, TOO_NESTED
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.source import Fault, Program

_NAMES = (*BUILTINS, *SHORT_CIRCUITS)


def load_go(text: str) -> Program:
    parser = Parser(text)
    main = parser.parse()
    return Program(
        main=_Body(main),
        defines={name: _Body(definition) for name, definition in parser.defines.items()},
        only_defines=bool(parser.defines) and main.is_blank(),
        functions=[use for use in parser.functions if use.name not in _NAMES],
        builtins=_NAMES,
    )


class _Body:
    def __init__(self, definition: Definition) -> None:
        self.calls = definition.calls
        self._statements = definition.statements

    def fields(self) -> set[str]:
        return reads(self._statements)

    def generate(self, dot: object, variables: Mapping[str, object]) -> Iterator[str]:
        frame = Frame(CURRENT.get(), dot)
        try:
            yield from frame.run.meter(self._compiled(frame))
        except Fault as fault:
            raise Fault(str(fault), fault.place or frame.place) from None
        except TOO_DEEP_FOR_PYTHON:
            raise Fault(TOO_NESTED, frame.place) from None

    @cached_property
    def _compiled(self) -> Callable[[Frame], Iterator[str]]:
        # Importing jinja2 takes longer than most commands do.
        from wloop.lang.templates.go.compiler import compile_body

        return compile_body(self._statements)
