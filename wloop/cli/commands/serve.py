"""`wloop serve`."""

import os
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 47800,
    as_json: Annotated[bool, typer.Option("--json", help="Print each event as JSON.")] = False,
) -> None:
    """Run the daemon, which syncs, runs workflows, takes webhooks and serves the cockpit."""
    from wloop.cli.daemon_log import daemon_log
    from wloop.server import opening

    with daemon_log(as_json) as show:
        opening.serve(host, port, show, os._exit)
