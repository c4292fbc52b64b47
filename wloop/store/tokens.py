"""The secrets that let an outside caller in, each under the name of what it opens."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

from wloop.lang.masking import conceal
from wloop.store.database import Store
from wloop.store.schema import tokens

BYTES = 24


@dataclass(frozen=True)
class Tokens:
    store: Store

    def get(self, name: str, actor: str, *, rotate: bool = False) -> str:
        """It is minted if there is none yet."""
        with self.store.write():
            row = self.store.row(tokens, name=name)
            if row and not rotate:
                return conceal(row.token)
            token = conceal(secrets.token_urlsafe(BYTES))
            self.store.put(tokens, {"name": name}, token=token, created_at=self.store.clock.now())
            self.store.log("token.rotated" if row else "token.minted", name, None, actor)
            return token

    def opens(self, name: str, offered: str) -> bool:
        row = self.store.row(tokens, name=name)
        given = offered.encode(errors="replace")
        return row is not None and secrets.compare_digest(conceal(row.token).encode(), given)

    def find(self, name: str) -> str | None:
        row = self.store.row(tokens, name=name)
        return conceal(row.token) if row else None

    def conceal_all(self) -> None:
        for row in self.store.rows(tokens.select()):
            conceal(row.token)

    def keep(self, name: str) -> None:
        """Store a one-time secret, which is the name itself, for `take` to find."""
        self.store.insert(tokens, name=name, token="", created_at=self.store.clock.now())

    def take(self, name: str, life: timedelta) -> bool:
        """Whether it was there and young enough. Only one caller is ever told so."""
        # A stranger's guess does not get to take the lock for writing.
        if self.find(name) is None:
            return False
        young = tokens.c.created_at > self.store.clock.now() - life
        with self.store.write() as connection:
            return (
                connection.execute(tokens.delete().filter_by(name=name).where(young)).rowcount > 0
            )

    def expire(self, prefix: str, life: timedelta) -> None:
        old = tokens.c.created_at <= self.store.clock.now() - life
        with self.store.write() as connection:
            connection.execute(tokens.delete().where(tokens.c.name.startswith(prefix), old))
