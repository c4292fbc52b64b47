"""A pull request's review threads. Only GraphQL says which are resolved."""

from collections.abc import Iterator
from typing import Any

from wloop.api import Refused
from wloop_plugin_github.client import MAX_PAGES, Client
from wloop_plugin_github.keys import Key
from wloop_plugin_github.pulls import login_in
from wloop_plugin_github.words import cut

PAGE = "pageInfo { hasNextPage endCursor }"
COMMENTS = f"{PAGE} nodes {{ fullDatabaseId author {{ login }} body }}"
MORE_COMMENTS = f"""
query($id: ID!, $after: String) {{
  node(id: $id) {{
    ... on PullRequestReviewThread {{ comments(first: 100, after: $after) {{ {COMMENTS} }} }}
  }}
}}"""


def threads(client: Client, key: Key) -> Iterator[dict[str, Any]]:
    """Every thread, with all of its comments as a list."""
    fields = f"id isResolved isOutdated path line comments(first: 20) {{ {COMMENTS} }}"
    for thread in _each(client, key, fields, per_page=50):
        yield {**thread, "comments": list(_comments(client, thread))}


def resolved(client: Client, key: Key) -> list[int]:
    """The comments that opened the threads that are resolved. REST has the rest of each."""
    fields = "isResolved comments(first: 1) { nodes { fullDatabaseId } }"
    return [
        int(first["fullDatabaseId"])
        for thread in _each(client, key, fields, per_page=100)
        if thread["isResolved"]
        for first in thread["comments"]["nodes"]
    ]


def conversation(thread: dict[str, Any], most: int) -> str:
    """Its first comment and its last few, each cut to so many characters."""
    said = [f"{login_in(it, 'author')}: {cut(it['body'], most)}" for it in thread["comments"]]
    if len(said) > 5:
        said[1:-3] = [f"[{len(said) - 4} comments are left out]"]
    return "\n\n".join(said)


def _each(client: Client, key: Key, fields: str, *, per_page: int) -> Iterator[dict[str, Any]]:
    query = f"""
    query($owner: String!, $name: String!, $number: Int!, $after: String) {{
      repository(owner: $owner, name: $name) {{
        pullRequest(number: $number) {{
          reviewThreads(first: {per_page}, after: $after) {{ {PAGE} nodes {{ {fields} }} }}
        }}
      }}
    }}"""
    after = None
    for _ in range(MAX_PAGES):
        data = client.query(query, owner=key.owner, name=key.name, number=key.number, after=after)
        page = data["repository"]["pullRequest"]["reviewThreads"]
        yield from page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]
    raise Refused("too_many", f"{key} has more than {MAX_PAGES} pages of threads")


def _comments(client: Client, thread: dict[str, Any]) -> Iterator[dict[str, Any]]:
    page = thread["comments"]
    yield from page["nodes"]
    while page["pageInfo"]["hasNextPage"]:
        after = page["pageInfo"]["endCursor"]
        page = client.query(MORE_COMMENTS, id=thread["id"], after=after)["node"]["comments"]
        yield from page["nodes"]
