"""What the plugin declares."""

from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

from wloop import hookimpl
from wloop.api import Command, Effect, Program, Provider, Role, Workspace
from wloop_plugin_github import marks, nudging
from wloop_plugin_github.deliveries import deliveries
from wloop_plugin_github.facts import PullFacts
from wloop_plugin_github.keys import parse_key
from wloop_plugin_github.samples import samples
from wloop_plugin_github.settings import Settings

EVENTS = (
    *("opened", "push", "draft", "ready", "merged", "closed"),
    *("review_requested", "review_request_removed", "review", "comment", "check"),
)
ENDINGS = (
    *("pr.ended", "pr.state", "pr.merged_at", "pr.closed_at", "pr.finished_for"),
    *("merged", "closed"),
)


def _later(module: str, name: str) -> Callable[..., Any]:
    """A function that is imported on its first call, so that declaring needs no HTTP client."""
    return lambda *args: getattr(import_module(f"{__package__}.{module}"), name)(*args)


@hookimpl
def wloop_api_version() -> int:
    return 1


@hookimpl
def wloop_providers() -> list[Provider]:
    github = Provider(
        id="github",
        noun="pull request",
        parse_key=parse_key,
        connect=_later("connection", "connect"),
        samples=samples(),
        facts=PullFacts,
        fact_prefix="pr",
        template_root="PR",
        deliveries=deliveries(),
        # GitHub ends a request after 10 seconds. The rest is for its replicas to catch up.
        write_window=timedelta(seconds=30),
        events=EVENTS,
        endings=ENDINGS,
        sample_keys=["acme/api#7", "Acme/my_API.js#120"],
        double=_later("double", "double"),
    )
    return [github]


@hookimpl
def wloop_roles() -> list[Role]:
    return [
        Role(
            name="pr.review",
            doc="Reviews a pull request. Prepares its diff, and what a follow-up needs.",
            provider="github",
            prepare=_later("reviewing", "prepare"),
        ),
        Role(
            name="pr.address",
            doc="Answers reviews. Prepares threads, reviews, checks, conflicts_with and gaps.",
            provider="github",
            prepare=_later("addressing", "prepare"),
        ),
        Role(
            name="pr.nudge",
            doc="Reminds whoever it waits on. Prepares situation, waits_on_maintainers and who.",
            provider="github",
            prepare=nudging.prepare,
        ),
    ]


@hookimpl
def wloop_workspaces() -> list[Workspace]:
    place = _later("reviewing", "place")
    return [
        Workspace(
            name="review",
            doc="A clean clone at the pull request's head.",
            place=place,
            fallback_for="github",
        ),
        Workspace(
            name="author",
            doc="The clone that develops the pull request. It keeps the work of earlier turns.",
            place=place,
            keeps_work=True,
        ),
    ]


@hookimpl
def wloop_effects() -> list[Effect]:
    return [
        Effect(
            name="pr.reviewed",
            doc="Notes what a review turn started from, so that it is not due again.",
            provider="github",
            on=["turn"],
            apply=marks.reviewed,
        ),
        Effect(
            name="pr.addressed",
            doc="Notes what an address turn started from, so that it is not due again.",
            provider="github",
            on=["turn"],
            apply=marks.addressed,
        ),
        Effect(
            name="pr.nudged",
            doc="Notes when the pull request was nudged, which holds off the next nudge.",
            provider="github",
            on=["turn", "draft"],
            apply=marks.nudged,
        ),
    ]


@hookimpl
def wloop_programs() -> list[Program]:
    doc = "A read-only gh: pr view [--comments], pr diff, pr checks, issue view N, api PATH."
    return [Program(name="gh", doc=doc, provider="github", run=_later("gh.main", "run"))]


@hookimpl
def wloop_profile() -> Path:
    return Path(__file__).parent / "profile"


@hookimpl
def wloop_config() -> type[Settings]:
    return Settings


@hookimpl
def wloop_commands() -> list[Command]:
    def load() -> Callable[..., None]:
        from wloop_plugin_github.demo.command import demo

        return demo

    return [Command(name="demo", summary="Try a whole review, with no account or key.", load=load)]
