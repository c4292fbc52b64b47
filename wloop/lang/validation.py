"""Words pydantic's errors for the person or the agent who has to fix them."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from wloop.lang.problems import KeyFault, Keys, dotted
from wloop.lang.suggest import did_you_mean

TABLE = "must be a table of keys and values"
# What pydantic adds to a path for a mapping's key, and what our unions add for their branches.
MARKERS = ("[key]", "[text]", "[other]", "[bound]", "[code]")
WORDING = {
    "missing": "is required",
    "dict_type": TABLE,
    "model_type": TABLE,
    "list_type": "must be a list",
    "string_type": "must be a string",
    "bool_type": "must be true or false",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "string_pattern_mismatch": "must match {pattern}",
}


def faults(model: type[BaseModel], error: ValidationError) -> Iterator[KeyFault]:
    """Where each fault is, and what is wrong there."""
    for fault in error.errors():
        yield [key for key in fault["loc"] if key not in MARKERS], _word(model, fault)


def explain(model: type[BaseModel], error: ValidationError) -> str:
    """Every fault as `field: message`, one on each line."""
    return "\n".join(
        f"{dotted(keys)}: {message}" if keys else message for keys, message in faults(model, error)
    )


def not_one_of(value: object, known: list[str]) -> str:
    *most, last = [f'"{name}"' for name in known] or ["the known values, of which there are none"]
    choices = f"{', '.join(most)} or {last}" if most else last
    hint = did_you_mean(str(value), known, quoted=True)
    return f'"{str(value)[:80]}" is not one of {choices}{hint}'


def _word(model: type[BaseModel], fault: ErrorDetails) -> str:
    kind, keys, context = fault["type"], fault["loc"], fault.get("ctx", {})
    if kind == "extra_forbidden":
        return "unknown key" + did_you_mean(str(keys[-1]), _keys_at(model, keys[:-1]))
    if kind == "literal_error" and (texts := str(context["expected"]).split("'")[1::2]):
        return not_one_of(fault["input"], texts)
    if kind == "value_error":
        return str(context["error"])
    if kind in WORDING:
        return WORDING[kind].format(**context)
    return fault["msg"][0].lower() + fault["msg"][1:]


def _keys_at(model: type[BaseModel], keys: Keys) -> list[str]:
    for key in keys:
        # List indexes and the names in a table of tables are no fields, and are passed over.
        if info := model.model_fields.get(str(key)):
            model = next(_models_in(info.annotation), model)
    return [info.alias or name for name, info in model.model_fields.items()]


def _models_in(hint: Any) -> Iterator[type[BaseModel]]:
    if isinstance(hint, type) and issubclass(hint, BaseModel):
        yield hint
    for argument in get_args(hint):
        yield from _models_in(argument)
