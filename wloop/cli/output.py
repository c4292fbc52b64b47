"""Results go to stdout and progress to stderr. All text is made safe for a terminal here."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wloop.lang.text import one_line, visible

if TYPE_CHECKING:
    from rich.console import Console

    from wloop.services.engine import Engine

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int, typer.Option(min=1, max=100_000, help="How many of the latest.")]
Latest = Annotated[
    int | None,
    typer.Option(
        "--limit", min=1, max=10**9, help="How many of the latest. Left out: 20, or all as JSON."
    ),
]
Target = Annotated[str, typer.Argument(metavar="UNIT", help="A unit's URL or key.")]
Span = str | tuple[str, str]
"""Text, or text and its style."""


def new_app(*, add_completion: bool = False, **options: Any) -> typer.Typer:
    return typer.Typer(
        add_completion=add_completion,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        **options,
    )


def option(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **more)


def expect_quoted(ctx: typer.Context, name: str) -> None:
    """For a command with `allow_extra_args`, whose last argument is a sentence."""
    if ctx.args:
        ctx.fail(f"{name} is one argument, so put quotes around its words")


def open_engine() -> "Engine":
    from wloop.services.engine import Engine

    return Engine()


def how_many(limit: int | None, as_json: bool) -> int | None:
    """A program that reads a list would not see that it was cut."""
    return limit or (None if as_json else 20)


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@cache
def console(*, err: bool) -> "Console":
    from rich.console import Console

    return Console(stderr=err, soft_wrap=True)


def say(*spans: Span, err: bool = False) -> None:
    """Print one line. A line break inside a span cannot start another."""
    from rich.text import Text

    line = Text()
    for span in spans:
        text, style = (span, "") if isinstance(span, str) else span
        line.append(visible(text).replace("\n", " "), style)
    console(err=err).print(line)


def tell(text: str) -> None:
    say((text, "dim"), err=True)


def say_block(text: str, gutter: str, *, style: str = "", err: bool = False) -> None:
    """Print lines of someone else's text, each behind a gutter that marks it as theirs."""
    from textwrap import wrap

    out = console(err=err)
    for line in visible(text).split("\n"):
        width = max(20, min(out.width, 110) - len(gutter))
        fits = not out.is_terminal or len(line) <= width
        for piece in [line] if fits else wrap(line, width, break_on_hyphens=False):
            say((gutter, "dim"), (piece, style), err=err)


def say_fields(fields: Mapping[str, object], *, err: bool = False) -> None:
    """A line for each that has a value."""
    for name, value in fields.items():
        if value:
            say((f"{name:11}", "dim"), str(value), err=err)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [list(header), *([one_line(cell) for cell in row] for row in rows)]
    widths = [max(cell_len(line[index]) for line in lines) for index in range(len(header) - 1)]
    for index, line in enumerate(lines):
        text = "  ".join([*map(set_cell_size, line, widths), line[-1]]).rstrip()
        say((text, "" if index else "bold"))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=datetime.isoformat))


def ask(question: str) -> str:
    """A line from the person. The end of input answers with nothing."""
    print(f"{one_line(question)} ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline().decode(errors="replace")
    if not line.endswith("\n") or not sys.stdin.isatty():
        print(file=sys.stderr)
    return line.strip()


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")


def when(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")


def dollars(usd: float | None, estimated: bool | None) -> str:
    if usd is None or (estimated and not usd):
        return "no cost reported"
    return f"{'about ' if estimated else ''}${usd:.2f}"
