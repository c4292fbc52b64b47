"""What the person has posted in their reviews of a pull request, and what became of it."""

import re
from dataclasses import dataclass
from typing import Any

from wloop_plugin_github.client import Client
from wloop_plugin_github.keys import Key
from wloop_plugin_github.pulls import login_in
from wloop_plugin_github.threads import threads

BUDGET = 40_000
MAX_COMMENT = 2_000
MAX_BODY = 10_000
MAX_REPLIES = 6


@dataclass(frozen=True)
class Earlier:
    head: str
    """The commit that they last reviewed, or nothing if they have only replied to others."""
    posts: list[str]


def earlier_reviews(client: Client, key: Key) -> Earlier:
    viewer = client.get("/user")["login"]

    def own(part: str) -> list[dict[str, Any]]:
        listed = client.pages(f"{key.path}/{part}")
        return [each for each in listed if login_in(each) == viewer]

    submitted = {review["id"]: review for review in own("reviews") if review["state"] != "PENDING"}
    findings = [
        comment
        for comment in own("comments")
        if not comment.get("in_reply_to_id") and comment["pull_request_review_id"] in submitted
    ]
    with_findings = {comment["pull_request_review_id"] for comment in findings}
    # GitHub files a reply as a review of the head at the time, which nobody may have read.
    reviews = [
        review
        for review in submitted.values()
        if review["state"] != "COMMENTED" or review["body"] or review["id"] in with_findings
    ]
    posted = {(comment["path"], comment["body"]) for comment in findings}
    theirs = [
        thread
        for thread in (threads(client, key) if posted else ())
        if _began(thread, viewer) and (thread["path"], thread["comments"][0]["body"]) in posted
    ]
    posts = [
        *(_thread(thread) for thread in theirs if not thread["isResolved"]),
        *filter(None, map(_body, reversed(reviews))),
        *(_thread(thread) for thread in theirs if thread["isResolved"]),
    ]
    return Earlier((reviews[-1].get("commit_id") or "") if reviews else "", _within_budget(posts))


def _began(thread: dict[str, Any], viewer: str) -> bool:
    return any(login_in(comment, "author") == viewer for comment in thread["comments"][:1])


def _thread(thread: dict[str, Any]) -> str:
    first, *replies = thread["comments"]
    place = " ".join(thread["path"].splitlines()) + (f":{thread['line']}" if thread["line"] else "")
    state = "resolved" if thread["isResolved"] else "unresolved"
    outdated = ", and its lines have changed" if thread["isOutdated"] else ""
    lines = [f"Finding at {place} ({state}{outdated})", _quoted(first["body"], MAX_COMMENT)]
    if len(replies) > MAX_REPLIES:
        lines.append(f"Replies left out: {len(replies) - MAX_REPLIES}")
    for reply in replies[-MAX_REPLIES:]:
        lines += [f"Reply by {login_in(reply, 'author')}", _quoted(reply["body"], MAX_COMMENT)]
    return "\n".join(lines)


def _body(review: dict[str, Any]) -> str:
    """It holds the findings that could not be inline."""
    text = re.sub(r"<!-- wloop:\w+ -->", "", review["body"] or "").strip()
    heading = f"Review at {(review.get('commit_id') or 'a lost commit')[:13]} ({review['state']})"
    return text and f"{heading}\n{_quoted(text, MAX_BODY)}"


def _quoted(text: str, most: int) -> str:
    """Indented, so that no reply can pass for a heading or for somebody else's words."""
    cut = text if len(text) <= most else f"{text[:most]} [cut short]"
    return "\n".join(f"    {line}" for line in cut.splitlines())


def _within_budget(posts: list[str]) -> list[str]:
    room = BUDGET
    for index, post in enumerate(posts):
        if (room := room - len(post)) < 0:
            return [*posts[:index], f"and {len(posts) - index:,} more, which did not fit"]
    return posts
