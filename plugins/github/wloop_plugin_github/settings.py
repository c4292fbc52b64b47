"""`[plugins.github]` in config.toml."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, StringConstraints

LOOPBACK = ("localhost", "127.0.0.1", "::1")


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


Stripped = Annotated[str, StringConstraints(strip_whitespace=True)]


class Settings(BaseModel, frozen=True, extra="forbid"):
    """Either address is enough for GitHub Enterprise, where one follows from the other."""

    api_url: Annotated[Stripped, _address()] = ""
    git_url: Annotated[Stripped, _address("ssh", "file")] = ""
    address_reviews: bool = True
    address_checks: bool = True
    followups_without_workspace: bool = False
    address_without_workspace: bool = False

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
