"""What can be decided about a draft. Each decision is made under the claims of its group."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from wloop.api import Refused
from wloop.jobs.claims import Busy, Claim, Claims
from wloop.jobs.providers import Providers
from wloop.outbox import groups
from wloop.outbox.attempts import Attempts
from wloop.outbox.draft import APPROVED, HANDED, Draft, gate_digest
from wloop.outbox.drafts import Drafts
from wloop.outbox.drift import Drift
from wloop.outbox.payloads import Edits, part_named, revise
from wloop.outbox.sending import Sending
from wloop.outbox.verdicts import Verdict
from wloop.workspaces.whereabouts import Whereabouts

Tell = Callable[[str], None]


class Outbox:
    def __init__(self, drafts: Drafts, providers: Providers, claims: Claims) -> None:
        self.drafts = drafts
        self.changes = Drift(providers)
        self._providers = providers
        self._claims = claims
        self._machines = Whereabouts(drafts.store, claims.machine)
        self._attempts = Attempts(drafts.store, claims.machine)

    def sender_of(self, draft: Draft) -> str:
        """The machine that has what leads its group, such as a push's commits. Otherwise any."""
        lead = draft.members[0]
        if self._machines.here and self.drafts.leads(lead):
            return self._machines.of_turn(lead.turn)
        return ""

    def recover(self) -> None:
        """Mark what a crash left `sending` as `unknown`."""
        for draft in self.drafts.find(["sending"]):
            with suppress(Busy), self._own(draft):
                pass
        self.note_ended_calls()

    def note_ended_calls(self) -> None:
        """Store the end of each call that this machine made, and could not tell of at the time."""
        for attempt in self._attempts.ended():
            if not (found := self.drafts.find(id=attempt.draft_id)):
                attempt.forget()
            # Without its provider, the write window is not known.
            elif found[0].target.provider in self._providers.registry.providers:
                with suppress(Busy), self._own(found[0]):
                    attempt.forget()

    def refresh(self, draft: Draft) -> Draft:
        """Learn whether the draft has gone stale. Delivery asks again, so this may fail."""
        with suppress(Refused):
            self._providers.read(draft.target)
        return self.drafts.get(draft.id)

    def approve(
        self, shown: Draft, actor: str, *, stale: bool = False, tell: Tell = print
    ) -> Draft:
        """Approve the draft and its group as they were shown, and send them.

        With `stale`, the approval holds for the state of the unit that was shown with it.
        """
        with self._own_group(shown) as (claim, sendings):
            draft = self.drafts.get(shown.id)
            draft.expect("held", *APPROVED)
            _same_group(draft, shown)
            for each in draft.members:
                if each.turn_state == "started":
                    raise Refused(
                        "turn_running", f"turn {each.turn} is still working on {each.subject}"
                    )
            if any(each.state == "held" for each in draft.members):
                self._queue(claim, shown, actor, shown.current_basis if stale else None)
            self._deliver(claim, sendings, tell)
            return self.drafts.get(shown.id)

    def follow(self, judged: Draft, verdict: Verdict, tell: Tell) -> None:
        """Do what the approval tables say, unless a person has decided in the meantime."""
        with self._own_group(judged) as (claim, sendings):
            draft = self.drafts.get(judged.id)
            if (draft.state, draft.gate) != ("held", judged.gate):
                return
            if verdict.mode in ("send", "run"):
                self._queue(claim, judged, f"rule:{verdict.rule}")
                self._deliver(claim, sendings, tell)
                return
            with claim.write():
                if verdict.mode == "dry_run":
                    self.drafts.shelve(draft, verdict.rule)
                elif verdict.mode == "delay":
                    self.drafts.delay(draft, verdict.rule, verdict.window)
                elif verdict.note:
                    self.drafts.hold(draft, verdict.note)

    def retry(self, draft: Draft, actor: str, *, force: bool = False, tell: Tell = print) -> Draft:
        """Go on with a draft that was approved but is not known to have arrived, and its group."""
        with self._own_group(draft) as (claim, sendings):
            (sendings[0].draft if sendings else self.drafts.get(draft.id)).expect(*APPROVED)
            with claim.write():
                self.drafts.log(sendings[0].draft, "retried", actor, force=force)
            self._deliver(claim, sendings, tell, force=force)
            return self.drafts.get(draft.id)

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
                draft = self.drafts.change(draft, state="discarded", note=reason)
                groups.part(self.drafts, draft, actor)
                return draft

    def withdraw(self, draft: Draft, turn: Claim) -> Draft:
        """Take a draft back, for the turn that proposed it."""
        with self._own(draft) as (claim, sending), turn.write(), claim.write():
            draft = sending.draft
            draft.expect("held", "dry_run")
            self.drafts.decide(draft, "superseded", draft.proposer)
            self.drafts.log(draft, "withdrawn", draft.proposer)
            draft = self.drafts.change(draft, state="withdrawn")
            groups.part(self.drafts, draft, draft.proposer)
            return draft

    def retire(self, draft: Draft, actor: str, reason: str) -> None:
        """Withdraw a held draft and its group for a workflow, unless a person has worked on it."""
        with self._own_group(draft) as (claim, _), claim.write():
            members = self.drafts.get(draft.id).members
            for each in members:
                each.expect("held")
                if each.attempt or each.led or self.drafts.edited(each):
                    raise Refused("theirs", f"a person has had a hand in {each.subject}")
            for each in members:
                self.drafts.decide(each, "superseded", actor)
                self.drafts.log(each, "withdrawn", actor, note=reason)
                self.drafts.change(each, state="withdrawn", note=reason)

    def _queue(self, claim: Claim, shown: Draft, actor: str, despite: str | None = None) -> None:
        """`despite` is a state of the unit that the person accepts, though it has moved there."""
        with claim.write():
            # A turn adds to a group without its claims.
            draft = self.drafts.get(shown.id)
            _same_group(draft, shown)
            basis = next(b for b in (despite, draft.outdated_basis, draft.basis) if b is not None)
            more: dict[str, object] = {"despite": despite} if despite and draft.led else {}
            if draft.group:
                more["drafts"] = {each.id: each.digest for each in draft.group}
            self.drafts.cover(draft.members)
            self.drafts.decide(draft, "approved", actor, basis=basis, **more)
            for each in draft.members:
                digest = gate_digest(draft.members)
                self.drafts.log(each, "approved", actor, digest=digest, basis=basis)
                if each.state == "held":
                    self.drafts.change(each, state="queued", note=None)

    def _deliver(
        self, claim: Claim, sendings: Sequence[Sending], tell: Tell, *, force: bool = False
    ) -> None:
        """Send each in turn, and stop at the first that is not known to have arrived."""
        for sending in sendings:
            sending.draft = self.drafts.get(sending.draft.id)
            if sending.draft.state in APPROVED and self._hand_over(claim, sending, force):
                return
            if sending.draft.state in APPROVED:
                sending.deliver(force=force, tell=tell)
            if (stuck := sending.draft).state != "sent":
                note = f"it waits for {stuck.subject}, a {stuck.delivery} that is {stuck.state}"
                for each in stuck.group[1:]:
                    with claim.write():
                        self.drafts.change(each, note=note)
                return

    def _hand_over(self, claim: Claim, sending: Sending, force: bool) -> bool:
        """Leave it to another machine's worker, if only that can send it."""
        lead = sending.draft
        if (machine := self.sender_of(lead)) in ("", self._machines.here):
            return False
        with suppress(Refused):
            if lead.attempt and sending.find_receipt():
                return False
        if force:
            self._machines.expect(machine, f"what {lead.subject} sends")
        note = f"{HANDED} {self._machines.describe(machine)}"
        if not self._machines.works(machine):
            note += f"; start one, or run `wloop outbox retry {lead.id}` there"
        with claim.write():
            self.drafts.log(lead, "handed", "wloop", note=note)
            for each in (it for it in lead.members if it.state in APPROVED):
                state = "queued" if each.state == "failed" else each.state
                self.drafts.change(each, state=state, note=note)
        return True

    @contextmanager
    def _own(self, draft: Draft) -> Iterator[tuple[Claim, Sending]]:
        with self._own_group(draft) as (claim, _):
            yield claim, self._sending(claim, draft)

    @contextmanager
    def _own_group(self, draft: Draft) -> Iterator[tuple[Claim, list[Sending]]]:
        """The draft's claim, and a delivery for each open draft of its gate, in order."""
        with ExitStack() as stack:
            claim = stack.enter_context(self._claims.hold(draft.subject))
            sendings = []
            for each in self.drafts.behind(self.drafts.get(draft.id).gate):
                mine = each.id == draft.id
                its = claim if mine else stack.enter_context(self._claims.hold(each.subject))
                sendings.append(self._sending(its, each))
                sendings[-1].recover()
            yield claim, sendings

    def _sending(self, claim: Claim, draft: Draft) -> Sending:
        draft = self.drafts.get(draft.id)
        return Sending(self.drafts, self._providers, self._attempts, claim, draft)


def _same_group(draft: Draft, shown: Draft) -> None:
    _unchanged(draft, shown)
    if gate_digest(draft.members) != gate_digest(shown.members):
        message = f"the drafts that go with {draft.subject} changed after you saw them; look again"
        raise Refused("draft_changed", message)


def _unchanged(draft: Draft, shown: Draft) -> None:
    if draft.digest != shown.digest:
        raise Refused("draft_changed", f"{draft.subject} was edited after you saw it; look again")
