"""Made-up pull requests, which templates are rendered against at load."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

from pydantic import JsonValue

from wloop.api import Reading
from wloop_plugin_github.facts import AddressRound
from wloop_plugin_github.keys import Key
from wloop_plugin_github.pulls import Branch, Label, PastReview, Pull, Repository, Team, User
from wloop_plugin_github.reading import Snapshot
from wloop_plugin_github.settings import Settings

OPENED = datetime(2026, 9, 21, 9, tzinfo=UTC)
ADDRESS: JsonValue = {
    "Reviewers": [{"Login": "reviewer", "Handled": False}],
    "Checks": [
        {
            "Name": "tests",
            "Summary": "1 failed, 212 passed",
            "URL": "https://github.com/acme/api/runs/1",
            "Handled": False,
        }
    ],
    "Conflict": {"Base": "main", "Handled": False},
    "ReviewerLogins": ["reviewer"],
    "CheckNames": ["tests"],
}


@cache
def samples() -> list[Reading]:
    """A pull request as a new reviewer and as its author see it, and a bare one from a fork."""
    own = _seen_by(
        "contributor",
        [_review("reviewer", "CHANGES_REQUESTED"), _review("contributor", "COMMENTED")],
    )
    address = AddressRound.model_construct(reviewers=["reviewer"], checks=["tests"], conflict=True)
    facts = own.facts.model_copy(update={"address": address})
    addressing = replace(own, facts=facts, data={**own.data, "Address": ADDRESS})
    return [_seen_by("reviewer", []), addressing, _seen_by("reviewer", [], bare_fork=True)]


def _review(login: str, state: str) -> PastReview:
    return PastReview.model_construct(
        user=User.model_construct(login=login),
        state=state,
        commit_id="c" * 40,
        submitted_at=OPENED + timedelta(days=1),
    )


def _seen_by(viewer: str, reviews: list[PastReview], *, bare_fork: bool = False) -> Reading:
    repo = Repository.model_construct(full_name="acme/api", visibility="private")
    pull = Pull.model_construct(
        title="Retry failed uploads",
        body="Uploads now retry three times.",
        html_url="https://github.com/acme/api/pull/7",
        state="open",
        user=User.model_construct(login="contributor"),
        author_association="MEMBER",
        head=Branch.model_construct(ref="retry", sha="a" * 40, repo=repo),
        base=Branch.model_construct(ref="main", sha="b" * 40, repo=repo),
        changed_files=3,
        labels=[Label.model_construct(name="bug")],
        requested_reviewers=[User.model_construct(login="reviewer")],
        requested_teams=[Team.model_construct(slug="storage")],
        created_at=OPENED,
    )
    if bare_fork:
        fork = Branch.model_construct(ref="main", sha="a" * 40, repo=None)
        pull = pull.model_copy(
            update={"head": fork, "body": "", "labels": [], "requested_teams": []}
        )
    snapshot = Snapshot(Key("acme", "api", 7), pull, reviews, viewer, OPENED + timedelta(days=3))
    return snapshot.reading(Settings())
