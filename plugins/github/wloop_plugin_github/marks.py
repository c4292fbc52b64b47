"""The notes that effects leave on a pull request."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import JsonValue

from wloop.api import EffectContext, Host, Reading, TurnContext


@dataclass(frozen=True, kw_only=True)
class PullReading(Reading):
    offer: dict[str, JsonValue]
    """What a round that starts from this reading covers."""


def pin(turn: TurnContext, mark: str) -> None:
    """Note what a turn was shown, since an effect may not ask GitHub and is told only the basis."""
    if isinstance(turn.reading, PullReading):
        turn.host.save_document(f"pinned/{mark}/{turn.unit.key}", turn.reading.offer)


def offer(host: Host, key: str, reading: PullReading) -> None:
    """For an intent that has the effect without the role, the newest read is the best guess."""
    if host.document(f"offered/{key}") != reading.offer:
        host.save_document(f"offered/{key}", reading.offer)


def reviewed(effect: EffectContext) -> None:
    _cover(effect, "reviewed")


def addressed(effect: EffectContext) -> None:
    _cover(effect, "addressed")


def nudged(effect: EffectContext) -> None:
    effect.host.save_document(f"nudged/{effect.unit.key}", effect.host.now().isoformat())


def covered(host: Host, key: str) -> frozenset[str]:
    """The asks that the newest round of each kind started from."""
    lists: list[Any] = [host.document(f"covered/{m}/{key}") for m in ("reviewed", "addressed")]
    return frozenset(ask for each in lists for ask in each or ())


def reviewed_head(host: Host, key: str) -> str:
    return str(host.document(f"reviewed/{key}") or "")


def addressed_until(host: Host, key: str) -> datetime | None:
    return _time(host.document(f"until/addressed/{key}"))


def nudged_at(host: Host, key: str) -> datetime | None:
    return _time(host.document(f"nudged/{key}"))


def _time(text: JsonValue) -> datetime | None:
    return datetime.fromisoformat(text) if isinstance(text, str) else None


def _cover(effect: EffectContext, mark: str) -> None:
    host, key, head = effect.host, effect.unit.key, effect.basis.split()[0]
    host.save_document(f"{mark}/{key}", head)
    pinned = f"pinned/{mark}/{key}"
    for seen in host.document(pinned), host.document(f"offered/{key}"):
        if isinstance(seen, dict) and seen["head"] == head:
            host.save_document(f"covered/{mark}/{key}", seen[mark])
            host.save_document(f"until/{mark}/{key}", seen.get("until"))
            break
    host.save_document(pinned, None)
