"""Whether a first review, a follow-up or a round of addressing is due, and why.

Each thing that calls for a round is an ask, with a name that a round's mark can hold.
"""

from datetime import timedelta
from typing import Literal

from pydantic import JsonValue

from wloop_plugin_github.facts import (
    INSIDERS,
    NEVER,
    Addressed,
    AddressRound,
    FirstRound,
    ReviewRound,
)
from wloop_plugin_github.settings import person
from wloop_plugin_github.situation import Situation
from wloop_plugin_github.words import named

CONFLICT_LASTS = timedelta(minutes=10)
"""Its author may be about to resolve it."""


def offer(it: Situation) -> dict[str, JsonValue]:
    """What a round would cover if it started now: the asks, by the mark that would hold them."""
    to_address = [remark.key for remark in it.feedback]
    to_address += [_check(it, each.name) for each in it.results.failing]
    to_address += [_conflict(it)] if it.conflicts else []
    return {
        "head": it.pull.head.sha,
        "until": max([it.touched_at or NEVER, *(each.at for each in it.feedback)]).isoformat(),
        "reviewed": [*_since_review(it)],
        "addressed": [*to_address],
    }


def calls(it: Situation) -> dict[str, list[str]]:
    """By kind of round, the asks that are ripe and that no round has covered."""
    return {"first": _requests(it), "review": [*_to_review(it)], "address": [*_to_address(it)]}


def first(it: Situation) -> FirstRound:
    trusted = it.settings.trusted_authors
    stranger = it.pull.author_association not in INSIDERS
    why_not = _halted(it) or _first_of(
        (it.yours, "it is yours"),
        (it.my_review is not None, "you have reviewed it"),
        (not it.asks_me, "your review is not requested by name"),
        (it.pull.draft, "it is a draft"),
        (it.pull.head.repo_name != it.pull.base.repo_name, "it comes from a fork"),
        (
            person(it.pull.author) not in trusted if trusted else stranger,
            "its author is not trusted",
        ),
        (bool(it.local.reviewed_head), "a review has begun"),
    )
    return FirstRound.model_construct(
        due=not why_not,
        reason=why_not or "your review is requested",
        serial=it.local.serials.get("first", 0),
    )


def review(it: Situation) -> ReviewRound:
    action, reason = _next_review(it)
    serial = it.local.serials.get("review", 0)
    return ReviewRound.model_construct(
        action=action, reason=reason, serial=serial, observed="pr.review" in it.local.observed
    )


def _next_review(it: Situation) -> tuple[Literal["", "follow-up", "complete"], str]:
    if it.yours or not (it.my_review or it.local.reviewed_head):
        return "", "it is yours" if it.yours else "you have not reviewed it"
    if it.ended:
        return "complete", _halted(it)
    if not _since_review(it) and it.i_approve:
        return "complete", "you have approved it"
    new = _to_review(it)
    homeless = "review" not in it.local.workspaces and not it.settings.followups_without_workspace
    why_not = _halted(it) or _first_of(
        (not new, "nothing is new since the last round"),
        (it.pull.draft, "it is a draft"),
        (homeless, "it has no review workspace, and followups_without_workspace is off"),
    )
    return ("", why_not) if why_not else ("follow-up", named(new.values()))


def address(it: Situation) -> AddressRound:
    settings, new = it.settings, dict.fromkeys(_to_address(it).values())
    homeless = "author" not in it.local.workspaces and not settings.address_without_workspace
    why_not = _halted(it) or _first_of(
        (not it.yours, "it is not yours"),
        (not new, "nothing new calls for a round"),
        (homeless, "it has no author workspace, and address_without_workspace is off"),
    )
    return AddressRound.model_construct(
        reviewers=_reviewers(it),
        checks=_failing(it),
        conflict=it.conflicts,
        due=not why_not,
        reason=why_not or "; ".join(new),
        serial=it.local.serials.get("address", 0),
        observed="pr.address" in it.local.observed,
    )


def addressed(it: Situation) -> Addressed:
    heads = {kind: rest[0] for kind, *rest in (ask.split("/") for ask in it.local.covered)}
    return Addressed.model_construct(
        reviews=it.local.addressed_until or NEVER,
        checks=heads.get("check", ""),
        conflict=heads.get("conflict", ""),
    )


def address_data(it: Situation) -> JsonValue:
    """`PR.Address`: all that is open, since a round that has begun may have left some of it."""
    logins, names, covered = _reviewers(it), _failing(it), it.local.covered
    if not (logins or names or it.conflicts):
        return None
    unhandled = {remark.author for remark in it.feedback if remark.key not in covered}
    conflict: JsonValue = {"Base": it.pull.base.ref, "Handled": _conflict(it) in covered}
    return {
        "Reviewers": [{"Login": login, "Handled": login not in unhandled} for login in logins],
        "Checks": [
            {
                "Name": each.name,
                "Summary": each.summary,
                "URL": each.url,
                "Handled": _check(it, each.name) in covered,
            }
            for each in it.results.failing
        ],
        "Conflict": conflict if it.conflicts else None,
        "ReviewerLogins": [*logins],
        "CheckNames": [*names],
    }


def _to_address(it: Situation) -> dict[str, str]:
    """The asks that call for a round of addressing now, each with its reason."""
    settings, covered = it.settings, it.local.covered
    new: dict[str, str] = {}
    if settings.address_reviews:
        remarks = [remark for remark in it.feedback if remark.key not in covered]
        reason = f"feedback from {named(remark.author for remark in remarks)}"
        new |= {remark.key: reason for remark in remarks}
    if settings.address_checks and (not it.results.pending or it.checks_stalled):
        names = [name for name in _failing(it) if _check(it, name) not in covered]
        new |= {_check(it, name): f"failing checks: {named(names)}" for name in names}
    lasting = it.conflicting_for >= CONFLICT_LASTS and _conflict(it) not in covered
    if settings.address_conflicts and lasting:
        new[_conflict(it)] = f"a conflict with {it.pull.base.ref}"
    return new


def _to_review(it: Situation) -> dict[str, str]:
    """The asks that call for a follow-up now, each with its reason."""
    if not (it.my_review or it.local.reviewed_head):
        return {}
    since = _since_review(it)
    if it.local.reviewed_head == it.pull.head.sha:
        since.pop(_commits(it), None)
    return {ask: why for ask, why in since.items() if ask not in it.local.covered}


def _requests(it: Situation) -> list[str]:
    return [f"request/{change}" for who, change in it.history.requests.items() if it.is_me(who)]


def _since_review(it: Situation) -> dict[str, str]:
    """The asks of a follow-up, each with its reason."""
    since = {}
    head = it.my_review.commit if it.my_review else it.local.reviewed_head
    if head != it.pull.head.sha:
        since[_commits(it)] = "there are new commits"
    since |= dict.fromkeys(_requests(it), "your review is requested again")
    return since | {f"answer/{each.key}": "its author replied" for each in it.replies_to_me}


def _halted(it: Situation) -> str:
    return _first_of(
        (it.ended, f"it is {it.pull.status.lower()}"),
        (it.local.tracking.held, "it is paused"),
        (it.local.tracking.muted, "it is muted"),
    )


def _first_of(*cases: tuple[bool, str]) -> str:
    return next((why for holds, why in cases if holds), "")


def _reviewers(it: Situation) -> list[str]:
    return list(dict.fromkeys(remark.author for remark in it.feedback))


def _failing(it: Situation) -> list[str]:
    return [] if it.ended else list(dict.fromkeys(each.name for each in it.results.failing))


def _commits(it: Situation) -> str:
    return f"commits/{it.pull.head.sha}"


def _check(it: Situation, name: str) -> str:
    return f"check/{it.pull.head.sha}/{name}"


def _conflict(it: Situation) -> str:
    return f"conflict/{it.pull.head.sha}"
