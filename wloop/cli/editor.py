"""A draft as a text file for the person's editor, and that file as edits."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from wloop.api import Part, Refused
from wloop.cli.output import ask, interactive
from wloop.cli.views.draft import heading
from wloop.lang.problems import read_source
from wloop.lang.text import one_line, visible
from wloop.outbox.hunks import numbered

Edits = dict[str, str | None]
Result = TypeVar("Result")


def edit(parts: Sequence[Part], directory: Path, apply: Callable[[Edits], Result]) -> Result:
    """Open the parts in the editor. Edits that are refused are offered again, or else kept."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if interactive() else "")
    if not editor:
        raise Refused("editor", "there is no terminal to edit in; use --drop, or --part and --text")
    parts = [part for part in parts if part.field]
    directory.mkdir(exist_ok=True)
    descriptor, name = tempfile.mkstemp(".md", "draft-", directory)
    path = Path(name)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(to_text(parts))
    while True:
        try:
            # Like git, this lets the shell read the setting, which may hold arguments.
            if code := subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path]).returncode:
                raise Refused("editor", f"the editor ({editor}) exited with status {code}")
            result = apply(from_text(read_source(path, "the edited file"), parts))
        except Refused as error:
            if interactive() and ask(f"Not saved: {error}. Correct it? [y/n]").lower()[:1] == "y":
                continue
            message = f"{error}; the draft is unchanged, and your text is in {path}"
            raise Refused(error.code, message) from None
        path.unlink()
        return result


def to_text(parts: Sequence[Part]) -> str:
    mark = _mark(parts)
    lines = [
        f"{mark} Lines that start with {mark} are not sent. Leave the [headings] as they are.",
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
    changed = [
        part.name for part in parts if texts.get(part.name) not in (None, "", _tidy(part.text))
    ]
    above = ""
    for part in parts:
        before = _tidy(part.text)
        # Text that has lost its heading would go out as the end of the part above it.
        if part.name not in texts and (above in changed or not part.item):
            fix = "put it back; to drop a part, delete only its text"
            raise Refused("bad_edit", f"the heading [{part.name}] is gone; {fix}")
        above = part.name if part.name in texts else above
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
