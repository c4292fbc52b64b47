"""Builds a payload from an agent's proposal or a person's edits, whatever its delivery."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from wloop.api import Delivery, Part, Payload, Proposal, Refused, TurnContext
from wloop.jobs.calls import call
from wloop.lang.problems import Keys, dotted
from wloop.lang.text import DECEPTIVE
from wloop.lang.validation import explain, not_one_of

Model = TypeVar("Model", bound=BaseModel)
Edits = Mapping[str, str | None]
"""New text by part name. None drops the part."""


def parse(model: type[Model], data: object) -> Model:
    """An agent's JSON as a model, or a refusal that lists everything wrong with it."""
    faults = list(_deceptive(data, []))
    try:
        parsed = model.model_validate_json(json.dumps(data))
    except ValidationError as error:
        faults.append(explain(model, error))
    if faults:
        raise Refused("invalid", "\n".join(faults))
    return _admitted(parsed)


def settle(delivery: Delivery, proposed: object, turn: TurnContext) -> Payload:
    if delivery.proposal is None:
        return parse(delivery.payload, proposed)
    proposal: Proposal = parse(delivery.proposal, proposed)

    def work() -> Payload:
        try:
            return _admitted(proposal.settle(turn))
        except ValidationError as error:
            raise Refused("invalid", explain(delivery.payload, error)) from None

    return call(f"the {delivery.name} delivery", work)


def revise(payload: Payload, edits: Edits) -> Payload:
    data = payload.model_dump(mode="json", by_alias=True)
    dropped: set[tuple[str | int, ...]] = set()
    for name, text in edits.items():
        part = part_named(payload.parts(), name)
        if text is None and part.item:
            dropped.add(tuple(part.item))
        elif text is not None and part.field:
            _holder(data, part.field)[part.field[-1]] = _checked(part, text)
        else:
            raise Refused(
                "fixed_part", f"{name} cannot be {'dropped' if text is None else 'changed'}"
            )
    # From the end, so that each removal leaves the other indexes as they were.
    for keys in sorted(dropped, reverse=True):
        del _holder(data, keys)[keys[-1]]
    try:
        return _admitted(type(payload).model_validate_json(json.dumps(data)))
    except ValidationError as error:
        raise Refused("invalid", explain(type(payload), error)) from None


def part_named(parts: Sequence[Part], name: str) -> Part:
    for part in parts:
        if part.name == name:
            return part
    raise Refused("no_part", f"part {not_one_of(name, [part.name for part in parts])}")


def _admitted(model: Model) -> Model:
    if isinstance(model, Payload):
        model.check()
    return model


def _checked(part: Part, text: str) -> str:
    if fault := next(_deceptive(text, [part.name]), None):
        raise Refused("invalid", fault)
    if not part.choices:
        return text
    for choice in part.choices:
        if choice.casefold() == "_".join(text.split()).casefold() or choice == text:
            return choice
    raise Refused("invalid", f"{part.name}: {not_one_of(text, list(part.choices))}")


def _holder(data: dict[str, Any], keys: Keys) -> Any:
    return reduce(getitem, keys[:-1], data)  # type: ignore[arg-type]


def _deceptive(value: object, keys: Keys) -> Iterator[str]:
    if isinstance(value, str) and (found := DECEPTIVE.search(value)):
        yield f"{dotted(keys)}: holds the control character U+{ord(found[0]):04X}"
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _deceptive(item, [*keys, key])
