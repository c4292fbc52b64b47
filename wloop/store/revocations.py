"""Keeps a restore from bringing back a token that was revoked or rotated after the backup."""

import sqlalchemy as sa

from wloop.store.database import Row, Store
from wloop.store.schema import events, named_tokens, tokens

ENDINGS = {"token.revoked": named_tokens, "token.rotated": tokens}
"""The event that ends a token, and the table that has such tokens."""


def carry_over(replaced: Store, backup: Store, actor: str) -> list[str]:
    """End each token of `backup` that `replaced` has seen end, and return their names.

    Where `replaced` has a newer token of that name, `backup` gets it.
    """
    ended = []
    with backup.write() as connection:
        for kind, table in ENDINGS.items():
            for old in backup.rows(table.select()):
                new = replaced.row(table, name=old.name)
                if new == old or not _has_ended(replaced, kind, old):
                    continue
                connection.execute(table.delete().filter_by(name=old.name))
                if new:
                    backup.insert(table, **new._asdict())
                # The log that told of it is about to go, and the next restore must know too.
                backup.log(kind, old.name, None, actor, note="since the backup")
                ended.append(old.name)
    return sorted(ended)


def _has_ended(store: Store, kind: str, token: Row) -> bool:
    endings = sa.select(events.c.id).filter_by(kind=kind, subject=token.name)
    return bool(store.rows(endings.where(events.c.at >= token.created_at).limit(1)))
