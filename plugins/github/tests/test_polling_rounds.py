"""Where a pull request stands, what is due on it, and what counts as news."""

from datetime import timedelta

import pytest

from tests.support.harness import SkippingClock
from tests.support.pulls import CHANGE
from wloop.api import TurnContext, Unit
from wloop_plugin_github import marks
from wloop_plugin_github.connection import GitHub

KEY = "acme/api#7"
UNIT = Unit("github", KEY)
FINDING = {"path": "app.py", "line": 50, "body": "Why?"}
SETTINGS = {
    "address_without_workspace": True,
    "followups_without_workspace": True,
    "ignore_checks": ["coverage/*"],
    "address_skip_reviewers": ["Noisy"],
    "automated_reviewers": ["linter"],
}


class Watcher:
    def __init__(self, engine, clock):
        self.engine, self.clock, self.told = engine, clock, set()
        self.host = engine.providers.host("provider", "github")
        self.github = GitHub(self.host)

    def look(self):
        """The row's kind, and whether it needs you. `news` has the events since the last look."""
        self.reading = self.github.refresh(KEY)
        self.facts, self.reason = self.reading.facts, self.reading.standing.reason
        self.news = [e.kind for e in self.reading.events if (e.kind, e.key) not in self.told]
        self.told |= {(event.kind, event.key) for event in self.reading.events}
        assert self.facts.waits_on_user == self.reading.standing.needs_you
        return self.reading.standing.kind, self.reading.standing.needs_you

    def start_round(self, effect):
        self.engine.providers.apply([effect], UNIT, self.engine.providers.read(UNIT).basis, "turn")

    def set(self, **settings):
        self.github.settings = self.github.settings.model_copy(update=settings)


@pytest.fixture
def it(wloop, github):
    wloop.configure({f"plugins.github.{key}": value for key, value in SETTINGS.items()})
    clock = SkippingClock()
    with wloop.engine(clock) as engine:
        yield Watcher(engine, clock)


@pytest.fixture
def own(repo):
    return repo.open_pull(CHANGE, number=7, author="reviewer")


def test_your_own_from_draft_to_merge(it, own):
    own.set_draft(True)
    assert (it.look(), it.news) == (("draft", False), ["opened"])
    own.set_draft(False)
    assert (it.look(), it.news) == (("no_reviewer", True), ["ready"])
    own.request_review("lee")
    assert (it.look(), it.news) == (("waiting", False), ["review_requested"])
    it.clock.skipped = timedelta(days=7, hours=1)
    assert it.look() == ("waiting", True)
    assert it.reason == "waits for a review from lee; quiet for 7 days, so nudge them"
    it.clock.skipped = timedelta()

    own.add_review("lee", "No.", "REQUEST_CHANGES", [FINDING])
    assert (it.look(), it.news) == (("changes", True), ["review", "comment"])
    assert (it.facts.address.due, it.facts.address.reason) == (True, "feedback from lee")
    it.start_round("pr.addressed")
    assert (it.look(), it.facts.address.due) == (("changes", True), False)
    assert it.reading.data["Address"]["Reviewers"] == [{"Login": "lee", "Handled": True}]

    own.push({"other.py": "fixed\n"})
    own.add_reply("reviewer", "Fixed.")
    assert (it.look(), sorted(it.news)) == (("changes", True), ["comment", "push"])
    assert (it.reading.data["Address"], "request another review" in it.reason) == (None, True)
    own.add_reply("lee", "Not quite.")
    it.look()
    assert (it.facts.address.due, it.facts.address.reviewers) == (True, ["lee"])
    own.add_review("lee", "Good enough.", "APPROVE")
    assert (it.look(), it.reason) == (("merge", True), "approved by lee; ready to merge")
    own.add_comment("kim", "Does it need a note?")
    assert (it.look(), it.facts.address.due) == (("reply", True), False)

    own.merge()
    own.add_review("kim", "Too late.", comments=[FINDING])
    own.add_check("tests", "failure")
    assert (it.look(), "merged" in it.news) == (("done", False), True)
    assert (it.facts.address.due, it.reading.data["Address"]) == (False, None)


def test_checks_and_conflicts_are_due_once_for_each_head(it, repo, own):
    own.add_check("tests", "failure")
    own.add_check("build", None)
    own.add_status("coverage/patch", "failure")
    assert (it.look(), it.reason) == (("checks", True), "1 check failed: tests")
    assert (it.facts.checks, it.facts.address.due, it.facts.stalled) == ("failure", False, False)
    it.clock.skipped = timedelta(hours=3)
    it.look()
    assert it.facts.stalled
    own.add_check("build", "success")
    it.look()
    assert (it.facts.address.due, it.facts.address.checks, it.news) == (True, ["tests"], [])
    it.set(address_checks=False)
    it.look()
    assert not it.facts.address.due
    it.set(address_checks=True)

    it.start_round("pr.addressed")
    own.add_check("tests", "timed_out")
    it.look()
    assert (it.facts.address.due, it.news) == (False, ["check"])
    own.push({"other.py": "again\n"})
    own.add_check("tests", "failure")
    it.look()
    assert it.facts.address.due
    own.add_check("tests", "success")
    it.look()
    assert (it.facts.checks, it.news) == ("success", ["check"])

    repo.commit("main", {"app.py": "rewritten\n"})
    it.look()
    assert (it.look(), it.facts.address.due) == (("conflicts", True), False)
    it.clock.skipped += timedelta(minutes=15)
    it.look()
    assert it.facts.conflicting_for >= timedelta(minutes=15)
    assert (it.facts.address.due, it.facts.address.reason) == (True, "a conflict with main")
    it.start_round("pr.addressed")
    it.look()
    assert not it.facts.address.due
    assert it.reading.data["Address"]["Conflict"] == {"Base": "main", "Handled": True}

    read, moving = it.github.read(KEY), {"age", "conflicting_for"}
    assert read.facts.model_dump(exclude=moving) == it.facts.model_dump(exclude=moving)
    assert (read.data, read.standing) == (it.reading.data, it.reading.standing)


def test_a_bot_that_answers_every_post_gets_one_round(it, own):
    own.add_review("noisy", "Hm.", comments=[FINDING])
    own.add_review("linter", "A summary.", comments=[FINDING])
    assert (it.look(), it.facts.address.reviewers) == (("to_address", True), ["linter"])

    own.add_reply("reviewer", "Fixed.")
    own.add_reply("linter", "Thanks!")
    own.add_comment("coverage[bot]", "98%")
    own.add_review("linter", "", "APPROVE")

    assert (it.look(), it.facts.address.due) == (("no_reviewer", True), False)


def test_someone_elses_from_request_to_close(it, pull):
    assert (it.look(), it.facts.first.due) == (("waiting", False), False)
    pull.request_review("reviewer")
    assert (it.look(), it.facts.first.due) == (("review", True), True)
    it.set(trusted_authors=["lee"])
    it.look()
    assert (it.facts.first.due, it.facts.first.reason) == (False, "its author is not trusted")
    it.set(trusted_authors=[])
    it.start_round("pr.reviewed")
    assert (it.look(), it.facts.first.due, it.facts.review.action) == (("review", True), False, "")

    pull.add_review("reviewer", "No.", "REQUEST_CHANGES", [FINDING])
    assert (it.look(), it.news) == (("waiting", False), ["review", "comment"])
    for change, kind, reason in [
        (lambda: pull.add_reply("contributor", "Because."), "reply", "its author replied"),
        (lambda: pull.push({"other.py": "new\n"}), "reviewer_back", "there are new commits"),
        (
            lambda: pull.request_review("reviewer"),
            "reviewer_back",
            "your review is requested again",
        ),
    ]:
        change()
        assert it.look() == (kind, True)
        assert (it.facts.review.action, it.facts.review.reason) == ("follow-up", reason)
        it.start_round("pr.reviewed")
        assert (it.look(), it.facts.review.action) == ((kind, True), "")

    pull.add_review("reviewer", "Nearly.")
    pull.request_review("reviewer")
    it.look()
    assert (it.facts.review.action, "review_requested" in it.news) == ("follow-up", True)
    pull.add_review("reviewer", "Yes.", "APPROVE")
    assert (it.look(), it.facts.review.action) == (("waiting", False), "complete")

    it.engine.inventory.change(UNIT, "adopted", "person:tester")
    assert (it.look(), it.reading.yours, it.facts.adopted) == (("merge", True), True, True)
    pull.close()
    it.github.read(KEY)
    assert (it.look(), it.news) == (("done", False), ["closed"])
    pull.reopen()
    it.look()
    assert it.news == ["opened"]


def test_what_wloop_posts_as_you_is_no_news_and_what_you_write_is(wloop, it, pull, review):
    pull.request_review("reviewer")
    draft = review(pull)
    it.look()
    before = it.facts.fingerprint
    assert it.facts.has_workspace

    wloop.run("outbox", "approve", draft, "--yes", code=0)
    it.look()
    assert (len(pull.reviews[0].comments), it.news, it.facts.fingerprint) == (2, [], before)

    pull.add_comment("reviewer", "And one more thing.")
    it.look()
    assert it.news == ["comment"]
    assert it.facts.fingerprint != before


def test_a_serial_grows_only_for_what_is_new(it, repo, own):
    def serial():
        it.look()
        return it.facts.address.serial

    own.add_check("tests", "failure")
    own.add_check("build", None)
    assert serial() == 0
    own.add_check("build", "success")
    assert serial() == 1
    own.add_review("lee", "", comments=[FINDING])
    assert serial() == 2
    own.add_reply("reviewer", "It has to be.")
    own.add_comment("kim", "Nice.")
    own.add_check("tests", None)
    assert serial() == 2
    own.add_check("tests", "failure")
    repo.commit("main", {"app.py": "rewritten\n"})
    assert (serial(), serial(), it.facts.address.due) == (2, 2, True)
    it.clock.skipped += timedelta(minutes=15)
    assert serial() == 3

    it.start_round("pr.addressed")
    assert (serial(), it.facts.address.due) == (3, False)
    marked = it.facts.addressed
    assert (marked.checks, marked.conflict) == (own.head, own.head)
    assert marked.reviews == it.facts.last_interaction_at


def test_a_round_covers_only_what_its_turn_was_shown(it, own):
    own.add_review("lee", "", comments=[FINDING])
    shown = it.engine.providers.read(UNIT)
    marks.pin(TurnContext(host=it.host, unit=UNIT, reading=shown), "addressed")
    own.add_review("kim", "", comments=[FINDING])

    it.start_round("pr.addressed")

    it.look()
    assert (it.facts.address.due, it.facts.address.reason) == (True, "feedback from kim")


def test_a_push_during_a_review_calls_for_one_follow_up(it, pull):
    pull.request_review("reviewer")
    it.start_round("pr.reviewed")
    pull.push({"other.py": "new\n"})
    for _ in range(2):
        it.look()
        assert (it.facts.review.action, it.facts.review.serial) == ("follow-up", 1)
        assert not it.facts.first.due
    it.start_round("pr.reviewed")
    it.look()
    assert (it.facts.review.action, it.facts.review.serial) == ("", 1)
