"""A stand-in for a provider's service, with which `wloop plugin check` tries its connection."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from wloop.api.deliveries import Payload


@dataclass(frozen=True, kw_only=True)
class Double:
    key: str
    """A unit that exists on it."""
    settings: Mapping[str, JsonValue] = field(default_factory=dict)
    """The plugin's table of config.toml, which points the connection at it."""
    secrets: Mapping[str, str] = field(default_factory=dict)
    """Environment variables."""
    payloads: Sequence[tuple[str, Payload]] = ()
    """Deliveries that can be sent on that unit, each with a payload."""
    writes: Callable[[], int] = lambda: 0
    """How many writes have taken effect on it."""
    lose_answer: Callable[[], object] | None = None
    """Makes the next write take effect, and its answer never arrive."""
