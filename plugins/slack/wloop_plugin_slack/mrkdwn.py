"""Turns Markdown into Slack's mrkdwn. Only a link or one person's mention is left unescaped."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from string import punctuation
from urllib.parse import quote

from markdown_it.token import Token

from wloop_plugin_slack.markdown import parse

MARKS = {"strong": "*", "em": "_", "s": "~"}
SCHEMES = ("https://", "http://", "mailto:")
IN_ADDRESS = "".join(set(punctuation) - set("<>|`"))
QUOTE = "&gt; "
FENCE = "```"


@dataclass
class Mrkdwn:
    text: str = ""
    links: list[str] = field(default_factory=list)
    """Where each link leads."""
    labelled: list[str] = field(default_factory=list)
    """Those of them that show other words than their address."""
    mentions: list[str] = field(default_factory=list)


def convert(markdown: str) -> Mrkdwn:
    made = Mrkdwn()
    made.text = "\n".join(_lines(parse(markdown), made)).strip("\n")
    return made


def _lines(tokens: list[Token], made: Mrkdwn) -> Iterator[str]:
    margins: list[str] = []
    for index, token in enumerate(tokens):
        if token.level == 0 and token.nesting >= 0:
            yield ""
        body = ""
        match token.type:
            case "blockquote_open":
                # Slack has one level of quotation.
                margins.append("" if QUOTE in margins else QUOTE)
            case "list_item_open":
                margins.append(f"{token.info}. " if token.info else "• ")
            case "blockquote_close" | "list_item_close":
                yield from _unused_marker(margins)
                margins.pop()
            case "inline":
                heading = tokens[index - 1].type == "heading_open"
                body = _inline(token.children or [], made, bold=heading)
            case "hr":
                body = "───"
            case "fence" | "code_block":
                # Slack has no longer fence, so a zero-width space keeps this one from closing.
                code = _plain(token.content.removesuffix("\n")).replace("``", "`\u200b`\u200b")
                yield from _unused_marker(margins)
                yield f"{FENCE}\n{code}\n{FENCE}"
        for line in body.split("\n") if body else ():
            yield _take(margins) + line


def _unused_marker(margins: list[str]) -> list[str]:
    unused = any(each != QUOTE and each.strip() for each in margins)
    return [_take(margins).rstrip()] if unused else []


def _take(margins: list[str]) -> str:
    """What goes before the next line. An item's marker is used once."""
    margin = "".join(margins)
    margins[:] = [each if each in (QUOTE, "") else "    " for each in margins]
    return margin


def _inline(tokens: list[Token], made: Mrkdwn, *, bold: bool) -> str:
    depth, pieces, rest = Counter({"strong": int(bold)}), [], iter(tokens)
    for token in rest:
        if token.tag in MARKS:
            # A second mark of the same kind would end the first.
            before = depth[token.tag]
            depth[token.tag] += token.nesting
            pieces.append("" if before and depth[token.tag] else MARKS[token.tag])
        elif token.type == "link_open":
            label = _label(rest)
            pieces.append(_link(str(token.attrs["href"]), "" if token.info else label, made))
        elif token.type == "image":
            pieces.append(_link(str(token.attrs["src"]), token.content, made))
        elif token.type == "address":
            pieces.append(_link(token.content, "", made))
        elif token.type == "mention":
            made.mentions.append(token.content)
            pieces.append(token.content)
        elif token.type == "code_inline":
            pieces.append(f"`{_plain(token.content)}`")
        else:
            pieces.append("\n" if token.tag == "br" else _plain(token.content))
    text = "".join(pieces)
    return "\n".join(f"*{line}*" for line in text.split("\n")) if bold and text else text


def _label(tokens: Iterator[Token]) -> str:
    words, depth = [], 1
    for token in tokens:
        if not (depth := depth + token.nesting):
            break
        words.append(" " if token.tag == "br" else token.content)
    return "".join(words)


def _link(address: str, label: str, made: Mrkdwn) -> str:
    address, label = quote(address, safe=IN_ADDRESS), " ".join(label.split())
    if not address.lower().startswith(SCHEMES):
        return _plain(f"{label} ({address})" if label and address else label or address)
    made.links.append(address)
    if label in ("", address):
        return f"<{_plain(address)}>"
    made.labelled.append(address)
    return f"<{_plain(address)}|{_plain(label)}>"


def _plain(text: str) -> str:
    return escape(text, quote=False)
