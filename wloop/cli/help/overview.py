"""The main help."""

import shutil
from collections.abc import Iterator, Mapping
from textwrap import wrap

from wloop.cli.help.menu import load_menu

LAST_GROUPS = ("intents", "your intents", "commands")
WIDEST_TERM = 24
HELP = "Show this message and exit."


def overview() -> str:
    root, note = load_menu()
    width = max(50, min(shutil.get_terminal_size().columns - 2, 100))
    groups: dict[str, dict[str, str]] = {}
    for name, each in sorted(root["commands"].items()):
        groups.setdefault(each["group"], {})[f"{name} {each['usage']}".strip()] = each["summary"]
    titles = [*sorted(groups.keys() - LAST_GROUPS), *(t for t in LAST_GROUPS if t in groups)]
    sections = [(title, groups[title]) for title in titles]
    sections.append(("options", root["flags"] | {"-h, --help": HELP}))
    lines = ["Usage: wloop [OPTIONS] COMMAND [ARGS]...", "", f"  {root['summary']}"]
    for title, rows in sections:
        lines += ["", f"{title}:", *_columns(rows, width)]
    return "\n".join([*lines, "", f"Note: {note}"] if note else lines)


def _columns(rows: Mapping[str, str], width: int) -> Iterator[str]:
    indent = 4 + max((len(term) for term in rows if len(term) <= WIDEST_TERM), default=2)
    for term, text in rows.items():
        lead = f"  {term}"
        if len(term) > WIDEST_TERM:
            yield lead
            lead = ""
        for line in wrap(text, width - indent, break_on_hyphens=False) or [""]:
            yield f"{lead:{indent}}{line}".rstrip()
            lead = ""
