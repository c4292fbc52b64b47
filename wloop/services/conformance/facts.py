"""Readings hold what their provider declares."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError

from wloop.api import Facts, Provider, Reading
from wloop.api.facts import declared_facts
from wloop.api.providers import prefix_of
from wloop.lang.suggest import did_you_mean
from wloop.profile.workflows.triggering import CORE_EVENTS
from wloop.services.conformance.findings import Fault, Untried

TEXTS = ("title", "basis", "url", "contents", "ref", "short", "repo")


def check_facts(provider: Provider, readings: Mapping[str, Reading]) -> str:
    prefix, faults = prefix_of(provider), []
    for source, reading in readings.items():
        found = [
            f"Reading.{name} is {value!r:.80}, not a string"
            for name in TEXTS
            if not isinstance(value := getattr(reading, name), str)
        ]
        found += _misfits(provider.facts, reading.facts, prefix)
        faults += [f"{source}: {each}" for each in found]
    if faults:
        raise Fault(faults, "give each value the type that is declared, or change the declaration")
    count = len(declared_facts(provider.facts, prefix))
    return f"each value is as declared (facts: {count}, readings: {len(readings)})"


def check_events(provider: Provider, readings: Mapping[str, Reading]) -> str:
    known = [*declared_facts(provider.facts, prefix_of(provider)), *provider.events, *CORE_EVENTS]
    if unknown := [name for name in provider.endings if name not in known]:
        raise Fault(
            [f"the ending {it} is no fact or event{did_you_mean(it, known)}" for it in unknown],
            "in Provider.endings, name a fact by its dotted name, or one of Provider.events",
        )
    told = {event.kind: source for source, it in readings.items() for event in it.events}
    if unknown := [kind for kind in told if kind not in provider.events]:
        raise Fault(
            [f"{told[kind]} tells of the event {kind}, which is not declared" for kind in unknown],
            "add it to Provider.events, or no workflow can wait for it",
        )
    if not (told or provider.endings):
        raise Untried("it has no endings, and no reading tells of an event", "")
    return f"all are declared (endings: {len(provider.endings)}, kinds of event: {len(told)})"


def _misfits(model: type[Facts], facts: object, prefix: str) -> Iterator[str]:
    """Field by field, since pydantic trusts an instance that `model_construct` made."""
    if type(facts) is not model:
        yield f"the facts {prefix}.* are a {type(facts).__name__}, not a {model.__name__}"
        return
    for key, info in model.model_fields.items():
        name, hint = f"{prefix}.{key}", info.annotation
        if not hasattr(facts, key):
            yield f"{name} has no value"
            continue
        value = getattr(facts, key)
        if isinstance(hint, type) and issubclass(hint, Facts):
            yield from _misfits(hint, value, name)
            continue
        if isinstance(value, datetime) and value.tzinfo is None:
            yield f"{name} is a time without a zone"
        declared: Any = Annotated[hint, None, *info.metadata]
        try:
            TypeAdapter(declared).validate_python(value, strict=True)
        except ValidationError as error:
            yield f"{name} is {value!r:.80}: {error.errors()[0]['msg']}"
