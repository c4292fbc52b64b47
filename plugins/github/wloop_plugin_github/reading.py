"""Turns one read of a pull request into facts, events and template data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, get_args

from pydantic import JsonValue

from wloop.api import Event, weekday_time
from wloop_plugin_github import rounds
from wloop_plugin_github.ci import Results
from wloop_plugin_github.facts import (
    NEVER,
    Association,
    Configured,
    ConfiguredNudge,
    LastReview,
    PullFacts,
    ReviewState,
    Visibility,
)
from wloop_plugin_github.history import History
from wloop_plugin_github.keys import Key
from wloop_plugin_github.marks import PullReading
from wloop_plugin_github.nudging import nudge_of
from wloop_plugin_github.pulls import PastReview, Pull
from wloop_plugin_github.remarks import Talk, signed
from wloop_plugin_github.settings import Settings
from wloop_plugin_github.situation import Local, Situation
from wloop_plugin_github.standing import standing_of


@dataclass(frozen=True)
class Snapshot:
    key: Key
    pull: Pull
    reviews: Sequence[PastReview]
    """Everyone's submitted reviews, oldest first."""
    viewer: str
    now: datetime
    talk: Talk = field(default_factory=Talk)
    results: Results = field(default_factory=Results)
    history: History = field(default_factory=History)
    local: Local = field(default_factory=Local)

    def calls(self, settings: Settings) -> dict[str, list[str]]:
        return rounds.calls(self._situation(settings))

    def reading(self, settings: Settings) -> PullReading:
        it = self._situation(settings)
        standing = standing_of(it)
        pull, facts = self.pull, self._facts(it, standing.needs_you)
        return PullReading(
            title=pull.title,
            url=pull.html_url,
            # With another base the same head is another diff, and a merge makes a review too late.
            basis=f"{pull.head.sha} ({facts.state.lower()}, into {pull.base.ref})",
            contents=pull.body or "",
            ref=facts.slug,
            short=facts.slug,
            open=not facts.ended,
            yours=it.yours,
            facts=facts,
            data=self._data(facts) | {"Address": rounds.address_data(it)},
            standing=standing,
            offer=rounds.offer(it),
            events=self._events(it),
            dimensions=self._dimensions(facts),
        )

    def _situation(self, settings: Settings) -> Situation:
        return Situation(
            key=self.key,
            pull=self.pull,
            viewer=self.viewer,
            now=self.now,
            settings=settings,
            remarks=self.talk.remarks(self.reviews, self.local.posts),
            resolved=self.talk.resolved,
            results=self.results,
            history=self.history,
            local=self.local,
        )

    def _events(self, it: Situation) -> list[Event]:
        opened = Event(kind="opened", key="opened", note=f"by {self.pull.author}")
        timed = [(r.at, r.event(self.viewer)) for r in it.remarks if not r.ours]
        timed = sorted(timed + self.history.events(), key=lambda pair: pair[0])
        told = [signed(opened, self.pull, self.viewer), *(event for _, event in timed)]
        return [replace(event, channel=self.key.repo) for event in told]

    def _fingerprint(self, it: Situation) -> str:
        said = [remark.key for remark in it.remarks if not remark.ours]
        said += sorted(label.name for label in self.pull.labels)
        return sha256(repr((str(self.key), self.history.changes, said)).encode()).hexdigest()[:16]

    def _is_viewer(self, login: str) -> bool:
        return login.lower() == self.viewer.lower()

    def _own_reviews(self) -> tuple[PastReview | None, PastReview | None]:
        """The viewer's newest review, and the newest that was more than a comment."""
        own = [review for review in reversed(self.reviews) if self._is_viewer(review.author)]
        return next(iter(own), None), next((r for r in own if r.state != "COMMENTED"), None)

    def _facts(self, it: Situation, waits_on_user: bool) -> PullFacts:
        key, pull, settings, local = self.key, self.pull, it.settings, self.local
        last, decision = self._own_reviews()
        touched = it.touched_at
        # Validating would build the model's schema each time that the plugin declares its samples.
        return PullFacts.model_construct(
            slug=str(key),
            repo=key.repo,
            owner=key.owner,
            repo_name=key.name,
            visibility=_visibility(pull),
            author=pull.author,
            association=_one_of(Association, pull.author_association, "NONE"),
            mine=it.is_me(pull.author),
            state=pull.status,
            ended=it.ended,
            base=pull.base.ref,
            head=pull.head.sha,
            changed_files=pull.changed_files,
            cross_repository=pull.head.repo_name != pull.base.repo_name,
            draft=pull.draft,
            labels=[label.name for label in pull.labels],
            requested_teams=[f"{key.owner}-{team.slug}" for team in pull.requested_teams or ()],
            review_requested_me=it.asks_me,
            last_review=LastReview.model_construct(
                exists=last is not None,
                verdict=_one_of(ReviewState, last and last.state, ""),
                decision=_one_of(ReviewState, decision and decision.state, ""),
            ),
            nudge=nudge_of(it),
            config=_configured(settings),
            age=max(self.now - (pull.created_at or self.now), timedelta()),
            merged_at=pull.merged_at or NEVER,
            closed_at=pull.closed_at or NEVER,
            finished_for=weekday_time(pull.closed_at or self.now, self.now),
            last_interaction_at=touched or NEVER,
            silent_days=max((self.now.date() - (touched or self.now).date()).days, 0),
            fingerprint=self._fingerprint(it),
            adopted=local.tracking.adopted,
            held=local.tracking.held,
            stale=local.tracking.stale,
            checks=self.results.state,
            stalled=it.checks_stalled,
            conflicting_for=it.conflicting_for,
            has_workspace=bool(local.workspaces),
            open_turn=local.open_turn,
            open_turn_seq=local.open_turn_seq,
            orphan_answer_id=local.orphan_answer,
            turn_unfinished=local.turn_unfinished,
            waits_on_user=waits_on_user,
            first=rounds.first(it),
            review=rounds.review(it),
            address=rounds.address(it),
            addressed=rounds.addressed(it),
        )

    def _data(self, facts: PullFacts) -> dict[str, JsonValue]:
        return {
            "URL": self.pull.html_url,
            "Owner": facts.owner,
            "Repo": facts.repo_name,
            "Number": self.key.number,
            "Slug": facts.slug,
            "Title": self.pull.title,
            "Author": facts.author,
            "Association": facts.association,
            "Mine": facts.mine,
            "State": facts.state,
            "Head": facts.head,
            "Base": facts.base,
            "BaseCommit": self.pull.base.sha,
            "Labels": [*facts.labels],
            "CrossRepository": facts.cross_repository,
            "Visibility": facts.visibility,
            "ReviewRequested": facts.review_requested_me,
            "LastReviewVerdict": facts.last_review.verdict,
            "Prior": self._prior(),
        }

    def _prior(self) -> JsonValue:
        last, decision = self._own_reviews()
        if last is None:
            return None
        approved = decision.commit_id if decision and decision.state == "APPROVED" else ""
        return {
            "Verdict": last.state,
            "Head": last.commit_id or "",
            "Endorsed": approved or "",
            "At": (last.submitted_at or NEVER).isoformat(),
        }

    def _dimensions(self, facts: PullFacts) -> dict[str, list[str]]:
        reviewers = {r.author for r in self.reviews} - {facts.author}
        values = {
            "organization": [facts.owner],
            "repo": [facts.repo_name],
            "user": [facts.author],
            "team": facts.requested_teams,
            "association": [facts.association.replace("_", "-")],
            "label": facts.labels,
            "base": [facts.base],
            "stage": ["follow-up" if facts.last_review.exists else "first"],
            "reviewer": sorted(login.removesuffix("[bot]") for login in reviewers),
        }
        return {name: [value.lower() for value in each] for name, each in values.items()}


def _configured(settings: Settings) -> Configured:
    values = {name: getattr(settings, name) for name in Configured.model_fields}
    values["nudge"] = ConfiguredNudge.model_construct(silent_days=settings.nudge.silent_days)
    return Configured.model_construct(**values)


def _visibility(pull: Pull) -> Any:
    repo = pull.base.repo
    if repo is None:
        return ""
    # Older GitHub Enterprise servers say only whether it is private.
    implied = {True: "private", False: "public", None: ""}[repo.private]
    return _one_of(Visibility, repo.visibility, implied)


def _one_of(literal: object, value: object, otherwise: str) -> Any:
    """A value that GitHub adds later must not make the pull request unreadable."""
    return value if value in get_args(literal) else otherwise
