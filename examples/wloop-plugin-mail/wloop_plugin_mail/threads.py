"""Messages, gathered into threads."""

from collections.abc import Mapping
from hashlib import sha256

from wloop_plugin_mail.messages import Message


def digest(*ids: str) -> str:
    # A Message-ID is whatever its sender likes, so only its hash goes into keys and logs.
    return sha256(" ".join(ids).encode()).hexdigest()[:16]


def gather(messages: Mapping[str, Message]) -> dict[str, list[Message]]:
    """Threads by key, each oldest first. A key comes from the id of the thread's first message."""
    parents = {
        # The nearest ancestor that is here, or else the root that its sender knew of.
        each.id: next((it for it in reversed(each.ancestors) if it in messages), each.ancestors[0])
        for each in messages.values()
        if each.ancestors
    }
    threads: dict[str, list[tuple[int, Message]]] = {}
    for each in messages.values():
        root, depth = _root(each.id, parents)
        threads.setdefault(f"m-{digest(root)}", []).append((depth, each))
    # Dates count in seconds, so the depth keeps a quick answer behind its question.
    return {
        key: [each for _, each in sorted(found, key=lambda it: (it[1].at, it[0], it[1].id))]
        for key, found in threads.items()
    }


def _root(message_id: str, parents: Mapping[str, str]) -> tuple[str, int]:
    depths: dict[str, int] = {}
    while message_id in parents:
        if message_id in depths:  # Messages can claim to answer each other.
            return min(list(depths)[depths[message_id] :]), len(depths)
        depths[message_id] = len(depths)
        message_id = parents[message_id]
    return message_id, len(depths)
