"""Whom a pull request waits on, and what a nudge turn is told about that."""

from collections.abc import Sequence

from wloop.api import Refused, TurnContext
from wloop_plugin_github.facts import Nudge, PullFacts
from wloop_plugin_github.keys import Key
from wloop_plugin_github.pulls import PastReview, Pull


def nudge_of(key: Key, pull: Pull, reviews: Sequence[PastReview], mine: bool) -> Nudge:
    if pull.status != "OPEN":
        return Nudge.model_construct(refusal=f"it is {pull.status.lower()}")
    if not mine:
        return Nudge.model_construct(who=[pull.author], why="they opened it, and it is still open")
    if pull.draft:
        return Nudge.model_construct(refusal="it is still a draft")
    people = [user.login for user in pull.requested_reviewers or ()]
    teams = [f"{key.owner}/{team.slug}" for team in pull.requested_teams or ()]
    if people or teams:
        return Nudge.model_construct(who=people + teams, why="their review is requested")
    # A comment leaves its writer's earlier decision standing.
    decisions = {review.author: review for review in reviews if review.state != "COMMENTED"}
    if blocking := [
        login
        for login, review in decisions.items()
        if review.state == "CHANGES_REQUESTED" and review.commit_id != pull.head.sha
    ]:
        why = "they asked for changes, and there are new commits since"
        return Nudge.model_construct(who=blocking, why=why)
    return Nudge.model_construct(refusal="it waits on no reviewer")


def prepare(turn: TurnContext) -> dict[str, bool | str | list[str]]:
    facts = turn.reading.facts
    assert isinstance(facts, PullFacts)
    if facts.nudge.refusal:
        raise Refused("no_nudge", f"{facts.slug} cannot be nudged: {facts.nudge.refusal}")
    outsider = facts.association not in ("OWNER", "MEMBER", "COLLABORATOR")
    return {
        "situation": facts.nudge.why,
        "waits_on_maintainers": facts.mine and outsider,
        "who": facts.nudge.who,
    }
