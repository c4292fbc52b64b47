"""The facts of a thread, read as `mail.NAME`. Anyone can write any header, so none is trusted."""

from typing import Annotated

from wloop.api import Fact, Facts


class MailFacts(Facts, frozen=True, defer_build=True):
    messages: Annotated[int, Fact("How many messages it has.", untrusted=True)] = 0
    sender: Annotated[str, Fact("The address that wrote last.", untrusted=True)] = ""
    awaits_me: Annotated[
        bool, Fact("A person wrote last, with you in To.", slots=["action"], untrusted=True)
    ] = False
    known_sender: Annotated[bool, Fact("You have written to that address.", untrusted=True)] = False
    fingerprint: Annotated[str, Fact("Changes with each message.", untrusted=True)] = ""
