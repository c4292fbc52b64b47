"""Posts what is approved, and finds it again by its receipt."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from wloop.api import Checkout, Post, Posted, Refused, Rejected
from wloop_plugin_github.comment import Comment
from wloop_plugin_github.keys import Key
from wloop_plugin_github.push import Push
from wloop_plugin_github.reply import Reply, Resolve
from wloop_plugin_github.review import Review, marker
from wloop_plugin_github.threads import threads

if TYPE_CHECKING:
    from wloop_plugin_github.connection import GitHub

RESOLVE = """
mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"""


class Publishing:
    def __init__(self, github: "GitHub") -> None:
        self._github = github
        self._client = github.client

    def publish(self, post: Post) -> Posted:
        payload, path = post.payload, _collection(post)
        if isinstance(payload, Push):
            source, target = self._ends(post, payload)
            self._github.host.push(source, payload.commit, target)
            return self._pushed(post, payload)
        if isinstance(payload, Resolve):
            return self._resolve(payload)
        assert isinstance(payload, Review | Comment)
        if isinstance(payload, Reply):
            path += f"/{payload.thread.first_comment}/replies"
        made = self._write(path, payload.request(post.receipt))
        return Posted(id=str(made["id"]), url=made.get("html_url", ""))

    def _write(self, path: str, body: object) -> Any:
        try:
            return self._client.post(path, body)
        except Rejected as error:
            if error.code in ("forbidden", "not_found"):
                raise Rejected(
                    error.code, f"{error}; the token needs write access to pull requests"
                ) from None
            raise

    def _resolve(self, resolve: Resolve) -> Posted:
        body = {"query": RESOLVE, "variables": {"id": resolve.thread.id}}
        # Not `Client.query`, which tries again.
        answer = self._write(self._github.settings.graphql, body)
        if errors := answer.get("errors"):
            raise Rejected("github", f"GitHub did not resolve it: {errors[0].get('message')}")
        return Posted(id=resolve.thread.id)

    def _ends(self, post: Post, push: Push) -> tuple[Checkout, Checkout]:
        """The repository whose workspace made the commit, and the one that has the branch."""
        source, target = (
            Checkout(
                repo=repo,
                url=f"{self._github.settings.git}/{repo}.git",
                ref=f"refs/heads/{push.branch}",
                head=push.expected,
                authorization=self._github.authorization,
            )
            for repo in (Key.of(post.key).repo, push.repo)
        )
        return source, target

    def _pushed(self, post: Post, push: Push) -> Posted:
        key = Key.of(post.key)
        url = f"{self._github.settings.web}/{key.repo}/pull/{key.number}/commits/{push.commit}"
        return Posted(id=push.commit, url=url)

    def verify(self, post: Post) -> Posted | None:
        """A push and a resolving carry no receipt, and are known by their effect."""
        payload = post.payload
        if isinstance(payload, Push):
            source, target = self._ends(post, payload)
            there = self._github.host.pushed(source, payload.commit, target)
            return self._pushed(post, payload) if there else None
        if isinstance(payload, Resolve):
            resolved = [
                it["id"] for it in threads(self._client, Key.of(post.key)) if it["isResolved"]
            ]
            return Posted(id=payload.thread.id) if payload.thread.id in resolved else None
        return self._by_receipt(post)

    def _by_receipt(self, post: Post) -> Posted | None:
        path = _collection(post)
        for made in self._client.pages(path):
            if marker(post.receipt) not in (made.get("body") or ""):
                continue
            if made.get("state") == "PENDING":
                raise Refused(
                    "pending", "GitHub holds it as a pending review; submit or delete that there"
                )
            warning = ""
            if isinstance(post.payload, Review):
                warning = self._shortfall(f"{path}/{made['id']}", len(post.payload.inline))
            return Posted(id=str(made["id"]), url=made.get("html_url", ""), warning=warning)
        return None

    def _shortfall(self, review_path: str, sent: int) -> str:
        with suppress(Refused):
            if (kept := len(list(self._client.pages(f"{review_path}/comments")))) < sent:
                return f"GitHub kept {kept} of its {sent} inline findings"
        return ""


def _collection(post: Post) -> str:
    """The path that lists the posts of this kind."""
    key = Key.of(post.key)
    if isinstance(post.payload, Reply):
        return f"{key.path}/comments"
    if isinstance(post.payload, Comment):
        return f"/repos/{key.repo}/issues/{key.number}/comments"
    return f"{key.path}/reviews"
