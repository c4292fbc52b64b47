"""A draft as a text file for the person's editor, and that file as edits."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wloop.api import Part, Refused
from wloop.cli.draft_view import heading, numbered
from wloop.lang.problems import read_source
from wloop.lang.text import one_line, visible

Edits = dict[str, str | None]


@contextmanager
def edited(parts: Sequence[Part], directory: Path) -> Iterator[Edits]:
    """Open the parts in the editor. If the edits are refused, the file is kept."""
    parts = [part for part in parts if part.field]
    directory.mkdir(exist_ok=True)
    descriptor, name = tempfile.mkstemp(".md", "draft-", directory)
    path, original = Path(name), to_text(parts)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(original)
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        # Like git, this lets the shell read the setting, which may hold arguments.
        if code := subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path]).returncode:
            raise Refused("editor", f"the editor ({editor}) exited with status {code}")
        yield from_text(read_source(path, "the edited file"), parts)
    except Refused as error:
        message = f"{error}; the draft is unchanged, and your text is in {path}"
        raise Refused(error.code, message) from None
    path.unlink()


def to_text(parts: Sequence[Part]) -> str:
    mark = _mark(parts)
    lines = [
        f"{mark} Lines that start with {mark} are not sent. Keep the [headings] in place.",
        f"{mark} To drop a part, delete its text. To change nothing, quit without saving.",
    ]
    for part in parts:
        lines += ["", f"{mark} [{part.name}] {one_line(heading(part))}".rstrip()]
        lines += [f"{mark} {number:>6} {visible(code)}" for number, code in numbered(part.diff)]
        lines += [f"{mark} One of: {', '.join(part.choices)}"] if part.choices else []
        lines.append(_tidy(part.text))
    return "\n".join(lines) + "\n"


def from_text(text: str, parts: Sequence[Part]) -> Edits:
    mark = _mark(parts)
    sections: dict[str, list[str]] = {}
    current: list[str] | None = None
    for number, line in enumerate(text.split("\n"), start=1):
        if header := re.match(rf"\s*{mark}\s*\[\s*([^\]]*?)\s*\]", line):
            if header[1] in sections or header[1] not in [part.name for part in parts]:
                raise Refused("bad_edit", f"line {number}: [{header[1]}] is repeated or is no part")
            current = sections[header[1]] = []
        elif line.lstrip().startswith(mark):
            continue
        elif current is not None:
            current.append(line)
        elif line.strip():
            raise Refused("bad_edit", f"line {number}: this text is under no {mark} [heading]")
    if not sections:
        raise Refused("bad_edit", "the file has no parts left")
    return _changes({name: _tidy("\n".join(lines)) for name, lines in sections.items()}, parts)


def _changes(texts: dict[str, str], parts: Sequence[Part]) -> Edits:
    edits: Edits = {}
    for part in parts:
        before = _tidy(part.text)
        # Its heading went but its text stayed, and would go out as the end of the part above.
        orphaned = before and any(text.endswith(f"\n{before}") for text in texts.values())
        if part.name not in texts and (orphaned or not part.item):
            raise Refused("bad_edit", f"the heading [{part.name}] is gone; put it back")
        after = texts.get(part.name, "")
        if after != before:
            edits[part.name] = None if part.item and not after else after
    return edits


def _mark(parts: Sequence[Part]) -> str:
    mark = "%%"
    while any(line.lstrip().startswith(mark) for part in parts for line in part.text.splitlines()):
        mark += "%"
    return mark


def _tidy(text: str) -> str:
    return re.sub(r"\A\s*\n", "", re.sub(r"\r\n?", "\n", text)).rstrip()
