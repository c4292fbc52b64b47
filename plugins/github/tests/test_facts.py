"""The facts, template data and dimensions that one read gives."""

from datetime import UTC, datetime, timedelta

import pytest

from wloop.api import Refused, TurnContext, Unit, weekday_time
from wloop.api.facts import fact_values
from wloop_plugin_github.facts import NEVER
from wloop_plugin_github.keys import Key
from wloop_plugin_github.nudging import prepare
from wloop_plugin_github.pulls import PastReview, Pull
from wloop_plugin_github.reading import Snapshot
from wloop_plugin_github.samples import samples
from wloop_plugin_github.settings import Settings

MONDAY = datetime(2026, 9, 21, 9, tzinfo=UTC)
BARE = {
    "title": "Retry",
    "state": "open",
    "user": {"login": "Dana"},
    "head": {"ref": "retry", "sha": "new"},
    "base": {"ref": "main", "sha": "base"},
}
REQUESTS = {"requested_reviewers": [{"login": "Lee"}], "requested_teams": [{"slug": "storage"}]}


def review(login, state, commit="old"):
    return PastReview(user={"login": login}, state=state, commit_id=commit, submitted_at=MONDAY)


def read(viewer="lee", reviews=(), **fields):
    snapshot = Snapshot(Key("acme", "api", 7), Pull(**BARE | fields), reviews, viewer, MONDAY)
    return snapshot.reading(Settings())


def test_absent_and_unknown_values_read_as_zero():
    facts = read(author_association="SPONSOR", requested_teams=None, user=None).facts

    assert (facts.association, facts.visibility, facts.author) == ("NONE", "", "ghost")
    assert (facts.age, facts.silent_days, facts.merged_at) == (timedelta(), 0, NEVER)
    assert facts.requested_teams == []


def test_requests_and_dimensions():
    reading = read(
        reviews=[review("Lint[bot]", "COMMENTED"), review("Dana", "COMMENTED")],
        author_association="FIRST_TIMER",
        labels=[{"name": "Bug"}],
        **REQUESTS,
    )

    assert (reading.facts.review_requested_me, reading.open, reading.yours) == (True, True, False)
    assert reading.dimensions == {
        "organization": ["acme"],
        "repo": ["api"],
        "user": ["dana"],
        "team": ["acme-storage"],
        "association": ["first-timer"],
        "label": ["bug"],
        "base": ["main"],
        "stage": ["first"],
        "reviewer": ["lint"],
    }


def test_a_later_comment_leaves_your_decision_standing():
    reviews = [review("Lee", "APPROVED"), review("Lee", "COMMENTED", "new")]
    reading = read(reviews=[*reviews, review("kim", "CHANGES_REQUESTED")])

    last = reading.facts.last_review
    assert (last.verdict, last.decision) == ("COMMENTED", "APPROVED")
    assert reading.data["Prior"] == {
        "Verdict": "COMMENTED",
        "Head": "new",
        "Endorsed": "old",
        "At": "2026-09-21T09:00:00+00:00",
    }
    assert reading.dimensions["stage"] == ["follow-up"]


def test_the_times_of_one_merged_on_friday_evening():
    friday = dict.fromkeys(["merged_at", "closed_at", "updated_at"], "2026-09-18T20:00:00Z")
    reading = read(state="closed", merged=True, created_at="2026-09-14T09:00:00Z", **friday)

    facts = reading.facts
    assert (facts.ended, reading.open) == (True, False)
    assert (facts.age, facts.silent_days) == (timedelta(days=7), 3)
    assert facts.finished_for == timedelta(hours=13)
    assert weekday_time(MONDAY, MONDAY + timedelta(weeks=2)) == timedelta(days=10)


@pytest.mark.parametrize(
    ("reading", "who"),
    [
        (read("lee", **REQUESTS), ["Dana"]),
        (read("dana", **REQUESTS), ["Lee", "acme/storage"]),
        (read("dana", [review("kim", "CHANGES_REQUESTED"), review("kim", "COMMENTED")]), ["kim"]),
        (read("dana", [review("kim", "CHANGES_REQUESTED", "new")]), []),
        (read("dana", [review("kim", "CHANGES_REQUESTED"), review("kim", "APPROVED")]), []),
        (read("dana", draft=True, **REQUESTS), []),
        (read("lee", state="closed"), []),
    ],
)
def test_a_nudge_names_someone_or_is_refused(reading, who):
    turn = TurnContext(host=None, unit=Unit("github", "acme/api#7"), reading=reading)

    if who:
        assert prepare(turn)["who"] == who
    else:
        with pytest.raises(Refused, match="acme/api#7 cannot be nudged: it "):
            prepare(turn)


def test_every_sample_has_someone_to_nudge():
    assert all(sample.facts.nudge.who for sample in samples())


def test_a_real_read_carries_the_settings(wloop, pull):
    wloop.configure({"plugins.github.address_checks": False})

    with wloop.engine() as engine:
        host = engine.providers.host("provider", "github")
        reading = engine.providers.registry.providers["github"].connect(host).read("acme/api#7")

    facts = fact_values(reading.facts, "pr")
    assert facts["config.plugins.github.address_checks"] is False
    assert facts["config.plugins.github.address_reviews"] is True
    assert (facts["pr.visibility"], facts["pr.changed_files"]) == ("private", 1)
