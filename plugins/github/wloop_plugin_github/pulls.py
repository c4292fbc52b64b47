"""GitHub's pull request, with only the fields that wloop needs, as a reading."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from wloop.api import Reading
from wloop_plugin_github.facts import LastReview, PullFacts
from wloop_plugin_github.keys import Key


class User(BaseModel):
    login: str = "ghost"


class Repository(BaseModel):
    full_name: str = ""


class Branch(BaseModel):
    ref: str
    sha: str
    repo: Repository | None = None


class Label(BaseModel):
    name: str


class Pull(BaseModel):
    title: str
    body: str | None = None
    html_url: str = ""
    state: str
    merged: bool = False
    draft: bool = False
    user: User | None = None
    head: Branch
    base: Branch
    labels: list[Label] = []

    @property
    def status(self) -> Literal["OPEN", "CLOSED", "MERGED"]:
        return "MERGED" if self.merged else "OPEN" if self.state == "open" else "CLOSED"


def login_in(item: dict[str, Any], key: str = "user") -> str:
    """The login of whoever wrote something. GitHub calls a deleted account ghost."""
    return User.model_validate(item.get(key) or {}).login


def reading_of(key: Key, pull: Pull, viewer: str, reviews: Sequence[dict[str, Any]]) -> Reading:
    """`reviews` are the viewer's own, oldest first."""
    last = reviews[-1] if reviews else {}
    author = (pull.user or User()).login
    facts = PullFacts(
        slug=str(key),
        repo=key.repo,
        owner=key.owner,
        repo_name=key.name,
        author=author,
        mine=author.lower() == viewer.lower(),
        state=pull.status,
        base=pull.base.ref,
        head=pull.head.sha,
        cross_repository=pull.head.repo != pull.base.repo,
        draft=pull.draft,
        labels=[label.name for label in pull.labels],
        last_review=LastReview(exists=bool(last), verdict=last.get("state", "")),
    )
    return Reading(
        title=pull.title,
        url=pull.html_url,
        # With another base the same head is another diff, and a merge makes a review too late.
        basis=f"{pull.head.sha} ({facts.state.lower()}, into {pull.base.ref})",
        contents=pull.body or "",
        facts=facts,
        data={
            "URL": pull.html_url,
            "Owner": key.owner,
            "Repo": key.name,
            "Number": key.number,
            "Slug": facts.slug,
            "Title": pull.title,
            "Author": author,
            "Mine": facts.mine,
            "State": facts.state,
            "Head": pull.head.sha,
            "Base": pull.base.ref,
            "BaseCommit": pull.base.sha,
            "Labels": [*facts.labels],
            "CrossRepository": facts.cross_repository,
            "LastReviewVerdict": facts.last_review.verdict,
            "Prior": {"Verdict": last["state"], "Head": last.get("commit_id") or ""}
            if last
            else None,
        },
    )


def sample(viewer: str, reviews: Sequence[dict[str, Any]]) -> Reading:
    pull = Pull(
        title="Retry failed uploads",
        body="Uploads now retry three times.",
        html_url="https://github.com/acme/api/pull/7",
        state="open",
        user=User(login="contributor"),
        head=Branch(ref="retry", sha="a" * 40),
        base=Branch(ref="main", sha="b" * 40),
    )
    return reading_of(Key("acme", "api", 7), pull, viewer, reviews)
