"""Checks that a release gate reads a field which can say "ship"."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from decimal import Decimal

from pydantic import JsonValue, ValidationError

from wloop.lang.problems import KeyFault
from wloop.lang.suggest import did_you_mean
from wloop.profile.workflows.manifest import ReleaseGateTable
from wloop.profile.workflows.work import FieldTable


def printed(value: str | bool | float) -> str:
    """As JavaScript's `String` gives it, which is how the protocol compares values."""
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).lower()
    number = Decimal(repr(float(Decimal(value)) or 0.0)).normalize()
    return format(number, "f" if -7 < number.adjusted() < 21 else "e")


def gate_faults(
    gate: ReleaseGateTable, steps: Mapping[str, Mapping[str, JsonValue]]
) -> Iterator[KeyFault]:
    """`steps` are as they were written, so that one with another mistake is checked too."""
    if not gate.passes:
        yield ["pass"], f"is empty, so nothing that the step {gate.step[:80]} says could pass"
    if gate.step not in steps:
        yield ["step"], f"there is no step {gate.step[:80]}{did_you_mean(gate.step, steps)}"
        return
    output = steps[gate.step].get("output")
    if not isinstance(output, dict):
        yield (
            ["step"],
            f"the step {gate.step} declares no fields in its `output` for a gate to read",
        )
    elif gate.field not in output:
        hint = did_you_mean(gate.field, output)
        yield ["field"], f"the step {gate.step} declares no field {gate.field[:80]}{hint}"
    else:
        with suppress(ValidationError):
            yield from _field_faults(gate, FieldTable.model_validate(output[gate.field]))


def _field_faults(gate: ReleaseGateTable, field: FieldTable) -> Iterator[KeyFault]:
    it = f"the field {gate.field} of the step {gate.step}"
    if not field.required:
        yield ["field"], f"{it} is optional, and a gate needs one that is required"
    if field.type == "string[]":
        yield ["field"], f"{it} is a list, and a gate reads one value"
        return
    known = [printed(each) for each in field.values]
    known = known or (["true", "false"] if field.type == "boolean" else [])
    for index, value in enumerate(map(printed, gate.passes)):
        if known and value not in known:
            yield ["pass", index], f'{it} is never "{value[:80]}", only {" or ".join(known)}'
        elif field.type == "number" and not _is_number(value):
            yield ["pass", index], f'{it} is a number, so it is never "{value[:80]}"'


def _is_number(text: str) -> bool:
    try:
        return Decimal(float(text)).is_finite() and printed(float(text)) == text
    except ValueError:
        return False
