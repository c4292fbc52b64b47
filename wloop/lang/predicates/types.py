"""The types of facts and expressions."""

from dataclasses import dataclass

from wloop.api.facts import Kind


@dataclass(frozen=True)
class FactType:
    """What a fact holds. A list holds strings; `values` are those of an enumerated string."""

    kind: Kind
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Type:
    name: str
    item: "Type | None" = None

    def __str__(self) -> str:
        return self.name if self.item in (None, NOTHING) else f"list of {self.item}s"


BOOL = Type("bool")
INT = Type("int")
STRING = Type("string")
DURATION = Type("duration")
TIMESTAMP = Type("timestamp")
SCALARS = (BOOL, INT, STRING, DURATION, TIMESTAMP)

# The item of `[]`. No value has this type, so it is safe wherever another is wanted.
NOTHING = Type("nothing")


def list_of(item: Type) -> Type:
    return Type("list", item)


def type_of(fact: FactType) -> Type:
    return list_of(STRING) if fact.kind == "list" else Type(fact.kind)


def fits(given: Type, wanted: Type) -> bool:
    return given in (wanted, NOTHING) or (given.item == NOTHING and wanted.item is not None)


def common(one: Type, other: Type) -> Type | None:
    """The type that holds values of both, if there is one."""
    if fits(one, other):
        return other
    return one if fits(other, one) else None
