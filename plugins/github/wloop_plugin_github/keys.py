"""A pull request's key, `owner/name#number`, and the URLs that name one."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from wloop.api import Refused
from wloop_plugin_github.settings import REPO, Settings

NUMBER = r"([1-9][0-9]{0,8})"
FLAGS = re.ASCII | re.IGNORECASE


@dataclass(frozen=True)
class Key:
    owner: str
    name: str
    number: int

    @classmethod
    def of(cls, key: str) -> "Key":
        owner, name, number = re.split("[/#]", key)
        return cls(owner, name, int(number))

    @property
    def repo(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def path(self) -> str:
        return f"/repos/{self.repo}/pulls/{self.number}"

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"


def parse_key(text: str) -> str | None:
    return text.lower() if re.fullmatch(f"{REPO}#{NUMBER}", text, FLAGS) else None


def key_at(address: str, settings: Settings) -> str:
    """The key in a URL as people paste one: from any tab, with or without its scheme."""
    address = address.strip("<>")
    try:
        url = urlsplit(address if "://" in address else f"https://{address}")
    except ValueError:
        url = urlsplit("")
    path = url.path.removeprefix(urlsplit(settings.web).path)
    found = re.fullmatch(rf"/{REPO}/pull/{NUMBER}(?:/.*|\.diff|\.patch)?", path, FLAGS)
    if not found or not url.hostname or url.scheme not in ("http", "https"):
        like = f"{settings.web}/OWNER/REPO/pull/NUMBER or OWNER/REPO#NUMBER"
        raise Refused("bad_unit", f"{address[:200]!r} is not a pull request URL; give {like}")
    if not settings.serves(url.hostname):
        # A URL never chooses the server, or a link could have the token sent anywhere.
        raise Refused(
            "other_host",
            f"wloop is set up for {settings.host}, not {url.hostname}; if that is your GitHub, "
            f'put git_url = "https://{url.hostname}" under [plugins.github] in config.toml',
        )
    return f"{found[1]}/{found[2]}#{found[3]}".lower()
