"""A person's corrections to the items that a model has found."""

from collections.abc import Mapping

from wloop.api import ME, Refused, Unit
from wloop.items.ops import Op
from wloop.lang.validation import not_one_of
from wloop.outbox.payloads import parse
from wloop.services.engine import Engine


def correct(
    engine: Engine, unit: Unit | None, op: str, prefix: str, actor: str, *, resolution: str, to: str
) -> Unit:
    """Resolve, reopen or assign the item whose id starts like this. Returns its unit."""
    item = engine.items.get(prefix)
    if unit not in (None, item.unit):
        raise Refused("not_found", f"the item {item.id} is in {item.unit}, not in {unit}")
    fields: dict[str, object] = {"op": op, "item": item.id}
    people: dict[str, str] = {}
    if op == "resolve":
        fields["resolution"] = resolution
    elif op == "assign" and to in (ME, "nobody"):
        fields["assignees"] = [{"key": ME}] if to == ME else []
    elif op == "assign":
        people = dict(engine.providers.read(item.unit).people)
        fields["assignees"] = [{"key": _key_of(to, people)}]
    engine.items.apply(item.unit, [parse(Op, fields)], actor, people=people)
    return item.unit


def _key_of(who: str, people: Mapping[str, str]) -> str:
    wanted = who.removeprefix("@").casefold()
    keys = [key for key, name in people.items() if wanted in (key.casefold(), name.casefold())]
    if not keys:
        raise Refused("no_person", f"--to: {not_one_of(who, list(people.values()))}")
    if len(keys) > 1:
        raise Refused("ambiguous", f"that could be {' or '.join(keys)}; say which")
    return keys[0]
