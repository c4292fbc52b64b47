"""Reads all that there is to know of one pull request, from GitHub and from wloop."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from wloop.api import Host, Refused, Unit
from wloop_plugin_github import marks, serials, threads
from wloop_plugin_github.cache import Cache
from wloop_plugin_github.ci import Results, trim_run, trim_status
from wloop_plugin_github.client import Client
from wloop_plugin_github.history import History
from wloop_plugin_github.keys import Key
from wloop_plugin_github.polling import ASKED
from wloop_plugin_github.pulls import PastComment, PastReview, Pull
from wloop_plugin_github.reading import Snapshot
from wloop_plugin_github.remarks import Talk
from wloop_plugin_github.settings import Settings
from wloop_plugin_github.situation import Local

UNFINISHED = ("answered", "failed", "unrecorded", "interrupted", "stopped")
RESOLVED_FOR = timedelta(minutes=30)
"""Resolving a thread changes no ETag, so even an idle pull request is asked now and then."""
MAX_REMARK = 8_001
"""One more than a listener is told of, so that it can say that the text was cut."""


def fetch(
    host: Host, client: Client, key: Key, viewer: Callable[[], str], *, syncing: bool
) -> Snapshot:
    settings, cache = host.config(Settings), Cache(host, client, str(key), syncing=syncing)
    try:
        pull = Pull.model_validate(cache.get(key.path, _trim(Pull)))
    except Refused as error:
        if error.code != "not_found":
            raise
        message = f"there is no pull request {key} on {settings.host}"
        raise Refused("not_found", f"{message}, or the token cannot see it") from None
    listed = map(PastReview.model_validate, cache.items(f"{key.path}/reviews", _trim_review))
    reviews = [review for review in listed if review.state != "PENDING"]
    talk = _talk(cache, client, key, pull, syncing)
    commit = f"/repos/{key.repo}/commits/{pull.head.sha}"
    results = Results.of(
        cache.items_if_allowed(f"{commit}/check-runs", trim_run, "check_runs"),
        cache.items_if_allowed(f"{commit}/status", trim_status, "statuses"),
        settings.ignore_checks,
    )
    login, now, local = viewer(), host.now(), _local(host, str(key))
    with host.transaction():
        if syncing and pull.status != "OPEN":
            cache.drop()
        else:
            cache.save()
        stored: Any = host.document(f"history/{key}") or {}
        before, history = asdict(History(**stored)), History(**stored)
        history.advance(pull, pull.awaited(key.owner), reviews, results, local.posts, now)
        if asdict(history) != before:
            host.save_document(f"history/{key}", asdict(history))
        snapshot = Snapshot(key, pull, reviews, login, now, talk, results, history, local)
        # An answer that is older than the last has nothing new.
        calls = snapshot.calls(settings)
        calls = calls if history.head == pull.head.sha else {kind: [] for kind in calls}
        numbers = serials.advance(host, str(key), history.head, calls)
    return replace(snapshot, local=replace(local, serials=numbers))


def _trim(model: type[Pull | PastReview | PastComment]) -> Callable[[Any], Any]:
    def trim(raw: Any) -> Any:
        kept = model.model_validate(raw).model_dump(mode="json")
        return kept if model is Pull else kept | {"body": (kept["body"] or "")[:MAX_REMARK]}

    return trim


def _trim_review(raw: Any) -> Any:
    return _trim(PastReview)({**raw, "has_body": bool((raw.get("body") or "").strip())})


def _talk(cache: Cache, client: Client, key: Key, pull: Pull, syncing: bool) -> Talk:
    def listed(path: str, count: int) -> list[PastComment]:
        found = cache.items(path, _trim(PastComment)) if count else []
        return [PastComment.model_validate(each) for each in found]

    comments = listed(f"/repos/{key.repo}/issues/{key.number}/comments", pull.comments)
    if not (inline := listed(f"{key.path}/comments", pull.review_comments)):
        return Talk(comments)
    version = f"{pull.updated_at} {pull.head.sha} {len(inline)} {inline[-1].id}"
    try:
        resolved = cache.queried(
            "resolved", version, RESOLVED_FOR, lambda: threads.resolved(client, key)
        )
    except Refused:
        if syncing:
            raise
        # A review needs no GraphQL, and no rule can read a fact that depends on it.
        resolved = cache.last("resolved", [])
    return Talk(comments, inline, frozenset(resolved))


def _local(host: Host, key: str) -> Local:
    unit, posts = Unit("github", key), f"posts/{key}/"
    turns = host.turns(unit=unit)
    opened = [(turn.state, len(turns) - index) for index, turn in enumerate(turns) if turn.open]
    state, number = opened[0] if opened else ("", 0)
    asked, newest = host.document(ASKED), turns[0].state if turns else ""
    return Local(
        tracking=host.tracking(unit),
        workspaces={each.kind for each in host.workspaces(unit=unit) if each.exists},
        open_turn=state,
        open_turn_seq=number,
        orphan_answer=len(turns) if newest == "answered" else 0,
        turn_unfinished=bool(opened) or newest in UNFINISHED,
        observed=set(filter(host.observed, ("pr.review", "pr.address"))),
        posts={name.removeprefix(posts) for name in host.documents(posts)},
        covered=marks.covered(host, key),
        reviewed_head=marks.reviewed_head(host, key),
        addressed_until=marks.addressed_until(host, key),
        nudged_at=marks.nudged_at(host, key),
        asked=isinstance(asked, list) and key in asked,
    )
