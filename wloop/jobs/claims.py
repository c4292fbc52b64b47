"""Work has one owner: a claim is an owner, an epoch and a lease, checked on every write."""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import sqlalchemy as sa

from wloop.api import Refused
from wloop.store.database import Store
from wloop.store.locks import is_locked, locked
from wloop.store.machines import check_clock, this_machine
from wloop.store.schema import claims

LEASE = timedelta(seconds=60)


class Busy(Refused):
    """Someone else holds the claim."""


@dataclass(frozen=True)
class Claim:
    store: Store
    subject: str
    owner: str
    epoch: int
    predecessor_died: bool
    """It was taken from a process that is certainly gone, not merely silent."""
    lease: timedelta = LEASE

    @contextmanager
    def write(self) -> Iterator[None]:
        """A transaction that commits only while this claim holds."""
        with self.store.write():
            if not self._set(lease_until=self.store.clock.now() + self.lease):
                raise self._lost()
            yield

    def check(self) -> None:
        """Raise if it has been taken over, which only in a team can happen to a living owner."""
        if self.store.shared:
            row = self.store.row(claims, subject=self.subject)
            if not row or (row.owner, row.epoch) != (self.owner, self.epoch):
                raise self._lost()

    def _lost(self) -> Refused:
        return Refused("claim_lost", f"another wloop has taken over {self.subject}")

    def release(self) -> None:
        with self.store.write(aside=True):
            self._set(owner=None)

    def _set(self, **values: object) -> bool:
        mine = {"subject": self.subject, "owner": self.owner, "epoch": self.epoch}
        return self.store.update(claims, mine, **values)


class Claims:
    """The claims of this process.

    While it lives it holds a lock on a file in `directory`. That tells others on this machine at
    once that it has died, and that it has not when its lease ran out during a laptop's sleep. In a
    team, others cannot wait for a sleeper, so there a lease that has run out always counts.
    """

    def __init__(self, store: Store, directory: Path, lease: timedelta = LEASE) -> None:
        if store.shared:
            check_clock(store)
        self._store = store
        self.lease = lease
        self._holding: set[tuple[str, int]] = set()
        self._untidy = False
        """A transaction failed, so a row may name this owner for something that it has let go."""
        self.machine = this_machine(store)
        # A copied home has the locks of the original's living owners, and nobody holds those.
        self._directory = directory = directory / self.machine
        self._owner = f"{os.getpid()}-{secrets.token_hex(8)}"
        self._closed = threading.Event()
        self._life = ExitStack()
        self._life.enter_context(locked(directory / self._owner))
        self._heart = threading.Thread(target=self._renew, daemon=True)
        self._heart.start()

    def close(self) -> None:
        self._closed.set()
        self._heart.join()
        with self._life, suppress(Refused):
            self._forget(self._owner)

    @contextmanager
    def hold(self, subject: str) -> Iterator[Claim]:
        """Own `subject`, or raise `Busy`.

        Ctrl-C does not release it: a call may still be in flight until the process is gone.
        """
        claim = self._take(subject)
        try:
            yield claim
        except Exception:
            self._release(claim)
            raise
        self._release(claim)

    def held(self, subject: str) -> bool:
        """Whether someone owns it now. By the time the caller acts, that may have changed."""
        row = self._store.row(claims, subject=subject)
        return bool(row and row.owner and self._lives(row.owner, row.lease_until))

    def all_held(self) -> set[str]:
        return {subject for subject, lives in self._owned().items() if lives}

    def lapsed(self) -> list[str]:
        """The subjects whose owners are dead or silent."""
        return [subject for subject, lives in self._owned().items() if not lives]

    def revoke(self, subject: str) -> bool:
        """Unless its owner has been heard from again. One that was frozen can write no more."""
        with self._store.write():
            return not self.held(subject) and self._store.update(
                claims, {"subject": subject}, owner=None
            )

    def _owned(self) -> dict[str, bool]:
        """Whether each subject that has an owner has a living one."""
        rows = self._store.rows(sa.select(claims).where(claims.c.owner.is_not(None)))
        return {row.subject: self._lives(row.owner, row.lease_until) for row in rows}

    def _lives(self, owner: str, lease_until: datetime) -> bool:
        alive = is_locked(self._directory / owner)
        if alive is None or (alive and self._store.shared):
            return lease_until > self._store.clock.now()
        return alive

    def _release(self, claim: Claim) -> None:
        try:
            claim.release()
        except Refused:
            self._untidy = True
        finally:
            self._holding.discard((claim.subject, claim.epoch))

    def _take(self, subject: str) -> Claim:
        store, taken = self._store, None
        try:
            with store.write():
                row = store.row(claims, subject=subject)
                before, epoch = (row.owner, row.epoch + 1) if row else (None, 1)
                died = bool(row and before and self._died(subject, before, row.lease_until))
                self._holding.add(taken := (subject, epoch))
                until = store.clock.now() + self.lease
                mine = {"owner": self._owner, "epoch": epoch, "lease_until": until}
                # `put` would try the update first, which is one more statement under the lock.
                if row:
                    store.update(claims, {"subject": subject}, **mine)
                else:
                    store.insert(claims, subject=subject, **mine)
            if before and died:
                self._forget(before)
        except Refused:
            if taken:
                self._holding.discard(taken)
                self._untidy = True
            raise
        return Claim(store, subject, self._owner, epoch, died, self.lease)

    def _died(self, subject: str, owner: str, lease_until: datetime) -> bool:
        if self._lives(owner, lease_until):
            process = owner.partition("-")[0]
            raise Busy("busy", f"{subject} is in the hands of another wloop (process {process})")
        return is_locked(self._directory / owner) is False

    def _forget(self, owner: str) -> None:
        if not self._store.rows(sa.select(claims.c.subject).filter_by(owner=owner).limit(1)):
            (self._directory / owner).unlink(missing_ok=True)

    def _renew(self) -> None:
        while not self._closed.wait(self.lease.total_seconds() / 4):
            untidy, self._untidy = self._untidy, False
            try:
                if untidy or self._holding:
                    with self._store.write():
                        until = self._store.clock.now() + self.lease
                        self._store.update(claims, {"owner": self._owner}, lease_until=until)
                        self._let_go_of_strays()
            except Refused:
                self._untidy = True

    def _let_go_of_strays(self) -> None:
        store = self._store
        # In a team it lapses, so that the one who leads also settles what it has left.
        end = {"lease_until": store.clock.now()} if store.shared else {"owner": None}
        for row in store.rows(sa.select(claims).filter_by(owner=self._owner)):
            if (row.subject, row.epoch) not in self._holding:
                store.update(claims, {"subject": row.subject}, **end)
