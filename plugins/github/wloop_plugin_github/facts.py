"""The facts of a pull request, read as `pr.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)
SERIAL = "Grows only when something new calls for such a round, so it suits a workflow's key."

Association = Literal[
    "OWNER",
    "MEMBER",
    "COLLABORATOR",
    "CONTRIBUTOR",
    "FIRST_TIMER",
    "FIRST_TIME_CONTRIBUTOR",
    "MANNEQUIN",
    "NONE",
]
INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
Checks = Literal["", "success", "failure", "pending", "error", "expected"]
ReviewState = Literal["", "APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"]
State = Literal["OPEN", "CLOSED", "MERGED"]
Visibility = Literal["", "public", "private", "internal"]


class LastReview(Facts, frozen=True, defer_build=True):
    exists: Annotated[bool, Fact("You have reviewed it.", slots=["turn"])] = False
    verdict: Annotated[ReviewState, Fact("The state of your newest review.", slots=["turn"])] = ""
    decision: Annotated[
        ReviewState,
        Fact("The state of your newest review that was more than a comment.", slots=["turn"]),
    ] = ""


class Nudge(Facts, frozen=True, defer_build=True):
    who: Annotated[
        list[str],
        Fact(
            "Whom a nudge would mention: its author, or on your own, its awaited reviewers.",
            slots=["action"],
        ),
    ] = []
    why: Annotated[str, Fact("Why it waits on them.", slots=["action"])] = ""
    refusal: Annotated[
        str, Fact("Why no nudge may be sent. Empty if one may.", slots=["action"])
    ] = ""


class FirstRound(Facts, frozen=True, defer_build=True):
    due: Annotated[bool, Fact("A first review is due.", untrusted=True)] = False
    reason: Annotated[str, Fact("Why it is, or is not.", untrusted=True)] = ""
    serial: Annotated[int, Fact(SERIAL, untrusted=True)] = 0


class ReviewRound(Facts, frozen=True, defer_build=True):
    action: Annotated[
        Literal["", "follow-up", "complete"],
        Fact("What your review calls for next.", untrusted=True),
    ] = ""
    reason: Annotated[str, Fact("Why it calls for that.", untrusted=True)] = ""
    serial: Annotated[int, Fact(SERIAL, untrusted=True)] = 0
    observed: Annotated[
        bool, Fact("The workflows that start reviews only observe.", untrusted=True)
    ] = False


class AddressRound(Facts, frozen=True, defer_build=True):
    reviewers: Annotated[
        list[str],
        Fact("The reviewers who wait for an answer.", slots=["turn"], untrusted=True),
    ] = []
    checks: Annotated[
        list[str],
        Fact("The checks that fail.", slots=["turn"], untrusted=True),
    ] = []
    conflict: Annotated[
        bool, Fact("It conflicts with its base.", slots=["turn"], untrusted=True)
    ] = False
    due: Annotated[bool, Fact("A round of addressing is due.", untrusted=True)] = False
    reason: Annotated[str, Fact("Why it is, or is not.", untrusted=True)] = ""
    serial: Annotated[int, Fact(SERIAL, untrusted=True)] = 0
    observed: Annotated[
        bool, Fact("The workflows that start addressing only observe.", untrusted=True)
    ] = False


class Addressed(Facts, frozen=True, defer_build=True):
    reviews: Annotated[
        datetime,
        Fact("The last interaction that the newest round of addressing saw.", untrusted=True),
    ] = NEVER
    checks: Annotated[
        str, Fact("The head whose failing checks that round saw, if any.", untrusted=True)
    ] = ""
    conflict: Annotated[
        str, Fact("The head whose conflict that round saw, if any.", untrusted=True)
    ] = ""


class ConfiguredNudge(Facts, frozen=True, defer_build=True):
    silent_days: Annotated[int, Fact("After how many days a pull request counts as silent.")] = 0


class Configured(Facts, frozen=True, defer_build=True):
    address_reviews: Annotated[
        bool, Fact("Rounds that start by themselves may answer reviews.", slots=["action", "turn"])
    ] = False
    address_checks: Annotated[
        bool, Fact("Rounds that start by themselves may fix checks.", slots=["action", "turn"])
    ] = False
    followups_without_workspace: Annotated[
        bool,
        Fact("A follow-up review may start with no workspace linked.", slots=["action", "turn"]),
    ] = False
    address_without_workspace: Annotated[
        bool,
        Fact("A round of addressing may start with no workspace linked.", slots=["action", "turn"]),
    ] = False
    nudge: ConfiguredNudge = ConfiguredNudge.model_construct()


class PullFacts(Facts, frozen=True, defer_build=True):
    slug: Annotated[str, Fact("owner/name#number.", slots=["action", "turn"])] = ""
    repo: Annotated[str, Fact("owner/name.", slots=["action", "turn"])] = ""
    owner: Annotated[str, Fact("The repository's owner.", slots=["action", "turn"])] = ""
    repo_name: Annotated[
        str, Fact("The repository's name, without its owner.", slots=["action", "turn"])
    ] = ""
    visibility: Annotated[Visibility, Fact("Who can see the repository.", slots=["turn"])] = ""
    author: Annotated[str, Fact("The login of whoever opened it.", slots=["action", "turn"])] = ""
    association: Annotated[
        Association, Fact("How its author is related to the repository.", slots=["turn"])
    ] = "NONE"
    mine: Annotated[bool, Fact("You opened it.", slots=["action", "turn"])] = False
    state: Annotated[State, Fact("Its state.", slots=["action", "turn"])] = "OPEN"
    ended: Annotated[bool, Fact("It is merged or closed.")] = False
    base: Annotated[str, Fact("The branch that it would merge into.", slots=["action", "turn"])] = (
        ""
    )
    head: Annotated[str, Fact("Its head commit.")] = ""
    changed_files: Annotated[int, Fact("How many files it changes.")] = 0
    cross_repository: Annotated[
        bool, Fact("Its branch is in a fork.", slots=["action", "turn"])
    ] = False
    draft: Annotated[bool, Fact("It is marked as a draft.", slots=["action"])] = False
    labels: Annotated[list[str], Fact("The names of its labels.", slots=["turn"])] = []
    requested_teams: Annotated[
        list[str], Fact("The teams whose review is requested, each as ORG-SLUG.", slots=["turn"])
    ] = []
    review_requested_me: Annotated[
        bool, Fact("Your review is requested, by name.", slots=["action"])
    ] = False
    last_review: LastReview = LastReview.model_construct()
    nudge: Nudge = Nudge.model_construct()
    config: Annotated[Configured, Fact("", name="config.plugins.github")] = (
        Configured.model_construct()
    )

    age: Annotated[timedelta, Fact("The time since it was opened.")] = timedelta()
    merged_at: Annotated[datetime, Fact("When it was merged.")] = NEVER
    closed_at: Annotated[datetime, Fact("When it was closed or merged.")] = NEVER
    finished_for: Annotated[timedelta, Fact("The time since it ended, weekends aside.")] = (
        timedelta()
    )
    last_interaction_at: Annotated[
        datetime, Fact("When a person last commented, reviewed, pushed or asked.")
    ] = NEVER
    silent_days: Annotated[int, Fact("The calendar days since then.")] = 0
    fingerprint: Annotated[
        str, Fact("Changes with each event and label, so not when wloop posts.", untrusted=True)
    ] = ""

    adopted: Annotated[bool, Fact("You have taken it over.", slots=["action"])] = False
    held: Annotated[bool, Fact("Its rounds are paused.", slots=["action"])] = False
    checks: Annotated[
        Checks, Fact("The combined state of its checks. Empty if none are known.")
    ] = ""
    stalled: Annotated[bool, Fact("A check has run for longer than `stalled.checks`.")] = False
    conflicting_for: Annotated[timedelta, Fact("The time since a conflict was first seen.")] = (
        timedelta()
    )
    has_workspace: Annotated[bool, Fact("A workspace is linked to it.")] = False
    stale: Annotated[bool, Fact("The attempt to read it before this one failed.")] = False
    open_turn: Annotated[
        str, Fact("The state of its open turn, if it has one.", untrusted=True)
    ] = ""
    open_turn_seq: Annotated[int, Fact("That turn's number among its turns.", untrusted=True)] = 0
    orphan_answer_id: Annotated[
        int,
        Fact(
            "The number of its newest turn, if that was answered and not continued. Else 0.",
            untrusted=True,
        ),
    ] = 0
    turn_unfinished: Annotated[
        bool, Fact("A turn is open, or its newest could be continued.", untrusted=True)
    ] = False
    waits_on_user: Annotated[bool, Fact("The next step is yours.", untrusted=True)] = False
    first: FirstRound = FirstRound.model_construct()
    review: ReviewRound = ReviewRound.model_construct()
    address: AddressRound = AddressRound.model_construct()
    addressed: Annotated[Addressed, Fact("", name="marks.addressed")] = Addressed.model_construct()
