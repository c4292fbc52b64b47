"""A payload survives the store, and its parts lead to its own fields."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import ValidationError

from wloop.api import Delivery, Part, Payload, Provider
from wloop.lang.problems import Keys, dotted
from wloop.services.conformance.findings import Fault, Untried


def check_payloads(provider: Provider, given: Sequence[tuple[str, Payload]]) -> str:
    if not (provider.deliveries or given):
        raise Untried("it has no deliveries", "")
    deliveries = {it.name: it for it in provider.deliveries}
    payloads = [*given, *((it.name, p) for it in provider.deliveries for p in _of_a_text(it))]
    if not payloads:
        raise Untried("there is no payload to try", "give Provider.double, with payloads")
    for name, payload in payloads:
        if name not in deliveries or type(payload) is not deliveries[name].payload:
            raise Fault(
                f"no delivery {name} takes a {type(payload).__name__}",
                "pair each of Double.payloads with its delivery's name",
            )
        _check(name, payload)
    return f"each part leads to its field ({', '.join(dict(payloads))})"


def _of_a_text(delivery: Delivery) -> list[Payload]:
    if not delivery.text_field:
        return []
    fields = {it.alias or name: it for name, it in delivery.payload.model_fields.items()}
    needed = {name for name, it in fields.items() if it.is_required()}
    if delivery.text_field not in fields or needed - {delivery.text_field}:
        raise Fault(
            f"{delivery.name}: the text_field {delivery.text_field} alone makes no payload",
            "name a field of the payload, and give every other a default",
        )
    # Its validators may want a text of some form.
    with suppress(ValidationError):
        return [delivery.payload.model_validate({delivery.text_field: "A sample."})]
    return []


def _check(name: str, payload: Payload) -> None:
    data = payload.model_dump(mode="json", by_alias=True)
    stored = None
    with suppress(ValidationError):
        stored = type(payload).model_validate_json(json.dumps(data))
    if stored != payload:
        raise Fault(
            f"{name}: the payload does not come back the same from its JSON",
            "drafts are stored as JSON, so let validators take their own output unchanged",
        )
    parts = payload.parts()
    if not parts:
        raise Fault(f"{name}: it has no parts", "show in parts() all that a person approves")
    if len({part.name for part in parts}) < len(parts):
        raise Fault(f"{name}: two parts have one name", "give each part a name of its own")
    for part in parts:
        _check_part(name, part, data)


def _check_part(name: str, part: Part, data: object) -> None:
    if part.field and (found := _at(data, part.field)) != part.text:
        holds = "does not exist" if found is None else "holds another text"
        raise Fault(
            f"{name}: the part {part.name} points at {dotted(part.field)}, which {holds}",
            'make Part.field the list of keys that lead to its text, such as ["body"]',
        )
    if part.item and not (isinstance(part.item[-1], int) and _at(data, part.item) is not None):
        raise Fault(
            f"{name}: the part {part.name} drops {dotted(part.item)}, which is no item of a list",
            'make Part.item the keys that lead to one, such as ["findings", 0]',
        )


def _at(data: Any, keys: Keys) -> object:
    try:
        return reduce(getitem, keys, data)
    except (LookupError, TypeError):
        return None
