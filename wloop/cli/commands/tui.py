"""`wloop tui`."""

from contextlib import closing

import typer

from wloop.api import Refused
from wloop.cli.output import interactive
from wloop.services.actors import refuse_an_agent


def tui() -> None:
    """Work through the board and the outbox by keyboard. It needs no daemon."""
    from wloop.tui.link import Link

    with closing(Link()) as link:
        refuse_an_agent(link.engine)
        if not interactive():
            raise Refused("no_terminal", "tui needs a terminal; `wloop status` prints the board")
        from wloop.tui.app import Client

        client = Client(link)
        client.run()
    raise typer.Exit(client.return_code or 0)
