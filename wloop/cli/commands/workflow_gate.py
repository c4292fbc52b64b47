"""`wloop workflow url` and `wloop workflow gate`."""

import os
import re
import sys
from typing import Annotated

import typer

from wloop.cli.output import AsJson, open_engine, say_json

VARIABLE = "WLOOP_GATE_URL"
MAX_STDIN = 1_000_000


def url(
    name: Annotated[str, typer.Argument(help="A workflow that has a [release_gate].")],
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the token.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a release gate's URL, with its token."""
    from wloop.services import actors, releases

    with open_engine() as engine:
        found = releases.url(engine, name, actors.person(), rotate=rotate)
    if as_json:
        say_json({"name": name, "url": found})
    else:
        print(found)


def gate(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="URL [REQUEST]...",
            help=f"The URL may be in {VARIABLE} instead, and the request on stdin.",
        ),
    ] = None,
    wait: Annotated[int, typer.Option(min=1, help="Seconds until the run is stopped.")] = 1800,
    blocked: Annotated[
        int, typer.Option(min=0, max=255, metavar="CODE", help="The exit status for blocked.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Call a release gate from CI. Exits 0 for pass, 1 for fail, and 2 with no verdict."""
    from wloop.cli import release_client as client

    words, address = words or [], os.environ.get(VARIABLE, "")
    # A request may start with a link too.
    if words and (not address or re.search(r"[?&]token=|://\S+/(gate|fire)/?($|\?)", words[0])):
        address, *words = words
    try:
        if not address:
            raise client.Broken(f"give the gate's URL, or set {VARIABLE}")
        target = client.Target(address)
        answer = target.call(" ".join(words).encode() or _piped(), min(wait, client.MAX_WAIT))
    except (client.Broken, OSError) as error:
        print(f"wloop: {client.plain(error)}", file=sys.stderr)
        raise typer.Exit(client.BROKEN) from None
    if as_json:
        say_json(answer)
    else:
        print(*client.lines(answer), sep="\n")
    raise typer.Exit(client.status_of(answer, blocked))


def _piped() -> bytes:
    return b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_STDIN)
