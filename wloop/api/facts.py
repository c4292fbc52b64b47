"""Facts are declared once, as a model that gives both their types and their values."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, TypeGuard, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

Kind = Literal["bool", "int", "string", "list", "duration", "timestamp"]
KINDS: dict[object, Kind] = {
    bool: "bool",
    int: "int",
    str: "string",
    list[str]: "list",
    timedelta: "duration",
    datetime: "timestamp",
}


@dataclass(frozen=True)
class Fact:
    """Describes one field of a `Facts` model: `mine: Annotated[bool, Fact("You opened it")]`."""

    doc: str
    _: KW_ONLY
    slots: Collection[Literal["action", "turn", "name"]] = ()
    """Where it may be read, besides `why`, `refuse` and approval rules, which read every fact."""
    untrusted: bool = False
    """Its value comes from outside text or from a model, so no approval rule may read it."""
    name: str = ""
    """Its whole dotted name, if that is not the provider's prefix and the field's name."""


class Facts(BaseModel, frozen=True, extra="forbid"):
    """The facts of a provider's units.

    A field is a `bool`, `int`, `str`, `Literal` of strings, `list[str]`, `timedelta` or
    `datetime`, or another `Facts` model, whose fields get dotted names.
    """


@dataclass(frozen=True)
class Declared:
    fact: Fact
    kind: Kind
    values: tuple[str, ...] = ()


def declared_facts(model: type[Facts], prefix: str) -> dict[str, Declared]:
    """A model's facts by dotted name."""
    return dict(_declared(model, prefix))


@cache
def _declared(model: type[Facts], prefix: str) -> dict[str, Declared]:
    found: dict[str, Declared] = {}
    for key, info in model.model_fields.items():
        fact, hint = _fact(info), info.annotation
        name = fact.name or f"{prefix}.{key}"
        if hint in KINDS:
            found[name] = Declared(fact, KINDS[hint])
        elif get_origin(hint) is Literal:
            found[name] = Declared(fact, "string", get_args(hint))
        elif _is_group(hint):
            found |= declared_facts(hint, name)
        else:
            raise TypeError(f"the fact {name} cannot be a {hint}")
    return found


def fact_values(facts: Facts, prefix: str) -> dict[str, object]:
    """A unit's facts by dotted name."""
    found: dict[str, object] = {}
    for key, name, is_group in _layout(type(facts), prefix):
        if is_group:
            found |= fact_values(getattr(facts, key), name)
        else:
            found[name] = getattr(facts, key)
    return found


@cache
def _layout(model: type[Facts], prefix: str) -> list[tuple[str, str, bool]]:
    return [
        (key, _fact(info).name or f"{prefix}.{key}", _is_group(info.annotation))
        for key, info in model.model_fields.items()
    ]


def _is_group(hint: object) -> TypeGuard[type[Facts]]:
    return isinstance(hint, type) and issubclass(hint, Facts)


def _fact(info: FieldInfo) -> Fact:
    return next((each for each in info.metadata if isinstance(each, Fact)), Fact(""))
