"""`wloop token`, and `wloop open` with no unit."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, new_app, open_engine, say, say_json, say_table, tell, when
from wloop.services.actors import person, refuse_an_agent

if TYPE_CHECKING:
    from wloop.services.access import Access
    from wloop.services.engine import Engine
    from wloop.store.named_tokens import NamedTokens

app = new_app(help="The tokens that open the daemon's API.")


@app.command()
def show(
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Replace it, and sign every browser out.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the token, which can do all that you can."""
    with open_engine() as engine:
        token = _access(engine).token(person(), rotate=rotate)
    if as_json:
        say_json({"token": token})
    else:
        print(token)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Whose it is, as the log will name them.")],
    role: Annotated[
        Literal["viewer", "approver"], typer.Option(help="A viewer reads; an approver decides too.")
    ],
    as_json: AsJson = False,
) -> None:
    """Make a token for a teammate or a program. It is shown only now."""
    with open_engine() as engine:
        token = _named(engine).add(name, role, person())
    if as_json:
        say_json({"id": name, "state": "active", "role": role, "token": token})
    else:
        tell(f"The {role} token of {name}. It is not kept, so pass it on now.")
        print(token)


@app.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """Show who has a token, and in which role."""
    with open_engine() as engine:
        rows = _named(engine).all()
    if as_json:
        about = ({"id": it.name, "role": it.role, "created_at": it.created_at} for it in rows)
        say_json([{**each, "state": "active"} for each in about])
    elif rows:
        say_table(["NAME", "ROLE", "ADDED"], [(r.name, r.role, when(r.created_at)) for r in rows])
    else:
        tell("Nobody else has a token. To make one: wloop token add NAME --role viewer")


@app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a token, with its browser sessions and streams."""
    with open_engine() as engine:
        _named(engine).revoke(name, person())
    if as_json:
        say_json({"id": name, "state": "revoked"})
    else:
        say(f"The token of {name} opens nothing now.")


def open_cockpit(
    unit: Annotated[
        str, typer.Argument(help="Needs wloop-plugin-session.", show_default=False)
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Only print the link.")] = False,
) -> None:
    """Open the cockpit, or take a unit's conversation into tmux."""
    import webbrowser

    from wloop.services import daemon

    if unit:
        raise Refused("no_plugin", "`wloop open UNIT` needs wloop-plugin-session; install it")
    with open_engine() as engine:
        access = _access(engine)
        if not (address := daemon.address(engine.store)):
            raise Refused("not_running", "the cockpit needs the daemon; start it: wloop serve")
        link = access.link(address, person())
    if as_json:
        say_json({"url": link})
    elif webbrowser.open(link):
        say(f"Opened the cockpit at {address}. For another browser: wloop open --json")
    else:
        tell("Open this link within two minutes. It works once.")
        print(link)


def _named(engine: "Engine") -> "NamedTokens":
    from wloop.store.named_tokens import NamedTokens

    refuse_an_agent(engine)
    return NamedTokens(engine.store)


def _access(engine: "Engine") -> "Access":
    from wloop.services.access import Access

    refuse_an_agent(engine)
    return Access(engine.store)
