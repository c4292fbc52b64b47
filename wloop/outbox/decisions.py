"""What can be decided about a draft. Each decision is made under the draft's claim."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from wloop.api import Refused
from wloop.jobs.claims import Busy, Claim, Claims
from wloop.jobs.providers import Providers
from wloop.outbox.drafts import APPROVED, Draft, Drafts
from wloop.outbox.payloads import Edits, part_named, revise
from wloop.outbox.sending import Sending
from wloop.outbox.verdicts import Verdict

Tell = Callable[[str], None]


class Outbox:
    def __init__(self, drafts: Drafts, providers: Providers, claims: Claims) -> None:
        self.drafts = drafts
        self._providers = providers
        self._claims = claims

    def recover(self) -> None:
        """Mark what a crash left `sending` as `unknown`."""
        for draft in self.drafts.find(["sending"]):
            with suppress(Busy), self._own(draft):
                pass

    def refresh(self, draft: Draft) -> Draft:
        """Learn whether the draft has gone stale. Delivery asks again, so this may fail."""
        with suppress(Refused):
            self._providers.read(draft.target)
        return self.drafts.get(draft.id)

    def approve(
        self, shown: Draft, actor: str, *, stale: bool = False, tell: Tell = print
    ) -> Draft:
        """Approve the draft as it was shown, and send it.

        With `stale`, the approval holds for the state of the unit that was shown with it.
        """
        with self._own(shown) as (claim, sending):
            draft = sending.draft
            draft.expect("held", *APPROVED)
            _unchanged(draft, shown)
            if draft.turn_state == "started":
                raise Refused(
                    "turn_running", f"turn {draft.turn} is still working on {draft.subject}"
                )
            if draft.state == "held":
                basis = shown.current_basis if stale else draft.basis
                sending.draft = self._queue(claim, draft, actor, basis)
            sending.deliver(force=False, tell=tell)
            return sending.draft

    def follow(self, judged: Draft, verdict: Verdict, tell: Tell) -> None:
        """Do what the approval tables say, unless a person has decided in the meantime."""
        with self._own(judged) as (claim, sending):
            draft = sending.draft
            if (draft.state, draft.gate) != ("held", judged.gate):
                return
            if verdict.mode in ("send", "run"):
                sending.draft = self._queue(claim, draft, f"rule:{verdict.rule}", draft.basis)
                sending.deliver(force=False, tell=tell)
                return
            with claim.write():
                if verdict.mode == "dry_run":
                    self.drafts.shelve(draft, verdict.rule)
                elif verdict.mode == "delay":
                    self.drafts.delay(draft, verdict.rule, verdict.window)
                elif verdict.note:
                    self.drafts.log(draft, "held", "wloop", note=verdict.note)
                    self.drafts.change(draft, note=verdict.note)

    def retry(self, draft: Draft, actor: str, *, force: bool = False, tell: Tell = print) -> Draft:
        """Go on with a draft that was approved but is not known to have arrived."""
        with self._own(draft) as (claim, sending):
            sending.draft.expect(*APPROVED)
            with claim.write():
                self.drafts.log(draft, "retried", actor, force=force)
            sending.deliver(force=force, tell=tell)
            return sending.draft

    def edit(self, shown: Draft, edits: Edits, actor: str, reason: str = "") -> Draft:
        with self._own(shown) as (claim, sending):
            draft = sending.draft
            draft.expect_editable()
            _unchanged(draft, shown)
            before = self.drafts.payload(draft)
            payload = revise(before, edits).model_dump(mode="json", by_alias=True)
            if payload == draft.payload:
                return draft
            parts = [part_named(before.parts(), name) for name in edits]
            changes = [
                {
                    "part": p.name,
                    "path": p.path,
                    "line": p.line,
                    "was": p.text,
                    "now": edits[p.name],
                }
                for p in parts
            ]
            with claim.write():
                self.drafts.log(draft, "edited", actor, changes=changes, note=reason)
                return self.drafts.hold_again(draft, actor, payload)

    def discard(self, draft: Draft, actor: str, reason: str) -> Draft:
        with self._own(draft) as (claim, sending):
            sending.draft.expect("held", "dry_run", *APPROVED)
            if sending.draft.attempt:
                with suppress(Refused):
                    sending.find_receipt()
            draft = sending.draft
            draft.expect("held", "dry_run", *APPROVED)
            with claim.write():
                self.drafts.decide(draft, "rejected", actor, reason=reason)
                unsure = draft.state == "unknown"
                self.drafts.log(draft, "discarded", actor, note=reason, maybe_posted=unsure)
                return self.drafts.change(draft, state="discarded", note=reason)

    def withdraw(self, draft: Draft, turn: Claim) -> Draft:
        """Take a draft back, for the turn that proposed it."""
        with self._own(draft) as (claim, sending), turn.write(), claim.write():
            draft = sending.draft
            draft.expect("held", "dry_run")
            self.drafts.decide(draft, "superseded", draft.proposer)
            self.drafts.log(draft, "withdrawn", draft.proposer)
            return self.drafts.change(draft, state="withdrawn")

    def _queue(self, claim: Claim, draft: Draft, actor: str, basis: str) -> Draft:
        with claim.write():
            self.drafts.decide(draft, "approved", actor, basis=basis)
            self.drafts.log(draft, "approved", actor, digest=draft.digest, basis=basis)
            return self.drafts.change(draft, state="queued", note=None)

    @contextmanager
    def _own(self, draft: Draft) -> Iterator[tuple[Claim, Sending]]:
        with self._claims.hold(draft.subject) as claim:
            sending = Sending(self.drafts, self._providers, claim, self.drafts.get(draft.id))
            sending.recover()
            yield claim, sending


def _unchanged(draft: Draft, shown: Draft) -> None:
    if draft.digest != shown.digest:
        raise Refused("draft_changed", f"{draft.subject} was edited after you saw it; look again")
