"""Reads a gh command line and routes it."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from wloop.api import Refused, TurnContext
from wloop_plugin_github.changes import changes_of
from wloop_plugin_github.connection import GitHub, connect
from wloop_plugin_github.gh import api, views
from wloop_plugin_github.keys import Key, parse_key

MAX_OUTPUT = 2_000_000
USAGE = """This gh is wloop's own, and only reads this turn's repository:
  gh pr view [NUMBER | URL] [--comments] [--json FIELD,...]
  gh pr diff [--name-only]
  gh pr checks [NUMBER | URL]
  gh issue view NUMBER
  gh api repos/{owner}/{repo}/PATH [--paginate]
To publish anything, propose it with the draft_propose tool, and a person will decide."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refused("gh_usage", f"gh: {message}\n{USAGE}")


def run(turn: TurnContext, args: Sequence[str]) -> str:
    if not args or {"-h", "--help", "--version"} & set(args) or args[0] == "help":
        return f"{USAGE}\n"
    options = _parse(args)
    github, key = connect(turn.host), Key.of(turn.unit.key)
    if options.repo and options.repo.lower().split("/")[-2:] != [key.owner, key.name]:
        raise Refused("gh_scope", f"gh: this turn can read only {key.repo}")
    if args[0] == "api":
        output = api.read(github.client, key, options)
    elif args[0] == "issue":
        output = views.issue(
            github.client, _chosen(github, key, options.target.replace("/issues/", "/pull/"))
        )
    else:
        output = _pull(turn, github, _chosen(github, key, options.target), args[1], options)
    if len(output) > MAX_OUTPUT:
        output = f"{output[:MAX_OUTPUT]}\n[cut: {len(output) - MAX_OUTPUT:,} more characters]"
    return output if output.endswith("\n") else f"{output}\n"


def _parse(args: Sequence[str]) -> argparse.Namespace:
    parser = Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("target", nargs="?", default="")
    parser.add_argument("-R", "--repo")
    parser.add_argument("-q", "--jq", "-t", "--template", dest="filter")
    command = "api" if args[0] == "api" else " ".join(args[:2])
    if command == "api":
        parser.add_argument("-X", "--method", type=str.upper)
        parser.add_argument("-f", "-F", "--field", "--raw-field", action="append", default=[])
        parser.add_argument("-H", "--header", action="append", default=[])
        parser.add_argument("--paginate", action="store_true")
    elif command in ("pr view", "issue view"):
        parser.add_argument("-c", "--comments", action="store_true")
        parser.add_argument("--json")
    elif command == "pr diff":
        parser.add_argument("--name-only", action="store_true")
        parser.add_argument("--patch", action="store_true")
        parser.add_argument("--color")
    elif command != "pr checks":
        parser.error(f"`{command}` is not available in a turn")
    options = parser.parse_args(args[len(command.split()) :])
    if options.filter:
        # A jq program can read the environment, and here that is the one with the token in it.
        parser.error("--jq and --template are not available; pipe the JSON to another program")
    return options


def _chosen(github: GitHub, key: Key, target: str) -> Key:
    if not target:
        return key
    chosen = Key.of(
        parse_key(f"{key.repo}#{target.removeprefix('#')}")
        or parse_key(target)
        or github.locate(target)
    )
    if chosen.repo != key.repo:
        raise Refused("gh_scope", f"gh: this turn can read only {key.repo}")
    return chosen


def _pull(
    turn: TurnContext, github: GitHub, key: Key, verb: str, options: argparse.Namespace
) -> str:
    if verb == "checks":
        return views.checks(github.client, key)
    if verb == "view" and options.json is not None:
        return views.as_json(github.client, key, options.json.split(","))
    if verb == "view":
        return views.view(github.client, key, comments=options.comments)
    if turn.checkout is None or str(key) != turn.unit.key:
        raise Refused("gh_scope", "gh: only the pull request that is checked out has a diff here")
    files = changes_of(turn.host, turn.checkout).files.values()
    if options.name_only:
        return "\n".join(change.path for change in files)
    return "".join(c.patch + (f"[omitted: {c.omitted}]\n" if c.omitted else "") for c in files)
