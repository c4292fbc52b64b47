"""Sends an approved draft once. Nothing else in wloop calls a provider's write."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime, timedelta
from typing import TypeVar

import sqlalchemy as sa

from wloop.api import Post, Posted, Publisher, Reader, Refused, Rejected
from wloop.jobs.calls import Overdue
from wloop.jobs.claims import Claim
from wloop.jobs.links import unit_named
from wloop.jobs.providers import Providers
from wloop.outbox.attempts import Attempt, Attempts
from wloop.outbox.draft import UNDONE, Draft
from wloop.outbox.drafts import Drafts
from wloop.store.database import Row
from wloop.store.schema import gates

LONGEST_WAIT = timedelta(minutes=2)
POLL_SECONDS = 5.0
# A refusal can leave a post behind, and a service may take a moment to list it.
LISTING_LAG = timedelta(seconds=5)

Result = TypeVar("Result")


class Sending:
    """The delivery of one draft, by the holder of its claim.

    `deliver` raises nothing for a provider's failure: the draft's state says how it went.
    """

    def __init__(
        self, drafts: Drafts, providers: Providers, attempts: Attempts, claim: Claim, draft: Draft
    ) -> None:
        self._drafts = drafts
        self._providers = providers
        self._attempts = attempts
        self._claim = claim
        self._clock = drafts.store.clock
        self.draft = draft

    def recover(self) -> None:
        """Store what the last sender could not: that it has stopped, and that its call ended."""
        draft = self.draft
        if draft.state in ("sending", "unknown") and draft.over_at is None:
            over_at = self._window_end() if self._call_has_ended() else None
            if draft.state == "sending":
                self._become("unknown", note="wloop stopped while it was sending", over_at=over_at)
            elif over_at:
                note = draft.note if draft.handed else "the earlier attempt has ended"
                self._become("unknown", note=note, over_at=over_at)

    def _call_has_ended(self) -> bool:
        if (running := self._attempts.running(self.draft.id)) is not None:
            return not running
        # A power cut or an older wloop left no file. In a team, the owner that died may only have
        # taken the claim from a sender who is frozen.
        alone = self.draft.state == "sending" and not self._drafts.store.shared
        return alone and self._claim.predecessor_died

    def deliver(self, *, force: bool, tell: Callable[[str], None]) -> None:
        try:
            if self.draft.attempt and not self._earlier_call_left_nothing(force, tell):
                return
            self._pause()
            basis = self._providers.read(self.draft.target).basis
            undone = self._lead_undone(basis)
            post = self._post(self.draft)
        except Refused as error:
            # A commit may have arrived although it failed, so the row may be ahead of this copy.
            if error.code == "store":
                raise
            self._become("unknown" if self.draft.state == "unknown" else "failed", note=str(error))
            return
        attempt = self._attempts.new(self.draft.id)
        try:
            started = self._start(basis, undone, attempt)
        except Exception:
            attempt.end()
            raise
        if started:
            self._publish(post, attempt)

    def _pause(self) -> None:
        pause = self._drafts.delivery(self.draft).pause
        if pause and (last := self._drafts.last_sent_at(self.draft.target.provider)):
            left = min(pause, last + pause - self._clock.now()).total_seconds()
            if left > 0:
                self._clock.sleep(left)

    def _lead_undone(self, basis: str) -> bool:
        """The old state may be the service showing a push late, or someone having undone it."""
        led = self.draft.led
        if not led or basis == led["basis"] or (self.draft.decision or {}).get("despite") == basis:
            return False
        post = self._post(self._drafts.get(led["draft"]))
        return not self._ask(lambda publisher: publisher.verify(post))

    def _earlier_call_left_nothing(self, force: bool, tell: Callable[[str], None]) -> bool:
        while True:
            # Taken before the look: only a look that began after the call ended proves anything.
            over_at, now = self.draft.over_at, self._clock.now()
            if self.find_receipt():
                return False
            if force or (over_at and now >= over_at):
                if self.draft.state == "unknown":
                    self._become("failed", note="the earlier attempt left no post", over_at=now)
                return True
            if over_at is None or over_at - now > LONGEST_WAIT:
                note = "no post was found, but the earlier attempt may still arrive"
                note += f" for {(over_at - now).total_seconds():.0f} s" if over_at else ""
                self._become("unknown", note=f"{note}; --force sends it again regardless")
                return False
            left = (over_at - now).total_seconds()
            tell(f"No post yet. The earlier attempt could still arrive for {left:.0f} s; waiting.")
            self._clock.sleep(min(left, POLL_SECONDS))

    def _start(self, basis: str, undone: bool, attempt: Attempt) -> bool:
        """Commit `sending`, if the approval covers this text and this state of the unit."""
        with self._claim.write():
            draft = self._drafts.get(self.draft.id)
            gate = self._gate(draft.gate)
            approved = (gate.decision or {}).get("drafts", {draft.id: gate.digest}).get(draft.id)
            if gate.state != "approved" or not approved == draft.digest == self.draft.digest:
                note = "the draft changed after the approval"
            elif draft.members[0].id != draft.id:
                note = f"{draft.members[0].subject} has to be sent before it"
            elif basis not in (gate.decision["basis"], draft.led.get("basis")):
                note = f"{draft.target.key} changed after the approval"
            elif undone:
                note = f"what draft {draft.led['draft']} sent ahead of it {UNDONE}"
            elif others := self._drafts.sent_like(draft, since=gate.decided_at):
                note = f"draft {others[-1]}, another {draft.delivery}, was sent after the approval"
            else:
                attempt.begin()
                tried = {"gate": draft.gate, "payload": draft.payload}
                self.draft = self._drafts.change(
                    draft, state="sending", note=None, attempt=tried, over_at=None
                )
                self._drafts.log(draft, "sending", "wloop", note=None, attempt=attempt.id)
                return True
            self.draft = self._drafts.hold_again(draft, "wloop", draft.payload)
            self._become("held", note=note)
            return False

    def _publish(self, post: Post, attempt: Attempt) -> None:
        def publish(publisher: Publisher) -> Posted:
            try:
                # As late as can be: this process may have been frozen since it committed `sending`.
                self._claim.check()
                return publisher.publish(post)
            finally:
                # In the call's own thread, which can outlast the wait for it.
                attempt.end()

        try:
            posted = self._ask(publish)
        except Refused as error:
            over, over_at = isinstance(error, Rejected), None
            if not isinstance(error, Overdue):
                attempt.end()
                over_at = self._clock.now() + LISTING_LAG if over else self._window_end()
            self._become("unknown", note=str(error), over_at=over_at)
            if over_at:
                attempt.forget()
            # Even a refusal can leave a post behind, so the receipt has the last word.
            try:
                if not self.find_receipt() and over:
                    self._become("failed", note=str(error))
            except Refused:
                return
        else:
            self._sent(posted, found=False)
            attempt.forget()

    def find_receipt(self) -> bool:
        """Whether an earlier attempt arrived, in which case the draft is now `sent`."""
        post = self._post(self._as_attempted())
        posted = self._ask(lambda publisher: publisher.verify(post))
        if posted:
            self._sent(posted, found=True)
        return bool(posted)

    def _sent(self, posted: Posted, *, found: bool) -> None:
        draft = self._as_attempted()
        gate = self._gate(draft.gate)
        late = "the version from before your edits had already arrived, so they were not sent"
        notes = [late if draft.payload != self.draft.payload else "", posted.warning]
        with self._claim.write():
            current = self._drafts.get(draft.id)
            if not current.group:
                self._drafts.decide(current, "superseded", "wloop")
            elif self._drafts.leads(draft):
                after = self._drafts.payload(draft).basis_after(gate.decision["basis"])
                self._drafts.note_led(current, after)
            self.draft = self._drafts.change(
                draft,
                state="sent",
                gate=draft.gate,
                payload=draft.payload,
                posted=asdict(posted),
                note="; ".join(filter(None, notes)) or None,
            )
            self._drafts.log(
                draft,
                "sent",
                gate.decided_by,
                url=posted.url,
                turn=draft.turn,
                digest=gate.digest,
                approved_at=gate.decided_at.isoformat(),
                found_by_receipt=found,
            )
            self._providers.apply(draft.effects, draft.target, draft.basis, draft.id)
            if draft.holder:
                self._providers.links.add(unit_named(draft.holder), draft.target, "posted")

    def _become(self, state: str, note: str | None = None, **values: object) -> None:
        with self._claim.write():
            self.draft = self._drafts.change(self.draft, state=state, note=note, **values)
            self._drafts.log(self.draft, state, "wloop", note=note)

    def _as_attempted(self) -> Draft:
        # A post that turns up after an edit holds the text from before the edit.
        return replace(self.draft, **(self.draft.attempt or {}))

    def _post(self, draft: Draft) -> Post:
        payload = self._drafts.payload(draft)
        return Post(
            key=draft.target.key, delivery=draft.delivery, payload=payload, receipt=draft.receipt
        )

    def _gate(self, gate_id: str) -> Row:
        return self._drafts.store.rows(sa.select(gates).filter_by(id=gate_id))[0]

    def _window_end(self) -> datetime | None:
        provider = self._providers.registry.providers.get(self.draft.target.provider)
        if provider is None or provider.write_window is None:
            return None
        return self._clock.now() + provider.write_window

    def _ask(self, work: Callable[[Publisher], Result]) -> Result:
        def publishing(connection: Reader) -> Result:
            if not isinstance(connection, Publisher):
                raise Rejected("no_publisher", "the provider lacks publish or verify")
            return work(connection)

        return self._providers.call(self.draft.target.provider, publishing)
