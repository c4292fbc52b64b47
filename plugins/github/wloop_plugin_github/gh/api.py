"""`gh api`, for reads of the code and the discussion of one repository."""

import argparse
import json
import re
from typing import Any
from urllib.parse import unquote, urlencode

import httpx

from wloop.api import Refused
from wloop_plugin_github.client import Client
from wloop_plugin_github.keys import Key

# Not hooks, keys, secrets, variables or alerts, which the person's token may be able to read.
READABLE = re.compile(
    r"(pulls|issues|commits|compare|contents|git|readme|branches|tags|releases|labels|milestones"
    r"|languages|statuses|check-runs|check-suites|actions/(runs|jobs|workflows))(/.*)?|"
)
MEDIA = re.compile(r"accept: *(application/[\w.+-]+)", re.ASCII | re.IGNORECASE)


def read(client: Client, key: Key, options: argparse.Namespace) -> str:
    # As in the real gh, fields make a POST unless the method is named.
    if (options.method or ("POST" if options.field else "GET")) != "GET":
        raise Refused(
            "gh_write",
            "gh: a turn cannot write or use GraphQL; use the draft_propose tool",
        )
    path = _path(key, options.target, options.field)
    if options.paginate:
        pages = [_parsed(page) for page in client.responses(path, moved=False)]
        lists = all(isinstance(page, list) for page in pages)
        return json.dumps([item for page in pages for item in page] if lists else pages, indent=1)
    accept = [found[1] for header in options.header if (found := MEDIA.fullmatch(header))]
    # A redirect can lead to another repository, such as that of a transferred issue.
    response = client.read(path, accept=(accept or ["application/vnd.github+json"])[0], moved=False)
    parsed = _parsed(response)
    return parsed if isinstance(parsed, str) else json.dumps(parsed, indent=1)


def _path(key: Key, endpoint: str, fields: list[str]) -> str:
    endpoint = endpoint.replace("{owner}", key.owner).replace("{repo}", key.name)
    path, _, query = endpoint.removeprefix("/").partition("?")
    segments = unquote(path).removesuffix("/").split("/")
    rest = "/".join(segments[3:])
    ours = [segment.lower() for segment in segments[:3]] == ["repos", key.owner, key.name]
    # "owner:branch" in a comparison names a fork.
    plain = not re.search(r"[\\%#;]|\A(?:compare/.*:)", rest) and endpoint.isprintable()
    if not (ours and plain and READABLE.fullmatch(rest)) or {"", ".", ".."} & set(segments):
        raise Refused(
            "gh_scope",
            f"gh: this turn can read only the code and discussion under repos/{key.repo}/",
        )
    query = "&".join(
        filter(None, [query, urlencode([field.partition("=")[::2] for field in fields])])
    )
    return f"/{path.removesuffix('/')}?{query}".removesuffix("?")


def _parsed(response: httpx.Response) -> Any:
    if not response.headers.get("content-type", "").partition(";")[0].endswith("json"):
        return response.text
    return response.json(object_hook=_without_credentials)


def _without_credentials(item: dict[str, Any]) -> dict[str, Any]:
    # A private repository comes with a token for cloning it, and a file with one for fetching it.
    return {
        key: value for key, value in item.items() if key not in ("temp_clone_token", "download_url")
    }
