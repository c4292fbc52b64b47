"""What metered code calls. The spaces in their names keep them out of a template's own syntax."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Undefined, pass_context
from jinja2.runtime import Context

from wloop.lang.templates.fields import Fields
from wloop.lang.templates.run import CURRENT, find
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import own_text

SPEND, WEIGH, CONCAT = "wloop spend", "wloop weigh", "wloop concat"
INCLUDE, METHOD = "wloop include", "wloop method"


def defined(value: object) -> object:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


# Asking for the context stops Jinja from running a function while it compiles.
@pass_context
def printed(_: Context, value: object) -> str:
    if isinstance(value, Undefined):
        return str(value)
    if callable(value):
        raise Fault("a function cannot be printed; call it with ()")
    CURRENT.get().budget.weigh(value)
    return own_text(value) or str(value)


@pass_context
def _spend(_: Context, steps: int) -> None:
    CURRENT.get().budget.spend(steps)


@pass_context
def _weigh(_: Context, value: object) -> object:
    for item in value if isinstance(value, list | tuple) else ():
        defined(item)
    CURRENT.get().budget.weigh(value)
    return value


@pass_context
def _concat(context: Context, *values: object) -> str:
    CURRENT.get().budget.weigh(values)
    return "".join(printed(context, value) for value in values)


@pass_context
def _method(context: Context, owner: object, name: str) -> object:
    """`m.items()` is the method, while `m.items` is only ever the field."""
    if not isinstance(owner, Mapping):
        return context.environment.getattr(owner, name)
    if name == "get":
        return lambda key, default=None: owner.get(key, default)
    return lambda: list(getattr(owner, name)())


@pass_context
def _include(_: Context, wanted: object, context: Context | None, optional: bool) -> str:
    run = CURRENT.get()
    names = [str(name) for name in (wanted if isinstance(wanted, list | tuple) else [wanted])]
    present = [name for name in names if name in run.callees]
    if optional and not present:
        return ""
    callee = find(run.callees, present[0] if present else " or ".join(names))
    if context is None:
        return run.render(callee, {}, {})
    variables = dict(context.get_all())
    dot = variables.pop("dot")
    if dot is run.dot and isinstance(dot, Mapping):
        data = {name: value for name, value in variables.items() if not callable(value)}
        dot = Fields(data, text=dot.text, missing=dot.missing) if isinstance(dot, Fields) else data
    return run.render(callee, defined(dot), variables)


HOOKS: Mapping[str, Callable[..., Any]] = {
    SPEND: _spend,
    WEIGH: _weigh,
    CONCAT: _concat,
    INCLUDE: _include,
    METHOD: _method,
}
