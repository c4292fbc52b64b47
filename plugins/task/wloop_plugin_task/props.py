"""A task's properties, which are stored as text."""

from collections.abc import Mapping
from datetime import datetime

from wloop.api import Refused
from wloop_plugin_task.dates import local, parse_when
from wloop_plugin_task.facts import Props
from wloop_plugin_task.words import MOST_NAME, checked_line

NAMES = tuple(Props.model_fields)


def checked(name: str, value: str, now: datetime) -> str:
    """The value as it is stored. An empty one unsets the property."""
    if name not in NAMES:
        raise Refused("bad_prop", f"{name[:80]!r} is no property; use one of {', '.join(NAMES)}")
    value = checked_line(value, f"the value of {name}", MOST_NAME)
    return parse_when(value, now).isoformat() if value and name == "due" else value


def as_facts(props: Mapping[str, str]) -> Props:
    return Props.model_validate({name: props[name] for name in NAMES if name in props})


def told(props: Mapping[str, str], name: str) -> str:
    value = props.get(name, "")
    shown = local(datetime.fromisoformat(value)) if value and name == "due" else value
    return f"{name}: {shown or 'unset'}"
