"""Checks a webhook's signature, and finds the pull requests that it tells of.

Nothing else is taken from it: the sync that follows reads GitHub itself.
"""

import hmac
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs

from wloop.api import Host, Refused
from wloop_plugin_github.cache import PREFIX
from wloop_plugin_github.keys import parse_key

SECRET = "GITHUB_WEBHOOK_SECRET"


def keys_in(host: Host, headers: Mapping[str, str], body: bytes) -> list[str]:
    if not (secret := host.secret(SECRET)):
        raise Refused("no_webhooks", f"set {SECRET} to take GitHub's webhooks")
    right = f"sha256={hmac.new(os.fsencode(secret), body, 'sha256').hexdigest()}"
    offered = headers.get("x-hub-signature-256", "")
    if not hmac.compare_digest(offered.encode(errors="replace"), right.encode()):
        raise Refused("bad_signature", f"the webhook was not signed with {SECRET}")
    payload, event = _payload(body), headers.get("x-github-event", "")
    repo = str(_at(payload, "repository", "full_name")).lower()
    keys = [f"{repo}#{number}" for number in _numbers(event, payload)]
    # A status names no pull request, and nor does a check on one from a fork.
    commit = _at(payload, "sha") if event == "status" else _at(payload, event, "head_sha")
    if event in ("status", "check_run", "check_suite") and commit and not keys:
        keys = _with_head(host, repo, str(commit))
    return [key for key in dict.fromkeys(keys) if parse_key(key)]


def _payload(body: bytes) -> Any:
    try:
        text = body.decode()
        if text.startswith("payload="):
            text = parse_qs(text, max_num_fields=10).get("payload", [""])[0]
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Refused("bad_payload", "the webhook holds no JSON") from None


def _numbers(event: str, payload: Any) -> Iterator[Any]:
    if event.startswith("pull_request"):
        yield _at(payload, "pull_request", "number") or _at(payload, "number")
    elif event == "issue_comment" and _at(payload, "issue", "pull_request") is not None:
        yield _at(payload, "issue", "number")
    elif event in ("check_run", "check_suite"):
        pulls = _at(payload, event, "pull_requests")
        yield from (_at(pull, "number") for pull in (pulls if isinstance(pulls, list) else ()))


def _with_head(host: Host, repo: str, commit: str) -> list[str]:
    """The pull requests whose checks were last read at this commit."""
    return [
        name.removeprefix(PREFIX)
        for name, kept in host.documents(f"{PREFIX}{repo}#").items()
        if isinstance(kept, dict) and any(f"/commits/{commit}/" in path for path in kept)
    ]


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
