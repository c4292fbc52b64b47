"""A compiled Jinja text."""

import traceback
from collections.abc import Iterator, Mapping

from jinja2 import Template, TemplateSyntaxError, nodes

from wloop.lang.problems import LoadError
from wloop.lang.templates.jinja.environment import GLOBALS, environment, text_function
from wloop.lang.templates.jinja.metering import Metering
from wloop.lang.templates.jinja.survey import calls, check_shape, functions, reads
from wloop.lang.templates.limits import TOO_NESTED
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.source import Fault, Place, Program


def load_jinja(text: str) -> Program:
    try:
        root = environment().parse(text)
        check_shape(root)
        used = functions(root)
        body = _Body(root)
    except TemplateSyntaxError as error:
        raise Fault(str(error.message), Place(error.lineno)) from None
    except (RecursionError, MemoryError):
        raise Fault(TOO_NESTED) from None
    except (SyntaxError, ValueError) as error:
        # Jinja leaves some mistakes, such as a repeated argument, for Python's compiler to find.
        raise Fault(f"cannot be compiled: {error.args[0]}") from None
    return Program(body, {}, False, used, tuple(GLOBALS))


class _Body:
    def __init__(self, root: nodes.Template) -> None:
        self.calls = calls(root)
        self._fields = reads(root)
        metered = Metering().visit(root).set_environment(environment())
        self._template = Template.from_code(environment(), environment().compile(metered), {})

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
            yield from run.meter(self._template.root_render_func(context))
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
