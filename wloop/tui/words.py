"""All text reaches a widget as a `Text` that was made here, so none is markup or an escape.

Only the terminal's own colours are used, which suit a light background and a dark one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from wloop.lang.amounts import money
from wloop.lang.text import one_line, visible

Span = str | tuple[str, str]
KEY = "bold blue"
COLOURS = {
    **dict.fromkeys(["needs_you", "asked", "held", "blocked", "unknown"], "yellow"),
    **dict.fromkeys(["failed", "interrupted", "unrecorded"], "red"),
    **dict.fromkeys(["done", "settled", "sent"], "green"),
    "running": "cyan",
}


def line(*spans: Span) -> Text:
    text = Text()
    for span in spans:
        words, style = (span, "") if isinstance(span, str) else span
        text.append(visible(words).replace("\n", " ").replace("\t", " "), style)
    return text


def block(words: str, style: str = "") -> Text:
    return Text(visible(words).expandtabs(4), style)


def joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def state(name: str) -> tuple[str, str]:
    name = "running" if name == "started" else name
    return name.replace("_", " "), COLOURS.get(name, "dim")


def hanging(lead: Text, body: RenderableType) -> Table:
    table = Table.grid()
    table.add_column(width=lead.cell_len, no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row(lead, body)
    return table


def facts(values: Mapping[str, str]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim")
    table.add_column(overflow="fold")
    for name, value in values.items():
        table.add_row(Text(one_line(name)), block(value))
    return table


@dataclass(frozen=True)
class Quote:
    """Somebody else's words. Each line has a bar, so none can pass for the client's own."""

    words: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        inner = options.update(width=max(1, min(options.max_width - 2, 100)), height=None)
        text = block(self.words)
        # Markdown's marks stay, so that nothing which would be sent is hidden.
        text.highlight_regex(r"\*\*[^*\n]+\*\*", "bold")
        text.highlight_regex(r"`[^`\n]+`", "cyan")
        text.highlight_regex(r"(?m)^```.*|\*\*", "dim")
        for row in console.render_lines(text, inner, pad=False):
            yield from (Segment("│ ", console.get_style("yellow")), *row, Segment.line())


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "just now"


def countdown(moment: datetime) -> str:
    minutes, seconds = divmod(max(0, int((moment - datetime.now(UTC)).total_seconds())), 60)
    return f"{minutes // 60}h {minutes % 60:02}m" if minutes >= 60 else f"{minutes}:{seconds:02}"


def dollars(usd: float | None, estimated: bool = False) -> str:
    return "" if usd is None else f"{'~' if estimated and usd else ''}{money(usd)}"
