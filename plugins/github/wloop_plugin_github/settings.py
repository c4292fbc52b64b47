"""`[plugins.github]` in config.toml."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from wloop.api import Duration

LOOPBACK = ("localhost", "127.0.0.1", "::1")
REPO = r"([a-z0-9][a-z0-9_-]{0,99})/((?!\.\.?(?:[/#]|$))[a-z0-9_.-]{1,100})"


def _address(*other_schemes: str) -> AfterValidator:
    def check(text: str) -> str:
        url = urlsplit(text)
        if url.password or url.query or url.fragment or url.port == 0 or not text.isprintable():
            raise ValueError("must be a plain address, with no password, query or fragment")
        # Anything else would carry the token across a network in the clear.
        safe = url.scheme == "https" or (url.scheme == "http" and url.hostname in LOOPBACK)
        local = "file" in other_schemes and text.startswith("/")
        if not ((safe and url.hostname) or local or url.scheme in other_schemes):
            raise ValueError("must start with https://")
        return text.rstrip("/")

    return AfterValidator(check)


def _repository(text: str) -> str:
    if not re.fullmatch(REPO, text.lower()):
        raise ValueError("must be a repository, as OWNER/NAME")
    return text.lower()


def person(login: str) -> str:
    """The one spelling of a login, as settings name it."""
    return login.lower().removeprefix("@").removesuffix("[bot]")


Stripped = Annotated[str, StringConstraints(strip_whitespace=True)]
Logins = list[Annotated[Stripped, AfterValidator(person)]]


class Scope(BaseModel, frozen=True, extra="forbid"):
    watch: list[Annotated[Stripped, AfterValidator(_repository)]] = []


class Stalled(BaseModel, frozen=True, extra="forbid"):
    checks: Duration = timedelta(hours=2)
    review: Duration = timedelta(days=2)
    reply: Duration = timedelta(days=1)
    merge: Duration = timedelta(days=1)


class Nudging(BaseModel, frozen=True, extra="forbid"):
    silent_days: int = Field(default=30, ge=1, le=10_000)
    repeat_after: Duration = timedelta(days=3)


class Settings(BaseModel, frozen=True, extra="forbid"):
    """Either address is enough for GitHub Enterprise, where one follows from the other."""

    api_url: Annotated[Stripped, _address()] = ""
    git_url: Annotated[Stripped, _address("ssh", "file")] = ""
    address_reviews: bool = True
    address_checks: bool = True
    followups_without_workspace: bool = False
    address_without_workspace: bool = True
    address_conflicts: bool = True
    address_skip_reviewers: Logins = []
    automated_reviewers: Logins = []
    trusted_authors: Logins = []
    ignore_checks: list[str] = []
    rate_limit_fraction: float = Field(default=0.5, gt=0, le=1)
    scope: Scope = Scope()
    stalled: Stalled = Stalled()
    nudge: Nudging = Nudging()

    def is_automated(self, login: str) -> bool:
        return login.endswith("[bot]") or person(login) in self.automated_reviewers

    @property
    def api(self) -> str:
        if self.api_url:
            return self.api_url
        url = urlsplit(self.git_url)
        host = url.hostname or "github.com"
        if host == "github.com" or host.endswith(".ghe.com"):
            return f"https://api.{host}"
        return f"https://{host}/api/v3" if url.scheme == "ssh" else f"{self.git_url}/api/v3"

    @property
    def graphql(self) -> str:
        return f"{self.api.removesuffix('/v3')}/graphql"

    @property
    def web(self) -> str:
        if self.api.endswith("/api/v3"):
            return self.api.removesuffix("/api/v3")
        return self.api.replace("://api.", "://", 1)

    @property
    def git(self) -> str:
        return self.git_url or self.web

    @property
    def host(self) -> str:
        return urlsplit(self.web).hostname or ""

    def serves(self, host: str) -> bool:
        """Whether pull request URLs on this host are this GitHub's."""
        # An API on this machine is a proxy or a stand-in, and has no public name of its own.
        proxied = {"github.com", *LOOPBACK} if self.host in LOOPBACK else set()
        return host.removeprefix("www.") in {self.host, urlsplit(self.git).hostname, *proxied}
