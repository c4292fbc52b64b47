"""A compiled Jinja text."""

import traceback
from collections.abc import Iterator, Mapping
from itertools import islice

from jinja2 import Template, TemplateSyntaxError, nodes

from wloop.lang.problems import LoadError
from wloop.lang.templates.jinja.environment import GLOBALS, environment, text_function
from wloop.lang.templates.jinja.metering import Metering
from wloop.lang.templates.jinja.survey import calls, check_shape, functions, reads
from wloop.lang.templates.limits import MAX_TOKENS, TOO_LONG, TOO_NESTED
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.source import Fault, Place, Program


def load_jinja(text: str) -> Program:
    try:
        if beyond := next(islice(environment().lex(text), MAX_TOKENS, None), None):
            raise Fault(TOO_LONG, Place(beyond[0]))
        root = environment().parse(text)
        check_shape(root)
        used = functions(root)
        body = _Body(root)
    except TemplateSyntaxError as error:
        raise Fault(str(error.message), Place(error.lineno)) from None
    except (SyntaxError, ValueError) as error:
        # Jinja leaves some mistakes, such as a repeated argument, for Python's compiler to find.
        raise Fault(f"cannot be compiled: {error.args[0]}") from None
    return Program(body, {}, False, used, tuple(GLOBALS))


class _Body:
    def __init__(self, root: nodes.Template) -> None:
        self.calls = calls(root)
        self._fields = reads(root)
        Metering().visit(root).set_environment(environment())
        self._template = Template.from_code(environment(), environment().compile(root), {})

    def fields(self) -> set[str]:
        return set(self._fields)

    def generate(self, dot: object, variables: Mapping[str, object]) -> Iterator[str]:
        run = CURRENT.get()
        data = dot if isinstance(dot, Mapping) else {}
        run.budget.spend((len(data) + len(variables)) // 8)
        extra = {name: text_function(name) for name in run.functions}
        names = {**GLOBALS, **extra, **variables, **data, "dot": dot}
        context = self._template.new_context(names, shared=True)
        try:
            # A filter block or call block yields its result as it is, text or not.
            yield from run.meter(map(str, self._template.root_render_func(context)))
        except LoadError:
            raise
        except Exception as error:
            # A template can make Python raise anything: `1 / 0`, `"a" + 1`.
            message = TOO_NESTED if isinstance(error, RecursionError) else str(error)
            raise Fault(message, self._place(error)) from None

    def _place(self, error: Exception) -> Place:
        ours = self._template.root_render_func.__globals__
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_globals is ours]
        return Place(self._template.get_corresponding_lineno(lines[-1]) if lines else 1)
