"""Numbers the calls for each kind of round, so that a workflow can tell a new one from the last.

The asks themselves would not do: when one of two is withdrawn, the other would look new, and a
round that the person dismissed would come back.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from wloop.api import Host

MAX_PAST = 100


def advance(host: Host, key: str, head: str, calls: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Each kind's number, which grows if one of these asks has not been seen before."""
    stored: Any = host.document(f"serials/{key}") or {"head": head, "kinds": {}}
    kinds: dict[str, Any] = {}
    for kind, asks in calls.items():
        serial, seen = stored["kinds"].get(kind, (0, []))
        # A head that is pushed again after another calls for its rounds again.
        seen = [ask for ask in seen if stored["head"] == head or stored["head"] not in ask]
        if not set(asks) <= set(seen):
            serial, seen = serial + 1, [*[a for a in seen if a not in asks][-MAX_PAST:], *asks]
        if serial:
            kinds[kind] = [serial, seen]
    updated: Any = {"head": head, "kinds": kinds}
    if kinds and updated != stored:
        host.save_document(f"serials/{key}", updated)
    return {kind: serial for kind, (serial, _) in kinds.items()}
