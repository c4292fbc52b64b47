"""Checks what sets a workflow off, and what tells its runs apart."""

from collections.abc import Mapping

from wloop.api import Provider
from wloop.api.providers import prefix_of
from wloop.lang.predicates import FactType
from wloop.lang.problems import KeyFault
from wloop.lang.suggest import did_you_mean
from wloop.profile.cron import cron_fault
from wloop.profile.workflows.manifest import TriggerTable, WorkflowFile
from wloop.profile.workflows.workflow import Trigger

_CORE_EVENTS = """
    turn.started turn.ended turn.answered turn.dismissed turn.replaced
    draft.proposed draft.sent draft.discarded draft.withdrawn draft.failed
    unit.tracked unit.untracked unit.muted unit.unmuted unit.adopted unit.released unit.attached
    item.created item.updated item.assigned item.resolved item.reopened
    intake.accepted intake.started intake.failed intake.canceled gate.resolved
"""
CORE_EVENTS = {
    **{kind: kind for kind in _CORE_EVENTS.split()},
    **{kind.replace(".", "_"): kind for kind in _CORE_EVENTS.split()},
    **{kind[5:]: kind for kind in _CORE_EVENTS.split() if kind.startswith("unit.")},
    "answered": "turn.answered",
}
"""The log's kinds, by each spelling that a file may use."""


def events_of(provider: Provider) -> dict[str, str]:
    """The log's kinds on its units, by each spelling that a file may use."""
    theirs = {kind: f"{provider.id}.{kind}" for kind in provider.events}
    return CORE_EVENTS | theirs | {kind: kind for kind in theirs.values()}


def trigger_of(table: TriggerTable, provider: Provider, faults: list[KeyFault]) -> Trigger:
    theirs, known = provider.events, events_of(provider)
    for name in table.on:
        if name not in known:
            hint = did_you_mean(name, known) or f"; {provider.id} has {', '.join(theirs) or 'none'}"
            faults.append((["trigger", "on"], f"unknown event {name[:80]}{hint}"))
    if table.on and table.schedule:
        faults.append((["trigger", "schedule"], "cannot go with `on`; write two workflows"))
    for name in ("actors", "depth") if not table.on else ():
        if name in table.model_fields_set:
            faults.append((["trigger", name], "goes only with `on`"))
    if table.model_fields_set & {"on", "schedule"} and not (table.on or table.schedule):
        faults.append((["trigger"], "is empty; to run at each sweep, leave it out"))
    if table.schedule and (fault := cron_fault(table.schedule)):
        faults.append((["trigger", "schedule"], fault))
    return Trigger(
        on=frozenset(known[name] for name in table.on if name in known),
        schedule=table.schedule,
        actors=frozenset(table.actors),
        depth=table.depth,
    )


def key_of(
    file: WorkflowFile, provider: Provider, types: Mapping[str, FactType], faults: list[KeyFault]
) -> tuple[str, ...]:
    fingerprint = f"{prefix_of(provider)}.fingerprint"
    if not (file.key or file.trigger.on or file.trigger.schedule):
        if fingerprint not in types:
            faults.append((["key"], f"is required, since there is no {fingerprint}"))
        return (fingerprint,)
    for name in file.key:
        if name not in types:
            faults.append((["key"], f"unknown fact {name[:80]}{did_you_mean(name, types)}"))
        elif types[name].kind == "duration" or name == "now":
            faults.append((["key"], f"{name} changes with time, so every sweep would run it again"))
        elif name == "trigger.fired_at" and not file.trigger.schedule:
            faults.append((["key"], f"{name} never changes without a schedule"))
    return tuple(file.key)
