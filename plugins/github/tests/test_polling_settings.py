"""Each setting of the plugin, from config.toml to the row or the round that it changes."""

from datetime import timedelta

import pytest

from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE
from wloop.api import Unit

UNIT = Unit("github", "acme/api#7")
FINDING = {"path": "app.py", "line": 50, "body": "Why?"}


@pytest.fixture
def changes(wloop):
    """What is seen of the pull request without a setting, and with it."""

    def changes(key, value, see, **later):
        seen, clock, usual = [], SkippingClock(), wloop.settings
        clock.skipped = timedelta(**later)
        for settings in ({}, {f"plugins.github.{key}": value}):
            wloop.configure(settings)
            with wloop.engine(clock) as engine:
                seen.append(see(engine.providers.read(UNIT)))
        wloop.settings = {it: usual[it] for it in usual if it != f"plugins.github.{key}"}
        wloop.configure({})
        return tuple(seen)

    return changes


def due(reading):
    return reading.facts.address.due


def says(words):
    return lambda reading: words in reading.standing.reason


def test_what_makes_your_own_due(changes, repo):
    own = repo.open_pull(CHANGE, number=7, author="reviewer")
    own.add_check("tests", "failure")
    assert changes("address_checks", False, due) == (True, False)
    assert changes("ignore_checks", ["tes*"], due) == (True, False)
    own.add_check("tests", None)
    assert changes("stalled.checks", "10m", says("stuck"), hours=1) == (False, True)
    own.add_check("tests", "success")

    repo.commit("main", {"app.py": "rewritten\n"})
    changes("address_conflicts", False, due)
    assert changes("address_conflicts", False, due, hours=1) == (True, False)


def test_whose_reviews_make_it_due(wloop, changes, repo):
    own = repo.open_pull(CHANGE, number=7, author="reviewer")
    own.request_review("lee")
    assert changes("stalled.review", "30d", says("nudge them"), days=7) == (True, False)
    with wloop.engine() as engine:
        engine.providers.apply(["pr.nudged"], UNIT, engine.providers.read(UNIT).basis, "turn")
    assert changes("nudge.repeat_after", "1h", says("; nudged"), hours=2) == (True, False)
    own.add_review("lee", "Fine.", "APPROVE")
    assert changes("automated_reviewers", ["lee"], says("ready to merge")) == (True, False)
    own.add_review("lee", "No.", "REQUEST_CHANGES", [FINDING])

    assert changes("address_reviews", False, due) == (True, False)
    assert changes("address_skip_reviewers", ["Lee"], due) == (True, False)
    assert changes("address_without_workspace", False, due) == (True, False)


def test_someone_elses(changes, pull):
    pull.request_review("reviewer")
    assert changes("trusted_authors", ["lee"], lambda it: it.facts.first.due) == (True, False)
    pull.add_review("reviewer", "No.", "REQUEST_CHANGES", [FINDING])
    assert changes("stalled.reply", "30d", says("quiet for"), days=7) == (True, False)
    pull.push({"other.py": "new\n"})
    follows = changes("followups_without_workspace", True, lambda it: it.facts.review.action)
    assert follows == ("", "follow-up")
    pull.add_review("reviewer", "Yes.", "APPROVE")
    assert changes("stalled.merge", "30d", says("quiet for"), days=7) == (True, False)


def test_where_the_code_is_fetched_from(wloop, pull, tmp_path):
    wloop.agent("end()")
    wloop.configure({"plugins.github.git_url": (tmp_path / "nowhere").as_uri()})

    assert "nowhere" in wloop.run("review", pull.url, code=1).err


def test_a_silent_one_is_offered_a_nudge(wloop, flows, repo):
    wloop.configure({"plugins.github.scope.watch": ["acme/api"]})
    wloop.configure({"plugins.github.nudge.silent_days": 3})
    flows.sweep()
    repo.open_pull(CHANGE)
    flows.sweep()
    assert flows.runs("nudge-silent") == []

    flows.skip(days=4)
    flows.sweep()

    assert flows.runs("nudge-silent") == ["pending"]
