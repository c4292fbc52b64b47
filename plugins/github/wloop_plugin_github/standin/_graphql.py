"""Review threads over GraphQL, the only API that says whether one is resolved."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from ._anchors import at_head
from ._pull_shapes import inline_page
from ._shapes import stamp
from ._state import Comment, PullRecord, Thread, User, World
from ._wire import Json, Refusal, Reply, Request, json_reply

if TYPE_CHECKING:
    from graphql import DocumentNode, GraphQLError, GraphQLSchema

T = TypeVar("T")

SDL = """
type Query {
  repository(owner: String!, name: String!): Repository
  node(id: ID!): Node
}
type Mutation { resolveReviewThread(input: ResolveReviewThreadInput!): ResolveReviewThreadPayload }
input ResolveReviewThreadInput { threadId: ID!, clientMutationId: String }
type ResolveReviewThreadPayload { thread: PullRequestReviewThread, clientMutationId: String }
scalar BigInt
scalar DateTime
scalar URI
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
  resolvedBy: User
  viewerCanResolve: Boolean!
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
type PullRequestReviewComment {
  author: Actor
  body: String!
  databaseId: Int
  fullDatabaseId: BigInt
  createdAt: DateTime!
  url: URI!
}
"""


class _Problem(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def is_mutation(body: Any) -> bool:
    from graphql import OperationDefinitionNode, OperationType

    query = body.get("query") if isinstance(body, dict) else None
    if not isinstance(query, str):
        return False
    document, _ = _checked(query)
    if document is None:
        return re.search(r"\bmutation\b", query) is not None
    definitions = document.definitions
    operations = (d.operation for d in definitions if isinstance(d, OperationDefinitionNode))
    return OperationType.MUTATION in operations


def serve_graphql(world: World, request: Request, viewer: User | None) -> Reply:
    from graphql import execute_sync

    if viewer is None:
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    body = request.body if isinstance(request.body, dict) else {}
    query, variables = body.get("query"), body.get("variables") or {}
    if not isinstance(query, str) or not isinstance(variables, dict):
        message = "The query must be a string, and its variables an object."
        return json_reply({"errors": [{"message": message}]})
    document, errors = _checked(query)
    if document is None or errors:
        return json_reply({"errors": [error.formatted for error in errors]})
    result = execute_sync(
        _schema(),
        document,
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


@lru_cache(maxsize=64)
def _checked(query: str) -> "tuple[DocumentNode | None, list[GraphQLError]]":
    """A client sends the same few queries, and to check one takes longer than to answer it."""
    from graphql import GraphQLError, parse, validate

    try:
        document = parse(query)
    except GraphQLError as error:
        return None, [error]
    return document, validate(_schema(), document)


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
            threads = _connection(self._threads(pull), lambda t: _thread(self._world, pull, t))
            return {"reviewThreads": threads}

        return {"pullRequest": pull_request}

    def node(self, _info: object, id: str) -> Json:
        return _thread(self._world, *self._find(id))

    def resolveReviewThread(self, _info: object, input: Json) -> Json:  # noqa: N802
        pull, thread = self._find(input["threadId"])
        thread.resolved_by = thread.resolved_by or self._viewer
        return {**input, "thread": _thread(self._world, pull, thread)}

    def _find(self, id: str) -> tuple[PullRecord, Thread]:
        for repo in self._world.repos.values():
            for pull in repo.pulls.values():
                for thread in self._threads(pull):
                    if id == thread.node_id:
                        return pull, thread
        raise _not_found(f"a node with the global id of '{id}'")

    def _threads(self, pull: PullRecord) -> list[Thread]:
        return [thread for thread in pull.threads if thread.review.is_visible_to(self._viewer)]


def _not_found(what: str) -> _Problem:
    return _Problem("NOT_FOUND", f"Could not resolve to {what}.")


def _thread(world: World, pull: PullRecord, thread: Thread) -> Json:
    now = at_head(pull, thread)
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread.node_id,
        "isResolved": thread.resolved_by is not None,
        "resolvedBy": thread.resolved_by and {"login": thread.resolved_by.login},
        "viewerCanResolve": thread.resolved_by is None,
        "isOutdated": now is None,
        "path": thread.anchor.path,
        "diffSide": thread.anchor.side,
        "line": now and now.line,
        "originalLine": thread.anchor.line,
        "comments": _connection(thread.comments, lambda each: _comment(world, pull, each)),
    }


def _comment(world: World, pull: PullRecord, comment: Comment) -> Json:
    # Unlike REST, GraphQL leaves "[bot]" off an app's login.
    login = comment.user.login.removesuffix("[bot]")
    author = {"__typename": "Bot" if comment.user.is_app else "User", "login": login}
    return {
        "author": author,
        "body": comment.body,
        "databaseId": comment.id,
        "fullDatabaseId": str(comment.id),
        "createdAt": stamp(comment.created),
        "url": inline_page(world, pull, comment),
    }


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
