"""What the plugin declares."""

import re

from wloop import hookimpl
from wloop.api import Effect, EffectContext, Provider, Reading, Refused, Role
from wloop_plugin_task.facts import TaskFacts
from wloop_plugin_task.samples import SAMPLES


class Tasks:
    def read(self, key: str) -> Reading:
        raise Refused(
            "unsupported",
            "this version of wloop cannot read tasks; "
            "intents for them load and can be checked, but do not run",
        )


def parse_key(text: str) -> str | None:
    """A task's key is its id: `t-` and 16 hex digits."""
    return text.lower() if re.fullmatch("t-[0-9a-fA-F]{16}", text) else None


def _noting(name: str, doc: str, folder: str) -> Effect:
    def apply(effect: EffectContext) -> None:
        effect.host.save_document(f"{folder}/{effect.unit}", effect.host.now().isoformat())

    return Effect(name=name, doc=doc, provider="any", on=["draft"], apply=apply)


@hookimpl
def wloop_providers() -> list[Provider]:
    task = Provider(
        id="task",
        noun="task",
        parse_key=parse_key,
        connect=lambda _: Tasks(),
        samples=SAMPLES,
        facts=TaskFacts,
    )
    return [task]


@hookimpl
def wloop_roles() -> list[Role]:
    return [Role(name="attach", doc="Ties a session of your own to a task.", provider="task")]


@hookimpl
def wloop_effects() -> list[Effect]:
    return [
        _noting("task.nudged", "Notes when a nudge was sent on the unit.", "nudged"),
        _noting("unit.closed", "Notes when a closing message was sent on the unit.", "closed"),
    ]
