"""A session's key is its conversation's UUID. A workspace's is its absolute path."""

import re
from pathlib import PurePosixPath


def session_key(text: str) -> str | None:
    uuid = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    return text.lower() if re.fullmatch(uuid, text.lower()) else None


def workspace_key(text: str) -> str | None:
    names = PurePosixPath(text).parts[1:]
    # Where `..` leads depends on links, and parsing a key does not look at the disk.
    if not text.startswith("/") or not text.isprintable() or not names or ".." in names:
        return None
    return "/" + "/".join(names)
