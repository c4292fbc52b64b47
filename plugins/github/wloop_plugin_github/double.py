"""The stand-in, as `wloop plugin check` needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from wloop.api import Double
from wloop_plugin_github.comment import Comment
from wloop_plugin_github.reply import Reply, Resolve, Thread
from wloop_plugin_github.review import Finding, Review
from wloop_plugin_github.standin import StandIn


@contextmanager
def double(directory: Path) -> Iterator[Double]:
    """It has no payload for `push`, whose commit only a turn's workspace can make."""
    with StandIn(directory) as github:
        token = github.add_user("reviewer")
        repo = github.add_repo("acme/api", {"a.py": "old\n"}, private=False)
        pull = repo.open_pull({"a.py": "new\n"}, number=7)
        pull.add_review(
            "dana", "One thing.", comments=[{"path": "a.py", "line": 1, "body": "Why?"}]
        )
        pull.request_review("reviewer")
        (first,) = httpx.get(f"{github.api_url}/repos/acme/api/pulls/7/comments").json()
        thread = Thread(
            id=pull.threads[0].id, first_comment=first["id"], path="a.py", line=1, said="Why?"
        )
        armed: list[bool] = []

        def drop_if_armed() -> None:
            # GraphQL's reads are POSTs too.
            if armed and github.writes and github.writes[-1] is github.requests[-1]:
                armed.clear()
                github.fail("POST", "", None, stored=True)

        github.on("POST", "", drop_if_armed, times=None)
        yield Double(
            key="acme/api#7",
            settings={"api_url": github.api_url, "git_url": github.git_url},
            secrets={"GH_TOKEN": token},
            payloads=[
                ("review", _review(pull.head)),
                ("comment", Comment(body="Thanks.")),
                ("reply", Reply(thread=thread, body="It was wrong.")),
                ("resolve", Resolve(thread=thread)),
            ],
            # A reply comes in a review of its own.
            writes=lambda: len(pull.reviews) + len(pull.comments) + pull.threads[0].resolved,
            lose_answer=lambda: armed.append(True),
        )


def _review(commit: str) -> Review:
    finding = Finding(
        number=1, path="a.py", start_line=1, line=1, side="RIGHT", body="Here.", code="", outside=""
    )
    return Review(
        commit=commit, verdict="COMMENT", body="One.", findings=[finding], own=False, omitted=[]
    )
