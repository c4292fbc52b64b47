"""The conditions that a block's directories spell, such as `organization=acme/repo=api`."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from wloop.lang.suggest import did_you_mean
from wloop.lang.validation import not_one_of

TAGS = "tags"
OF_UNIT = ("organization", "repo", "user", "team", "association", "label", "base")
DECLARED = ("stage", "reviewer")
OF_BRIEF = ("kind", "size", "risk")
REPEATABLE = ("team", "label", "reviewer", TAGS)
TAG_KEYS = (
    *("lang", "framework", "tool", "domain", "area"),
    *("change", "concern", "breaking", "audience"),
)
VALUES: Mapping[str, Collection[str]] = {
    "association": (
        *("owner", "member", "collaborator", "contributor"),
        *("first-time-contributor", "first-timer", "mannequin", "none"),
    ),
    "stage": ("first", "follow-up"),
    "kind": (
        *("feature", "fix", "refactor", "chore", "infra"),
        *("question", "request", "incident", "decision", "announcement"),
    ),
    "size": ("xs", "s", "m", "l", "xl"),
    "risk": ("low", "medium", "high"),
}


class BadPath(Exception):
    """Why a block's directories are no conditions."""


@dataclass(frozen=True, order=True)
class Condition:
    """Paths of these sort depth first, which is the order that a turn reads blocks in."""

    rank: int
    key: str  # The dimension, or the key of a tag.
    value: str
    dimension: str

    @property
    def needs_brief(self) -> bool:
        return needs_brief(self.dimension)

    def holds(self, values: Mapping[str, Collection[str]]) -> bool:
        wanted = f"{self.key}:{self.value}" if self.dimension == TAGS else self.value
        return wanted in values.get(self.dimension, ())


def needs_brief(dimension: str) -> bool:
    return dimension not in OF_UNIT and dimension not in DECLARED


def encode(dimension: str, raw: str) -> str:
    """A value as it is written in a directory's name."""
    value = _composed(raw).lower()
    if dimension == "association":
        value = value.replace("_", "-")
    elif dimension == "reviewer":
        value = value.removesuffix("[bot]")
    elif dimension == "repo":
        value = value.rpartition("/")[2]
    return value.replace("%", "%25").replace("/", "%2F")


def decode(value: str) -> str:
    return re.sub("%2[Ff5]", lambda found: "%" if found[0] == "%25" else "/", value)


class Dimensions:
    """The dimensions in rank order: the fixed ones, a brief's own enum fields, then tags."""

    def __init__(self, extra: Mapping[str, Collection[str]]) -> None:
        fixed = [*OF_UNIT, *DECLARED, *OF_BRIEF]
        own = {name: extra[name] for name in sorted(extra) if name not in (*fixed, TAGS)}
        self.names = [*fixed, *own, TAGS]
        self._values = {**VALUES, **own}

    def parse(self, directories: Sequence[str]) -> tuple[Condition, ...]:
        conditions: list[Condition] = []
        for index, name in enumerate(directories):
            if name != TAGS:
                condition = self._condition(name, is_tag=TAGS in directories[:index])
                self._check_order(conditions, condition)
                conditions.append(condition)
        if directories and directories[-1] == TAGS:
            raise BadPath("tags/ holds directories named <key>=<value>; move the block into one")
        return tuple(conditions)

    def _condition(self, name: str, *, is_tag: bool) -> Condition:
        key, equals, written = _composed(name).partition("=")
        if not (key and equals and written):
            raise BadPath(f"the directory {name} is no condition; name it <dimension>=<value>")
        dimension = TAGS if is_tag else key
        self._check_key(key, is_tag=is_tag)
        value = encode(dimension, decode(written))
        spellings = (value, f"{value}[bot]") if dimension == "reviewer" else (value,)
        if written.replace("%2f", "%2F") not in spellings:
            raise BadPath(f"the directory {name} would never match; rename it {key}={value}")
        if dimension in self._values:
            known = [encode(dimension, raw) for raw in self._values[dimension]]
            if value not in known:
                raise BadPath(f"{key}: {not_one_of(value, known)}")
        return Condition(self.names.index(dimension), key, value, dimension)

    def _check_key(self, key: str, *, is_tag: bool) -> None:
        if is_tag:
            if key != key.lower():
                raise BadPath(f"the tag key {key} must be lower case")
            if key in (*OF_UNIT, *DECLARED, *OF_BRIEF):
                raise BadPath(f"{key}= must come before tags/")
            # A profile's taxonomy may add keys, so only a near miss counts as a mistake.
            if key not in TAG_KEYS and (hint := did_you_mean(key, TAG_KEYS)):
                raise BadPath(f"unknown tag key {key}{hint}")
        elif key in (TAGS, "tag"):
            raise BadPath("a tag is written as two directories, tags/<key>=<value>")
        elif key not in self.names:
            hint = did_you_mean(key.lower(), self.names)
            if key in TAG_KEYS:
                hint = "; it is a tag key, so put the directory under tags/"
            raise BadPath(f"unknown dimension {key}{hint or '; use ' + ', '.join(self.names)}")

    def _check_order(self, earlier: Sequence[Condition], new: Condition) -> None:
        last = earlier[-1] if earlier else None
        if new.dimension == "repo" and (last is None or last.dimension != "organization"):
            raise BadPath("repo= must come directly after organization=")
        if last is None:
            return
        if (new.rank, new.key) < (last.rank, last.key):
            order = "tags are sorted by key"
            if new.dimension != TAGS:
                order = f"the order is {', '.join(self.names)}"
            raise BadPath(f"{new.key}= must come before {last.key}=; {order}")
        if new in earlier or (new.dimension == last.dimension and new.dimension not in REPEATABLE):
            raise BadPath(f"{new.key}= is in the path twice")


def _composed(text: str) -> str:
    # Some file systems store an accent apart from its letter.
    return unicodedata.normalize("NFC", text)
