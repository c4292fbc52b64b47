"""Who waits for what on a pull request."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from wloop.api import Tracking
from wloop_plugin_github.ci import Results
from wloop_plugin_github.history import History
from wloop_plugin_github.keys import Key
from wloop_plugin_github.pulls import Pull
from wloop_plugin_github.remarks import Remark
from wloop_plugin_github.settings import Settings, person


@dataclass(frozen=True, kw_only=True)
class Local:
    """What wloop knows of a pull request, and GitHub does not."""

    tracking: Tracking = field(default_factory=Tracking)
    workspaces: Collection[str] = ()
    """The kinds of those that are linked to it."""
    open_turn: str = ""
    open_turn_seq: int = 0
    orphan_answer: int = 0
    turn_unfinished: bool = False
    observed: Collection[str] = ()
    """The roles whose workflows only observe."""
    posts: Collection[str] = ()
    covered: Collection[str] = ()
    serials: Mapping[str, int] = field(default_factory=dict)
    """By kind of round, how often something new has called for one."""
    reviewed_head: str = ""
    addressed_until: datetime | None = None
    nudged_at: datetime | None = None
    asked: bool = False
    """The last poll found it among those that ask for the person's review."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    key: Key
    pull: Pull
    viewer: str
    now: datetime
    settings: Settings
    remarks: Sequence[Remark]
    resolved: Collection[int]
    results: Results
    history: History
    local: Local

    def is_me(self, login: str) -> bool:
        return login.lower() == self.viewer.lower()

    def people(self, logins: Iterable[str]) -> list[str]:
        return [login for login in logins if not self.settings.is_automated(login)]

    @property
    def yours(self) -> bool:
        return self.is_me(self.pull.author) or self.local.tracking.adopted

    @property
    def ended(self) -> bool:
        return self.pull.status != "OPEN"

    @property
    def awaited(self) -> list[str]:
        return self.pull.awaited(self.key.owner)

    @property
    def asks_me(self) -> bool:
        return any(map(self.is_me, self.awaited))

    @property
    def touched_at(self) -> datetime | None:
        moved = self.history.touched_at
        times = [datetime.fromisoformat(moved) if moved else self.pull.updated_at]
        times += [r.at for r in self.remarks if not self.settings.is_automated(r.author)]
        return max(filter(None, [self.pull.created_at, *times]), default=None)

    @property
    def conflicts(self) -> bool:
        return bool(self.history.conflict_since)

    @property
    def conflicting_for(self) -> timedelta:
        if not self.conflicts:
            return timedelta()
        return max(self.now - datetime.fromisoformat(self.history.conflict_since), timedelta())

    @property
    def checks_stalled(self) -> bool:
        since = self.results.running_since
        return bool(since and not self.ended and self.now - since > self.settings.stalled.checks)

    def decided(self, state: str) -> list[Remark]:
        """The reviews in this state that stand. A later comment leaves a decision standing."""
        reviews = (r for r in self.remarks if r.kind == "review" and r.state != "COMMENTED")
        return [r for r in {r.author: r for r in reviews}.values() if r.state == state]

    @cached_property
    def unanswered(self) -> list[Remark]:
        """What others have said that the author's side has yet to answer, oldest first."""
        waiting: dict[object, Remark] = {}
        for remark in self.remarks:
            if remark.author == self.pull.author or self.is_me(remark.author):
                waiting = {
                    place: each
                    for place, each in waiting.items()
                    if not self._answers(remark, each)
                }
                continue
            if remark.state == "APPROVED":
                # It settles what its writer said before, but not the findings that come with it.
                waiting = {
                    place: each
                    for place, each in waiting.items()
                    if each.author != remark.author or each.review == remark.id
                }
            if self._wants_an_answer(remark):
                waiting[remark.thread or remark.key] = remark
        return [] if self.ended else list(waiting.values())

    def _answers(self, answer: Remark, remark: Remark) -> bool:
        if remark.thread:
            return answer.thread == remark.thread
        # A word in a thread does not answer one in the conversation, nor does a self-review.
        return answer.kind == "comment" or (answer.kind == "reply" and remark.kind == "review")

    def _wants_an_answer(self, remark: Remark) -> bool:
        if person(remark.author) in self.settings.address_skip_reviewers:
            return False
        # A bot may answer every post, so only its findings and its vetoes count.
        human = not self.settings.is_automated(remark.author)
        if remark.thread:
            return remark.thread not in self.resolved and (human or remark.kind == "finding")
        if remark.kind == "comment":
            return human
        if remark.commit != self.pull.head.sha or remark.author in self.awaited:
            return False
        asks = remark.state == "COMMENTED" and remark.has_body and human
        return asks or remark.state == "CHANGES_REQUESTED"

    @property
    def feedback(self) -> list[Remark]:
        """The unanswered reviews and threads."""
        return [remark for remark in self.unanswered if remark.kind != "comment"]

    @cached_property
    def my_review(self) -> Remark | None:
        mine = (r for r in reversed(self.remarks) if r.kind == "review" and self.is_me(r.author))
        return next(mine, None)

    @property
    def i_approve(self) -> bool:
        return any(self.is_me(review.author) for review in self.decided("APPROVED"))

    @cached_property
    def replies_to_me(self) -> list[Remark]:
        """What the author has said, in the person's threads or to all, since they last spoke."""
        waiting: list[Remark] = []
        spoken_in: set[int] = set()
        for remark in self.remarks:
            if self.is_me(remark.author):
                spoken_in |= {0, remark.thread}
                everywhere = remark.kind == "review"
                waiting = [r for r in waiting if not everywhere and r.thread != remark.thread]
            elif (
                remark.author == self.pull.author
                and remark.kind in ("comment", "reply")
                and remark.thread in spoken_in
                and remark.thread not in self.resolved
                and not self.settings.is_automated(remark.author)
            ):
                waiting.append(remark)
        return waiting
