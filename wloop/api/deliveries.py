"""What can leave the machine, how a person sees it, and how a provider sends it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel

from wloop.api.turns import TurnContext


@dataclass(frozen=True, kw_only=True)
class Part:
    """A piece of a draft, in a form that every surface can show and edit."""

    name: str
    """What a person types to choose it. It stays the same when other parts are dropped."""
    text: str
    field: Sequence[str | int] = ()
    """The keys that lead to `text` in the payload. Without them it cannot be reworded."""
    item: Sequence[str | int] = ()
    """The keys that lead to the list item to remove. Without them it cannot be dropped."""
    choices: Sequence[str] = ()
    label: str = ""
    path: str = ""
    line: int = 0
    diff: str = ""
    """The code that it is about, as one hunk of a unified diff."""


class Payload(BaseModel, frozen=True, extra="forbid"):
    """Everything that a draft will send. Its validators run on each proposal and each edit.

    Drafts are stored in this shape, so a field that is added later needs a default.
    """

    @abstractmethod
    def parts(self) -> Sequence[Part]:
        """All that a person must see to decide on it."""

    def check(self) -> None:
        """Refuse a proposal or an edit. Unlike a validator, this lets a stored draft open."""

    def needs_person(self) -> str:
        """Why no approval rule may release this one, or nothing if a rule may."""
        return ""

    def basis_after(self, basis: str) -> str:
        """The unit's basis once this is sent. To the drafts behind it, that is not a move."""
        return basis


class Proposal(BaseModel, frozen=True, extra="forbid"):
    """What an agent writes, where the payload has to be worked out from it."""

    @abstractmethod
    def settle(self, turn: TurnContext) -> Payload:
        """The payload, with nothing left to decide. `Refused` goes back to the agent."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """A kind of draft."""

    name: str
    doc: str
    payload: type[Payload]
    proposal: type[Proposal] | None = None
    """Without one, the agent writes the payload itself."""
    posts: bool = True
    """It reaches people, so only an approval rule that names it can release it."""
    order: Literal["first", "between", "last"] = "between"
    """A `first` draft and all others of its turn on its unit are decided together, and each is sent
    only after the one before it. No rule releases a `last` draft ahead of the others."""
    workspace: str = ""
    """If set, only the intents with this `workspace` can propose it."""
    pause: timedelta = timedelta()
    """The least time to leave after the provider's last post."""
    text_field: str = ""
    """If a text alone makes a payload, the field that holds it. Workflows can then propose it."""


@dataclass(frozen=True, kw_only=True)
class Post:
    """An approved draft, as its provider gets it."""

    key: str
    delivery: str
    payload: Payload
    receipt: str
    """32 hex digits, the same on every attempt, to hide in the post and find it by."""


@dataclass(frozen=True, kw_only=True)
class Posted:
    """A post that exists on the service."""

    id: str
    url: str = ""
    warning: str = ""
    """How it differs from what was sent, if the service kept only some of it."""


@runtime_checkable
class Publisher(Protocol):
    """A connection that can write. Only the outbox calls it."""

    def publish(self, post: Post) -> Posted:
        """Make one attempt, never two. Raise `Rejected` if that attempt is known to be over."""

    def verify(self, post: Post) -> Posted | None:
        """Find the post by its receipt. None means that it is not there; if unsure, raise."""
