"""The facts of a pull request, read as `pr.NAME`."""

from typing import Annotated, Literal

from wloop.api import Fact, Facts

BOTH: tuple[Literal["action", "turn"], ...] = ("action", "turn")


class LastReview(Facts, frozen=True):
    exists: Annotated[bool, Fact("You have reviewed it.", slots=["turn"])] = False
    verdict: Annotated[
        Literal["", "APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"],
        Fact("The state of your newest review.", slots=["turn"]),
    ] = ""


class PullFacts(Facts, frozen=True):
    slug: Annotated[str, Fact("owner/name#number.", slots=BOTH)]
    repo: Annotated[str, Fact("owner/name.", slots=BOTH)]
    owner: Annotated[str, Fact("The repository's owner.", slots=BOTH)]
    repo_name: Annotated[str, Fact("The repository's name, without its owner.", slots=BOTH)]
    author: Annotated[str, Fact("The login of whoever opened it.", slots=BOTH)]
    mine: Annotated[bool, Fact("You opened it.", slots=BOTH)]
    state: Annotated[Literal["OPEN", "CLOSED", "MERGED"], Fact("Its state.", slots=BOTH)]
    base: Annotated[str, Fact("The branch that it would merge into.", slots=BOTH)]
    head: Annotated[str, Fact("Its head commit.")]
    cross_repository: Annotated[bool, Fact("Its branch is in a fork.", slots=BOTH)]
    draft: Annotated[bool, Fact("It is marked as a draft.", slots=["action"])]
    labels: Annotated[list[str], Fact("The names of its labels.", slots=["turn"])]
    last_review: LastReview
