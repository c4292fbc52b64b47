"""A source of units: its declaration, and the protocols of its connection."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from threading import Event
from typing import Literal, Protocol, runtime_checkable

from wloop.api.deliveries import Delivery, Part
from wloop.api.doubles import Double
from wloop.api.facts import Facts
from wloop.api.host import Check, Host
from wloop.api.units import Checkout, Reading, Unit


class Reader(Protocol):
    """The one thing that every connection does."""

    def read(self, key: str) -> Reading:
        """The unit as it is now. Raise `Refused` rather than return a part of it."""


@runtime_checkable
class Locator(Protocol):
    """A connection whose units also have addresses, such as URLs."""

    def locate(self, address: str) -> str:
        """The key of the unit at this address, or `Refused`."""


@runtime_checkable
class Poller(Protocol):
    """A connection whose units come to the board by themselves."""

    def poll(self) -> Sequence[str] | None:
        """The keys of all units that belong on the board now. It begins each sync.

        None means that the provider is not set up, and there is then no sync.
        """

    def refresh(self, key: str) -> Reading:
        """Like `read`, but it may spare the service whatever `poll` shows to be unchanged.

        A sync calls it for each key of `poll`, and for each other unit that is still tracked.
        """


@runtime_checkable
class Recaller(Protocol):
    """A connection whose service could not bear a `read` for each holder in each sync."""

    def recall(self, key: str) -> Reading:
        """Like `read`, but from its own copy if that is recent. No send depends on it."""


@runtime_checkable
class Comparer(Protocol):
    """A connection that can show a person what has changed under a stale draft."""

    def changes(self, key: str, then: str, now: str) -> Sequence[Part]:
        """What lies between two of the unit's bases, cut to what a person would read.

        It is only shown: no decision depends on it, and if it raises, nothing is shown.
        """


@runtime_checkable
class Lister(Protocol):
    """A connection whose units are for workflows to look after, and not for the board."""

    def keys(self) -> Sequence[str]:
        """Those that have not ended. The daemon reads each of them every `sweep.slow`."""


@runtime_checkable
class Receiver(Protocol):
    """A connection that takes webhooks, at `POST /webhooks/ID`. They only make a sync sooner."""

    def webhook(self, headers: Mapping[str, str], body: bytes) -> Sequence[str]:
        """The keys of the units that it tells of. Header names are in lower case.

        It uses no network. Raise `Refused`: with the code `bad_signature` if it is not the
        service's, and `no_webhooks` if none are set up.
        """


@runtime_checkable
class Listener(Protocol):
    """A connection that keeps a line open while the daemon runs. It only makes a sync sooner."""

    def listen(self, heard: Callable[[Sequence[str]], None], stop: Event) -> None:
        """Call `heard` with the keys of units that have news, until `stop` is set.

        It has a thread of its own and no deadline. If it raises, it is called again later; if it
        returns, only after the next reload.
        """


@runtime_checkable
class Capturer(Protocol):
    """A connection that makes a unit of a person's words. Its units can hold other units."""

    def capture(self, title: str, notes: str, repo: str) -> str:
        """The key of the new unit."""


@runtime_checkable
class Keeper(Protocol):
    """A connection whose units are tasks that gates.toml and records.toml may change.

    Both methods run inside the store's transaction, so they use the host and no network.
    """

    def end(self, key: str, *, dropped: bool) -> None:
        """Finish it, or give it up. One that has ended stays as it is."""

    def set_property(self, key: str, name: str, value: str) -> None:
        """Raise `Refused` if it has no such property, or the value does not fit."""


@runtime_checkable
class Forge(Protocol):
    """A connection that knows repositories by `owner/name`."""

    def repository(self, name: str) -> Checkout:
        """Its default branch. With `head` empty, wloop takes whatever `ref` points at."""


@runtime_checkable
class Diagnoser(Protocol):
    """A connection that adds lines to `wloop doctor`."""

    def diagnose(self) -> Sequence[Check]:
        """Try what a turn would need, and say how to fix what is missing."""


@dataclass(frozen=True, kw_only=True)
class Verb:
    """What a verb's key does to an open unit, where no intent takes that verb."""

    name: Literal["approve", "delegate", "dismiss"]
    label: str
    summary: str
    run: Callable[[Host, Unit], str]
    """Returns one line on what it did. It changes only this machine: posts need a draft."""
    kinds: Sequence[str] = ()
    """The values of `Standing.kind` at which it is offered. By default, all."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    """A kind of unit."""

    id: str
    noun: str
    """What a person calls a unit, such as "pull request"."""
    parse_key: Callable[[str], str | None]
    """The one spelling of a key, or None if the text is no key."""
    connect: Callable[[Host], Reader]
    """Called once, on first use. The connection is a `Publisher` too if there are deliveries."""
    samples: Sequence[Reading]
    """At least one made-up unit. Templates are rendered against each at load."""
    facts: type[Facts] = Facts
    fact_prefix: str = ""
    """What its facts' names start with, if not the id."""
    template_root: str = ""
    """The name under which templates find `Reading.data`."""
    deliveries: Sequence[Delivery] = ()
    write_window: timedelta | None = None
    """How long a write can still take effect after its caller has given up or died.

    Once it has passed, a missing receipt proves that nothing was posted. With None, nothing
    proves that, and a person decides whether to send again.
    """
    events: Sequence[str] = ()
    """The kinds that its readings tell of or its plugin emits, for a workflow's `trigger.on`."""
    endings: Sequence[str] = ()
    """The facts and events that tell of a unit's end. Only a workflow that names one of them
    runs on a unit that has ended."""
    sample_keys: Sequence[str] = ()
    """Made-up keys, in any spelling that `parse_key` takes, for `wloop plugin check`."""
    double: Callable[[Path], AbstractContextManager[Double]] | None = None
    """Starts its test double, given an empty directory."""
    verbs: Sequence[Verb] = ()
    """With any, its units are listed among the tasks."""


def prefix_of(provider: Provider) -> str:
    return provider.fact_prefix or provider.id
