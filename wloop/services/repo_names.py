"""The `owner/name` of a repository that a person names, found without the network."""

import re
from pathlib import Path

from wloop.api import Refused
from wloop.workspaces.git import git

_NAME = r"(\w[\w.-]*)/([\w.-]+?)(?:\.git)?"
_PLAIN = re.compile(rf"{_NAME}(?:#\d+)?")
_ADDRESS = re.compile(rf"(?:[a-z+]+://[^/]+/|[^/@]+@[^/:]+:){_NAME}(?:[/?#].*)?")


def repo_name(text: str) -> str:
    if text and Path(text, ".git").exists():
        return _of_clone(Path(text).resolve())
    if found := _PLAIN.fullmatch(text) or _ADDRESS.fullmatch(text):
        return f"{found[1]}/{found[2]}"
    raise Refused("bad_repo", f"{text[:200]!r} is not OWNER/NAME, a URL or a git repository")


def _of_clone(path: Path) -> str:
    origin = git(path, "config", "--default=", "--get", "remote.origin.url").strip()
    found = _ADDRESS.fullmatch(origin)
    return f"{found[1]}/{found[2]}" if found else f"local/{path.name}"
