"""Review threads over GraphQL, the only API that says whether one is resolved."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from ._anchors import at_head
from ._state import Comment, PullRecord, Thread, User, World
from ._wire import Json, Refusal, Reply, Request, json_reply

if TYPE_CHECKING:
    from graphql import GraphQLSchema

T = TypeVar("T")

SDL = """
type Query {
  repository(owner: String!, name: String!): Repository
  node(id: ID!): Node
}
interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
enum DiffSide { LEFT, RIGHT }
type Repository { pullRequest(number: Int!): PullRequest }
type PullRequest { reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection! }
type PullRequestReviewThreadConnection {
  totalCount: Int!
  pageInfo: PageInfo!
  nodes: [PullRequestReviewThread]
}
type PullRequestReviewThread implements Node {
  id: ID!
  isResolved: Boolean!
  isOutdated: Boolean!
  path: String!
  diffSide: DiffSide!
  line: Int
  originalLine: Int
  comments(first: Int, after: String): PullRequestReviewCommentConnection!
}
type PullRequestReviewCommentConnection {
  totalCount: Int!
  pageInfo: PageInfo!
  nodes: [PullRequestReviewComment]
}
type PullRequestReviewComment { author: Actor, body: String! }
"""


class _Problem(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def is_mutation(body: Any) -> bool:
    from graphql import GraphQLError, OperationDefinitionNode, OperationType, parse

    query = body.get("query") if isinstance(body, dict) else None
    if not isinstance(query, str):
        return False
    try:
        definitions = parse(query).definitions
    except GraphQLError:
        return re.search(r"\bmutation\b", query) is not None
    operations = (d.operation for d in definitions if isinstance(d, OperationDefinitionNode))
    return OperationType.MUTATION in operations


def serve_graphql(world: World, request: Request, viewer: User | None) -> Reply:
    from graphql import graphql_sync

    if viewer is None:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    body = request.body if isinstance(request.body, dict) else {}
    query, variables = body.get("query"), body.get("variables") or {}
    if not isinstance(query, str) or not isinstance(variables, dict):
        message = "The query must be a string, and its variables an object."
        return json_reply({"errors": [{"message": message}]})
    result = graphql_sync(
        _schema(),
        query,
        _Root(world, viewer),
        variable_values=variables,
        operation_name=body.get("operationName"),
    )
    answer: Json = {} if result.data is None else {"data": result.data}
    for error in result.errors or []:
        cause = error.original_error
        kind = {"type": cause.kind} if isinstance(cause, _Problem) else {}
        answer.setdefault("errors", []).append({**kind, **error.formatted})
    return json_reply(answer)


@cache
def _schema() -> "GraphQLSchema":
    from graphql import build_schema

    return build_schema(SDL)


class _Root:
    def __init__(self, world: World, viewer: User) -> None:
        self._world = world
        self._viewer = viewer

    def repository(self, _info: object, owner: str, name: str) -> Json:
        repo = self._world.repos.get(f"{owner}/{name}".lower())
        if repo is None:
            raise _not_found(f"a Repository with the name '{owner}/{name}'")

        def pull_request(_info: object, number: int) -> Json:
            if number not in repo.pulls:
                raise _not_found(f"a PullRequest with the number of {number}")
            pull = repo.pulls[number]
            return {"reviewThreads": _connection(self._threads(pull), lambda t: _thread(pull, t))}

        return {"pullRequest": pull_request}

    def node(self, _info: object, id: str) -> Json:
        for repo in self._world.repos.values():
            for pull in repo.pulls.values():
                for thread in self._threads(pull):
                    if id == f"PRRT_{thread.id}":
                        return _thread(pull, thread)
        raise _not_found(f"a node with the global id of '{id}'")

    def _threads(self, pull: PullRecord) -> list[Thread]:
        return [thread for thread in pull.threads if thread.review.is_visible_to(self._viewer)]


def _not_found(what: str) -> _Problem:
    return _Problem("NOT_FOUND", f"Could not resolve to {what}.")


def _thread(pull: PullRecord, thread: Thread) -> Json:
    now = at_head(pull, thread)
    return {
        "__typename": "PullRequestReviewThread",
        "id": f"PRRT_{thread.id}",
        "isResolved": thread.resolved,
        "isOutdated": now is None,
        "path": thread.anchor.path,
        "diffSide": thread.anchor.side,
        "line": now and now.line,
        "originalLine": thread.anchor.line,
        "comments": _connection(thread.comments, _comment),
    }


def _comment(comment: Comment) -> Json:
    # Unlike REST, GraphQL leaves "[bot]" off an app's login.
    login = comment.user.login.removesuffix("[bot]")
    author = {"__typename": "Bot" if comment.user.is_app else "User", "login": login}
    return {"author": author, "body": comment.body}


def _connection(items: Sequence[T], shape: Callable[[T], Json]) -> Callable[..., Json]:
    def resolve(_info: object, first: int | None = None, after: str | None = None) -> Json:
        if first is None:
            raise _Problem("MISSING_PAGINATION_BOUNDARIES", "A connection needs a `first` value.")
        if not 1 <= first <= 100:
            raise _Problem("EXCESSIVE_PAGINATION", f"`first` must be from 1 to 100, not {first}.")
        cursors = [base64.b64encode(b"cursor:%d" % n).decode() for n in range(len(items))]
        if after is not None and after not in cursors:
            raise _Problem("INVALID_CURSOR_ARGUMENTS", f"`{after}` is not a valid cursor.")
        start = 0 if after is None else cursors.index(after) + 1
        end = min(start + first, len(items))
        return {
            "totalCount": len(items),
            "nodes": [shape(item) for item in items[start:end]],
            "pageInfo": {
                "hasNextPage": end < len(items),
                "endCursor": cursors[end - 1] if end > start else None,
            },
        }

    return resolve
