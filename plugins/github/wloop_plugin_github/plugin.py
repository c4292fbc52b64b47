"""What the plugin declares."""

from collections.abc import Callable
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

from wloop import hookimpl
from wloop.api import Command, Delivery, Effect, Program, Provider, Role, Workspace
from wloop_plugin_github.facts import PullFacts
from wloop_plugin_github.keys import parse_key
from wloop_plugin_github.proposal import ProposedReview
from wloop_plugin_github.pulls import sample
from wloop_plugin_github.review import Review
from wloop_plugin_github.settings import Settings


def _later(module: str, name: str) -> Callable[..., Any]:
    """A function that is imported on its first call, so that declaring needs no HTTP client."""
    return lambda *args: getattr(import_module(f"{__package__}.{module}"), name)(*args)


@hookimpl
def wloop_providers() -> list[Provider]:
    review = Delivery(
        name="review",
        doc="One review of this pull request, with its findings as inline comments.",
        proposal=ProposedReview,
        payload=Review,
    )
    github = Provider(
        id="github",
        noun="pull request",
        parse_key=parse_key,
        connect=_later("connection", "connect"),
        samples=[sample("reviewer", []), sample("contributor", [{"state": "COMMENTED"}])],
        facts=PullFacts,
        fact_prefix="pr",
        template_root="PR",
        deliveries=[review],
        # GitHub ends a request after 10 seconds. The rest is for its replicas to catch up.
        write_window=timedelta(seconds=30),
    )
    return [github]


@hookimpl
def wloop_roles() -> list[Role]:
    doc = "Reviews a pull request. Prepares files, diff, unshown, omitted and previous_head."
    return [
        Role(name="pr.review", doc=doc, provider="github", prepare=_later("reviewing", "prepare"))
    ]


@hookimpl
def wloop_workspaces() -> list[Workspace]:
    doc = "A new clone at the pull request's head."
    return [Workspace(name="review", doc=doc, place=_later("reviewing", "place"))]


@hookimpl
def wloop_effects() -> list[Effect]:
    doc = "Notes the head that a review turn started from."
    apply = _later("reviewing", "mark_reviewed")
    return [Effect(name="pr.reviewed", doc=doc, provider="github", on=["turn"], apply=apply)]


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
