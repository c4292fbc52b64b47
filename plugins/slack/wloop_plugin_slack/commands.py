"""`wloop slack`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from getpass import getpass
from typing import Annotated

import typer

from wloop.api import Host, Refused, Terminal
from wloop_plugin_slack import credentials
from wloop_plugin_slack.account import BOT, check_app_token, identify, user_client
from wloop_plugin_slack.client import Client, Json
from wloop_plugin_slack.credentials import VARIABLES, Variable, find_token, source_of
from wloop_plugin_slack.manifest import MANIFEST, creation_link
from wloop_plugin_slack.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Mistake = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="< FILE")]

MAX_INPUT = 4_096
CHANNELS_SHOWN = 20
STEPS = (
    "1. Open this link, choose your workspace, and create the app:",
    "   {link}",
    "2. On its OAuth & Permissions page, install it, and copy the User OAuth Token.",
    "3. To hear of messages at once, go to Basic Information, and generate an App-Level Token",
    "   with the scope connections:write. Without one, wloop polls.",
)


def login(host: Host, terminal: Terminal, words: Mistake = None, as_json: AsJson = False) -> None:
    """Make your own Slack app, and keep its tokens in your keyring. They can come from stdin."""
    if words:
        # The parser's own complaint would print the token.
        raise Refused(
            "invalid", "other users can see arguments; give a token when asked or on stdin"
        )
    settings = host.config(Settings)
    credentials.require_keyring()
    tokens = _sorted(_ask(terminal))
    account = identify(Client(settings.api_url, tokens["SLACK_TOKEN"], host.now))
    account.require_scopes()
    if app := tokens.get("SLACK_APP_TOKEN"):
        check_app_token(host, settings, app)
    credentials.keep(host, settings, tokens)
    if as_json:
        terminal.json(asdict(account) | {"kept": [*tokens]})
    else:
        terminal.say(f"Logged in as {account}, {'with' if app else 'without'} Socket Mode.")
    _tell_what_is_set(host, terminal)
    terminal.tell("If the daemon is running, restart it.")


def logout(host: Host, terminal: Terminal, as_json: AsJson = False) -> None:
    """Take the tokens out of your keyring. To revoke them, remove the app in Slack."""
    removed = credentials.forget(host, host.config(Settings))
    if as_json:
        terminal.json({"removed": removed})
    elif removed:
        terminal.say("Logged out. A daemon that is running keeps its token until it stops.")
    else:
        terminal.say("No token was kept in the keyring.")
    _tell_what_is_set(host, terminal)


def status(host: Host, terminal: Terminal, as_json: AsJson = False) -> None:
    """Say whom wloop posts as, what it sees, and whether Socket Mode is set up."""
    settings = host.config(Settings)
    account = identify(client := user_client(host, settings))
    source = source_of(host, settings, "SLACK_TOKEN")
    channels, direct, unlisted = _conversations(client)
    socket = _socket_mode(host, settings)
    if as_json:
        seen = {"channels": channels, "direct": direct, "channels_problem": unlisted}
        terminal.json(asdict(account) | {"token_source": source, **seen, "socket_mode": socket})
        return
    names = [f"#{each['name']}" for each in channels[:CHANNELS_SHOWN]]
    names += [f"and {more} more"] if (more := len(channels) - len(names)) else []
    terminal.say(f"Posts as:     {account} ({account.url})")
    terminal.say(f"Token:        from the {source}")
    terminal.say(f"Channels:     {unlisted or ', '.join(names) or 'none'}")
    if not unlisted:
        terminal.say(f"DMs:          {direct}")
    working = f"set up, with the app token from the {socket['source']}"
    terminal.say(f"Socket Mode:  {socket['problem'] or working}")
    if account.missing_scopes:
        terminal.say(f"Lacks scopes: {', '.join(account.missing_scopes)}")


def manifest(terminal: Terminal, as_json: AsJson = False) -> None:
    """Print the manifest of the Slack app. With --json, the link that makes the app too."""
    terminal.json({"manifest": MANIFEST, "link": creation_link()} if as_json else MANIFEST)


def _typing() -> bool:
    """Unlike `Terminal.interactive`, this holds when the result goes into a pipe."""
    return sys.stdin.isatty()


def _ask(terminal: Terminal) -> str:
    if not _typing():
        return sys.stdin.buffer.read(MAX_INPUT + 1).decode("utf-8-sig", "replace")
    for step in STEPS:
        terminal.tell(step.format(link=creation_link()))
    try:
        user = getpass("User OAuth Token (xoxp-, not shown): ")
        return user + " " + getpass("App-Level Token (xapp-, or Enter for none): ")
    except EOFError:
        return ""


def _sorted(text: str) -> dict[Variable, str]:
    """No refusal quotes the input, which may be a token of some other kind."""
    if len(text) > MAX_INPUT:
        raise Refused("invalid", f"the input is over {MAX_INPUT:,} bytes; give only the tokens")
    tokens: dict[Variable, str] = {}
    for word in text.split():
        if word.startswith("xoxb-"):
            raise Refused("bot_token", BOT)
        if word.startswith("xoxe"):
            raise Refused("invalid", "that token expires in hours; use an app without rotation")
        variable: Variable = "SLACK_APP_TOKEN" if word.startswith("xapp-") else "SLACK_TOKEN"
        if not word.startswith(("xoxp-", "xapp-")) or tokens.setdefault(variable, word) != word:
            raise Refused("invalid", "give one xoxp- token, at most one xapp- token, and no more")
    if "SLACK_TOKEN" not in tokens:
        fix = "run this on a terminal to be shown how to get one"
        raise Refused("invalid", f"no User OAuth Token (xoxp-) was given; {fix}")
    return tokens


def _tell_what_is_set(host: Host, terminal: Terminal) -> None:
    for variable in filter(host.secret, VARIABLES):
        terminal.tell(f"{variable} is set, and wloop uses it before the keyring.")


def _conversations(client: Client) -> tuple[list[Json], int, str]:
    """The person's channels, how many DMs they have, and why that is unknown if it is."""
    asked = {"types": "public_channel,private_channel,im,mpim", "exclude_archived": True}
    try:
        found = list(client.pages("users.conversations", "channels", **asked))
    except Refused as error:
        return [], 0, str(error)
    channels = [
        {"id": it["id"], "name": it["name"], "private": bool(it.get("is_private"))}
        for it in found
        if not (it.get("is_im") or it.get("is_mpim"))
    ]
    return sorted(channels, key=lambda it: it["name"]), len(found) - len(channels), ""


def _socket_mode(host: Host, settings: Settings) -> Json:
    problem = "not set up, so wloop polls; give wloop slack login an app token"
    try:
        if token := find_token(host, settings, "SLACK_APP_TOKEN"):
            check_app_token(host, settings, token)
            problem = ""
    except Refused as error:
        problem = str(error)
    source = source_of(host, settings, "SLACK_APP_TOKEN")
    return {"ready": not problem, "source": source, "problem": problem}


def commands() -> dict[str, Callable[..., None]]:
    return {each.__name__: each for each in (login, logout, status, manifest)}
