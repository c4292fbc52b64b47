"""What an agent can read of Slack: its turn's own conversation, and public channels."""

import re
from itertools import islice

from wloop.api import Refused, TurnContext
from wloop_plugin_slack import locating, stretches, threads
from wloop_plugin_slack.arguments import Read, Search
from wloop_plugin_slack.client import Json, SlackSaidNo
from wloop_plugin_slack.connection import connect
from wloop_plugin_slack.directory import Conversation, Directory
from wloop_plugin_slack.keys import parse_key
from wloop_plugin_slack.messages import said, spoken
from wloop_plugin_slack.reading import entries
from wloop_plugin_slack.transcript import MAX_TEXT, entry, names_in, transcript

MAX_PAGES = 3
NOTHING = "No messages."


def read(turn: TurnContext, given: Read) -> str:
    directory = connect(turn.host).directory
    target = given.target.strip().removeprefix("slack:") or turn.unit.key
    if re.fullmatch(r"#?[\w.-]+", target):
        return _channel(directory, _readable(turn, directory, target), given)
    where, ts = locating.message_at(target.partition("/")[2] if parse_key(target) else target)
    key = locating.key_of(directory, _readable(turn, directory, where), ts)
    thread = threads.fetch(directory, key, turn.host.now())
    shown = zip(thread.messages, entries(thread, directory.me.user_id), strict=True)
    wanted = [text for each, text in shown if not given.before or each.ts < given.before]
    return transcript(wanted, given.limit) or NOTHING


def search(turn: TurnContext, given: Search) -> str:
    directory = connect(turn.host).directory
    # Every operator needs a colon, a bracket or a sign in front, and a word has none.
    if not (terms := re.findall(r"\w[\w.'/-]*", given.query)):
        raise Refused("bad_arguments", "query has no word to search for")
    if given.channel:
        terms.append(f"in:<#{_readable(turn, directory, given.channel)}>")
    if given.writer:
        writer = given.writer.removeprefix("slack:").removeprefix("@")
        writer = directory.me.user_id if writer == "me" else writer
        terms.append(
            f"from:<@{writer}>" if re.fullmatch("[UW][A-Z0-9]+", writer) else f"from:@{writer}"
        )
    terms += [f"{name}:{day}" for name in ("after", "before") if (day := getattr(given, name))]
    matches: list[Json] = []
    for page in range(1, MAX_PAGES + 1):
        found = directory.client.call(
            "search.messages", query=" ".join(terms), sort="timestamp", count=100, page=page
        )["messages"]
        # This, and not the query, is the guard. Not even the number of the others is told.
        matches += [it for it in found["matches"] if _may_see(turn, Conversation.of(it["channel"]))]
        if len(matches) >= given.limit or page >= found.get("paging", {}).get("pages", 1):
            break
    matches = matches[: given.limit]
    names, shown = names_in(list(map(said, matches)), directory), []
    for each in matches:
        where = Conversation.of(each["channel"])
        root = locating.root_in(each.get("permalink", ""), each["ts"])
        note = f"{'' if where.direct else f'#{where.name} '}thread {where.id}/{root}"
        shown.append(entry(said(each), names, directory.me.user_id, note))
    return _newest_first(shown)


def _channel(directory: Directory, where: str, given: Read) -> str:
    found = stretches.history(
        directory, where, **({"latest": given.before} if given.before else {})
    )
    kept = (each for each in found if spoken(each) and each["ts"] != given.before)
    raws = list(islice(kept, given.limit))
    names, shown = names_in(list(map(said, raws)), directory), []
    for each in raws:
        count = each.get("reply_count")
        note = f"replies in {where}/{each['ts']}: {count}" if count else ""
        shown.append(entry(said(each), names, directory.me.user_id, note))
    return _newest_first(shown)


def _newest_first(shown: list[str]) -> str:
    room = MAX_TEXT
    kept = [each for each in shown if (room := room - len(each) - 1) >= 0]
    rest = [f"[older messages left out: {len(shown) - len(kept)}]"] if kept != shown else []
    return "\n".join([*kept, *rest]) or NOTHING


def _may_see(turn: TurnContext, conversation: Conversation) -> bool:
    return conversation.public or conversation.id == turn.unit.key.split("/")[1]


def _readable(turn: TurnContext, directory: Directory, name: str) -> str:
    """One refusal for all, since even that a private channel exists is not the turn's to know."""
    if re.fullmatch(locating.CONVERSATION, name):
        try:
            # Asked anew, because a public channel can be made private.
            found = [directory.conversation(name, fresh=True)]
        except SlackSaidNo as no:
            if no.error not in threads.GONE:
                raise
            found = []
    else:
        found = [it for it in directory.joined() if it.name == name.removeprefix("#").lower()]
    for each in found:
        if _may_see(turn, each):
            return each.id
    raise Refused(
        "forbidden",
        "a turn reads only its own conversation and public channels; "
        "a channel that the person is not in needs its id",
    )
