"""Adds up spend. The drivers use it, and they are loaded without the store."""

from wloop.api import Spend


def total(*parts: Spend) -> Spend:
    return Spend(
        usd=sum(part.usd for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        estimated=any(part.estimated for part in parts),
    )
