"""The filters and tests that Jinja templates have, each paying for its arguments and result."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from jinja2 import pass_context
from jinja2.filters import FILTERS
from jinja2.runtime import Context
from jinja2.tests import TESTS

from wloop.lang.templates.functions import FUNCTIONS, fenced, line
from wloop.lang.templates.jinja.growth import FILTER_GROWTH
from wloop.lang.templates.jinja.hooks import defined
from wloop.lang.templates.limits import fits
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.signatures import apply
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import own_text

# These are for HTML, differ from run to run, or go around our look-up of fields.
_LEFT_OUT = {"attr", "pprint", "random", "striptags", "urlize", "xmlattr"}
_STANDARD = {name: each for name, each in FILTERS.items() if name not in _LEFT_OUT}
_SHALLOW = {"count", "d", "default", "first", "last", "length", "defined", "undefined", "none"}
# These go through a string one character at a time, as they would through a list.
_ITERATING = {
    *("batch", "groupby", "join", "list", "map", "max", "min", "reject", "rejectattr"),
    *("select", "selectattr", "slice", "sort", "unique", "wordwrap"),
}
_ANY_KIND: Mapping[str, Callable[..., object]] = {"fence": fenced, "line": line}
EVERYWHERE = {*_STANDARD, *_ANY_KIND}


def call_function(name: str, /, *arguments: object) -> object:
    run = CURRENT.get()
    function = _ANY_KIND.get(name) or run.functions.get(name)
    if not function:
        raise Fault(f"unknown function {name} in this kind of template")
    return apply(name, function, [defined(argument) for argument in arguments])


def filters() -> dict[str, Callable[..., Any]]:
    ours = {name: partial(call_function, name) for kind in FUNCTIONS.values() for name in kind}
    return _all_metered({**ours, **_STANDARD, "title": _title}, FILTER_GROWTH)


def tests() -> dict[str, Callable[..., Any]]:
    # Like `odd` and `even`, it applies `%`, which would format a string without a bound.
    numeric = {name: partial(_of_number, name) for name in ("divisibleby", "odd", "even")}
    return _all_metered({**TESTS, **numeric}, {})


def _of_number(name: str, value: object, *arguments: object) -> object:
    if isinstance(value, str):
        raise Fault(f"{name} takes a number")
    test: Any = TESTS[name]
    return test(value, *arguments)


def _title(text: str, limit: int | None = None) -> object:
    standard: Any = _STANDARD["title"]
    return standard(text) if limit is None else call_function("title", limit, text)


def _all_metered(
    functions: Mapping[str, Any], growth: Mapping[str, Callable[..., float]]
) -> dict[str, Callable[..., Any]]:
    return {name: _metered(name, each, growth.get(name)) for name, each in functions.items()}


def _metered(
    name: str, function: Callable[..., Any], growth: Callable[..., float] | None
) -> Callable[..., Any]:
    wants = getattr(getattr(function, "jinja_pass_arg", None), "name", None)

    @pass_context
    def metered(context: Context, value: Any, /, *args: Any, **kwargs: Any) -> Any:
        budget = CURRENT.get().budget
        budget.spend(2)
        if name not in _SHALLOW:
            budget.weigh([value, *args, *kwargs.values()])
        if name in _ITERATING and isinstance(value, str):
            budget.spend(len(value))
        if name == "string":
            value = own_text(value) or value
        if growth:
            fits(growth(value, *args, **kwargs))
        passed: dict[str, list[object]] = {
            "context": [context],
            "eval_context": [context.eval_ctx],
            "environment": [context.environment],
        }
        result = function(*passed.get(str(wants), []), value, *args, **kwargs)
        if isinstance(result, Iterator):
            result = list(result)
        # Markup escapes whatever is added to it, and these texts are not HTML.
        result = str(result) if isinstance(result, str) else result
        if name not in _SHALLOW:
            budget.weigh(result)
        return result

    return metered
