"""A pull request's row on the board."""

from datetime import timedelta

from wloop.api import Standing, weekday_time
from wloop_plugin_github.situation import Situation
from wloop_plugin_github.words import counted, named, span


def standing_of(it: Situation) -> Standing:
    if it.ended:
        return Standing(kind="done", reason=it.pull.status.lower())
    if it.yours:
        return _work_to_do(it) or _towards_a_merge(it)
    return _asked(it) or _as_a_reviewer(it)


def _yours(kind: str, reason: str) -> Standing:
    return Standing(kind=kind, reason=reason, needs_you=True)


def _waiting(reason: str) -> Standing:
    return Standing(kind="waiting", reason=reason)


def _stalled(it: Situation, after: timedelta) -> str:
    since = it.touched_at or it.now
    return f"; quiet for {span(it.now - since)}" if weekday_time(since, it.now) > after else ""


def _work_to_do(it: Situation) -> Standing | None:
    """The most pressing thing gives the kind, and the reason names them all."""
    found: dict[str, str] = {}
    waiting = [remark.author for remark in it.feedback]
    vetoes = [r.author for r in it.decided("CHANGES_REQUESTED") if r.author in waiting]
    if vetoes:
        found["changes"] = f"{named(vetoes)} asked for changes"
    if others := [login for login in waiting if login not in vetoes]:
        found["to_address"] = f"{counted(len(others), 'comment')} from {named(others)} to address"
    if it.conflicts:
        found["conflicts"] = f"conflicts with {it.pull.base.ref}"
    if failing := [each.name for each in it.results.failing]:
        found["checks"] = f"{counted(len(failing), 'check')} failed: {named(failing)}"
    elif it.checks_stalled:
        found["checks"] = f"checks are stuck: {named(each.name for each in it.results.pending)}"
    if commenters := [remark.author for remark in it.unanswered if remark.kind == "comment"]:
        found["reply"] = f"{named(commenters)} commented, with no answer yet"
    # Red checks and conflicts are normal in a draft. A person who waits for an answer is not.
    if it.pull.draft and not it.unanswered:
        return Standing(kind="draft", reason="; ".join(["still a draft", *found.values()]))
    return _yours(next(iter(found)), "; ".join(found.values())) if found else None


def _towards_a_merge(it: Situation) -> Standing:
    vetoes = [review.author for review in it.decided("CHANGES_REQUESTED")]
    if unasked := [login for login in vetoes if login not in it.awaited]:
        return _yours("changes", f"{named(unasked)} asked for changes; request another review")
    approvers = it.people(review.author for review in it.decided("APPROVED"))
    blocked = it.pull.mergeable_state == "blocked"
    if approvers and not vetoes and not (blocked and it.awaited):
        return _approved(it, f"approved by {named(approvers)}")
    if not (awaited := it.people(it.awaited) or vetoes):
        return _yours("no_reviewer", "nobody is asked to review it")
    reason = f"waits for a review from {named(awaited)}"
    nudged, patience = it.local.nudged_at, it.settings.nudge.repeat_after
    if nudged and it.now - nudged < patience:
        return _waiting(f"{reason}; nudged")
    if stalled := _stalled(it, it.settings.stalled.review):
        return _yours("waiting", f"{reason}{stalled}, so nudge them")
    return _waiting(reason)


def _approved(it: Situation, approved: str) -> Standing:
    if it.results.pending:
        return _waiting(f"{approved}; {counted(len(it.results.pending), 'check')} still running")
    notes = {
        "blocked": "a rule of the repository blocks the merge",
        "behind": f"update it from {it.pull.base.ref}, then merge",
    }
    ready = "the token cannot read its checks" if it.results.hidden else "ready to merge"
    return _yours("merge", f"{approved}; {notes.get(it.pull.mergeable_state or '', ready)}")


def _asked(it: Situation) -> Standing | None:
    author = it.pull.author
    if it.pull.draft and not it.replies_to_me:
        return Standing(kind="draft", reason=f"{author} still has it as a draft")
    if it.asks_me and it.my_review:
        return _yours("reviewer_back", f"{author} asks for your review again")
    if it.asks_me:
        return _yours("review", f"{author} asks for your review")
    if it.local.asked and it.pull.requested_teams and not it.my_review:
        return _yours("review", f"{author} asks for your team's review")
    return None


def _as_a_reviewer(it: Situation) -> Standing:
    author, review, stalled = it.pull.author, it.my_review, it.settings.stalled
    pushed = review is not None and review.commit != it.pull.head.sha
    if pushed and not it.i_approve and not it.pull.draft:
        replied = " and replied" if it.replies_to_me else ""
        return _yours("reviewer_back", f"{author} pushed{replied} since your review")
    if it.replies_to_me:
        return _yours("reply", f"{author} replied to you")
    if review is None:
        return _waiting(f"opened by {author}; nothing is asked of you")
    if it.i_approve:
        approved = "you approved an earlier commit" if pushed else "you approved it"
        return _waiting(f"{approved}; waits for a merge{_stalled(it, stalled.merge)}")
    return _waiting(f"waits for {author} to answer your review{_stalled(it, stalled.reply)}")
