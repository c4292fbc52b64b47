"""What `wloop serve` and `wloop worker` print: lines of text or of JSON, with secrets masked."""

import io
import json
import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from functools import partial
from typing import Any, TextIO

from wloop.api import Refused
from wloop.cli.output import when
from wloop.lang.masking import conceal_variables, masked, masked_within
from wloop.lang.problems import LoadError
from wloop.lang.text import one_line

WAY_IN = "`wloop open` opens the cockpit, and `wloop token show` prints the token for its API."
TRACEBACK = "Traceback (most recent call last):"
LEVELS = {
    **dict.fromkeys(["failed", "error", "trouble", "broken", "refused"], "error"),
    **dict.fromkeys(["problem", "unknown", "interrupted", "unrecorded", "stderr"], "warning"),
}
"""By the last word of an event's kind, or by the state that it tells of."""
Event = Mapping[str, Any]


@contextmanager
def daemon_log(as_json: bool) -> Iterator[Callable[[Event], None]]:
    """Gives what prints an event. Whatever else the process prints meanwhile takes its form."""
    conceal_variables(os.environ)
    out, err, hook = sys.stdout, sys.stderr, threading.excepthook
    form = _Json()
    line, stray = (form.line, form.stray) if as_json else (_line, _stray)
    threading.excepthook = lambda failure: _print_bug(failure.exc_value)
    try:
        with (
            redirect_stdout(_Messages(out, partial(stray, out, "stdout"))),
            redirect_stderr(_Messages(err, partial(stray, err, "stderr"))),
        ):
            try:
                yield partial(line, out)
            except (Refused, LoadError, OSError) as error:
                said = error.problems if isinstance(error, LoadError) else [f"wloop: {error}"]
                for each in map(one_line, said):
                    stray(err, "refused", each)
                sys.exit(1)
            except Exception as error:
                _print_bug(error)
                sys.exit(1)
    finally:
        threading.excepthook = hook


class _Messages(io.StringIO):
    """Gathers a thread's writes until one ends a line, so that a traceback is one message."""

    def __init__(self, stream: TextIO, say: Callable[[str], None]) -> None:
        super().__init__()
        self._stream, self._say, self._thread = stream, say, threading.local()

    def write(self, text: str) -> int:
        whole, self._thread.text = getattr(self._thread, "text", "") + text, ""
        if not whole.endswith("\n"):
            self._thread.text = whole
        elif whole.strip():
            self._say(whole.rstrip("\n"))
        return len(text)

    def fileno(self) -> int:
        return self._stream.fileno()


def _line(out: TextIO, event: Event) -> None:
    data, kind = event["data"], event["kind"]
    subject = "" if kind.startswith("daemon.") and event["subject"].isdigit() else event["subject"]
    unit = event["unit"] or ""
    said = data.get("url") or data.get("note") or data.get("due_at")
    words = [kind, "" if unit.endswith(f":{subject}") else subject, unit, data.get("state"), said]
    _print(out, "  ".join([when(event["at"]), *(one_line(masked(str(it))) for it in words if it)]))
    if kind == "daemon.started" and data.get("address") and event["subject"] == str(os.getpid()):
        print(WAY_IN, file=sys.stderr)


def _stray(stream: TextIO, name: str, text: str) -> None:
    _print(stream, masked(text))


class _Json:
    def __init__(self) -> None:
        self._printer = {"machine": socket.gethostname()}

    def line(self, out: TextIO, event: Event) -> None:
        if "machine_id" in event:
            # Only the store knows it, and what is no event needs it as much.
            self._printer["machine_id"] = event["machine_id"]
        words = (str(event["data"].get("state")), event["kind"].rpartition(".")[2])
        level = next((LEVELS[word] for word in words if word in LEVELS), "info")
        self._object(out, level, event["at"], {**event, "id": str(event["id"])})

    def stray(self, stream: TextIO, name: str, text: str) -> None:
        before, found, after = text.partition(TRACEBACK)
        fields = {"kind": f"log.{name}", "message": before.strip() or text.splitlines()[-1]}
        level = "error" if found else LEVELS.get(name, "info")
        more = {"traceback": found + after} if found else {}
        self._object(stream, level, datetime.now(UTC), fields | more)

    def _object(self, stream: TextIO, level: str, time: datetime, fields: Event) -> None:
        whole = {"time": time, "level": level, **self._printer, **masked_within(fields)}
        _print(stream, json.dumps(whole, default=datetime.isoformat))


def _print_bug(error: BaseException | None) -> None:
    if isinstance(error, Exception):
        sys.stderr.write("".join(traceback.format_exception(error)))


def _print(stream: TextIO, line: str) -> None:
    """In one write, so that no other thread's line gets into it."""
    stream.write(f"{line}\n")
    stream.flush()
