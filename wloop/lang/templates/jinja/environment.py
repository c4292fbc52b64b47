"""The sandbox. A template reaches only the attributes that are listed here."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Cycler, Joiner, Namespace, missing

from wloop.lang.suggest import did_you_mean
from wloop.lang.templates.fields import absent
from wloop.lang.templates.jinja.filters import call_function, filters, tests
from wloop.lang.templates.jinja.growth import METHOD_GROWTH, check_operator
from wloop.lang.templates.jinja.hooks import HOOKS, defined, printed
from wloop.lang.templates.limits import fits
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.signatures import apply
from wloop.lang.templates.times import methods
from wloop.lang.templates.values import type_name


class _Namespace(Namespace):
    def __repr__(self) -> str:
        # What it holds is assigned piece by piece, so nothing has weighed the whole.
        return "<Namespace>"


GLOBALS: Mapping[str, object] = {
    "range": range,
    "dict": dict,
    "namespace": _Namespace,
    "cycler": Cycler,
    "joiner": Joiner,
}
_ATTRIBUTES: Mapping[type, tuple[str, ...]] = {
    str: (
        *METHOD_GROWTH,
        *("capitalize", "count", "endswith", "find", "isalnum", "isalpha", "isdigit", "islower"),
        *("isspace", "isupper", "lower", "partition", "removeprefix", "removesuffix"),
        *("split", "splitlines", "startswith", "title", "upper"),
    ),
    list: ("count", "index"),
    tuple: ("count", "index", "grouper", "list"),
    datetime: ("year", "month", "day", "hour", "minute", "second", "isoformat"),
    timedelta: ("days", "seconds", "total_seconds"),
    LoopContext: (
        *("changed", "cycle", "depth", "depth0", "first", "index", "index0", "last", "length"),
        *("nextitem", "previtem", "revindex", "revindex0"),
    ),
    Cycler: ("current", "next", "reset"),
}


class _Undefined(StrictUndefined):
    """Words its message only if it is used, because finding a suggestion is slow."""

    __slots__ = ()

    @property
    def _undefined_message(self) -> str:
        owner, name = self._undefined_obj, str(self._undefined_name)
        if self._undefined_hint:
            return self._undefined_hint
        if owner is missing:
            dot = CURRENT.get().dot
            return absent(dot if isinstance(dot, Mapping) else {"dot": dot}, name)
        if isinstance(owner, Mapping):
            return absent(owner, name)
        if isinstance(self._undefined_name, int):
            return f"index out of range: {name}"
        hint = did_you_mean(name, [*_attributes(owner), *methods(owner)])
        return f"can't read field {name} of {'nil' if owner is None else type_name(owner)}{hint}"


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(ImmutableSandboxedEnvironment.default_binop_table)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(defined(obj), Mapping):
            if attribute in obj:
                return obj[attribute]
        elif isinstance(obj, Namespace) and not attribute.startswith("_"):
            return getattr(obj, attribute, self.undefined(obj=obj, name=attribute))
        elif attribute in _attributes(obj) and hasattr(obj, attribute):
            return getattr(obj, attribute)
        elif method := methods(obj).get(attribute):
            return lambda *arguments: apply(attribute, method, arguments)
        return self.undefined(obj=obj, name=attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        budget = CURRENT.get().budget
        budget.spend()
        budget.weigh(defined(argument))
        if isinstance(argument, str):
            return self.getattr(obj, argument)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return self.undefined(obj=obj, name=argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        budget = CURRENT.get().budget
        budget.weigh((left, right))
        check_operator(operator, left, right)
        budget.weigh(result := self.binop_table[operator](left, right))
        return result

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        budget = CURRENT.get().budget
        owner = None if isinstance(function, Undefined) else getattr(function, "__self__", None)
        # Jinja passes a loop's variables along under these names, and they are not arguments.
        named = [value for name, value in kwargs.items() if name != "_loop_vars"]
        budget.weigh([owner, *args, *named])
        if isinstance(owner, str) and function.__name__ in METHOD_GROWTH:
            fits(METHOD_GROWTH[function.__name__](owner, *args, *named))
        with budget.deeper():
            result = context.call(function, *args, **kwargs)
        if isinstance(result, range):
            fits((result.stop - result.start) // result.step)
        budget.weigh(result)
        return result


def _attributes(value: object) -> tuple[str, ...]:
    return next((names for kind, names in _ATTRIBUTES.items() if isinstance(value, kind)), ())


@cache
def text_function(name: str) -> Callable[..., object]:
    return partial(call_function, name)


@cache
def environment() -> _Environment:
    made = _Environment(
        undefined=_Undefined,
        finalize=printed,
        extensions=["jinja2.ext.loopcontrols"],
        optimized=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters = {**filters(), **HOOKS}
    made.tests.update(tests())
    return made
