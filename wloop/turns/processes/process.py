"""Runs an agent's process, and leaves nothing of it behind."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from wloop.api import Exit
from wloop.turns.processes.kept import GRACE_SECONDS, Kept
from wloop.turns.processes.watchdog import Watchdog

MAX_LINE = 32 * 1024 * 1024
CHECK_SECONDS = 1.0
"""Each check reads the store, up to three times in a team, for every turn that is running."""
LEAVING_SECONDS = 2


class Process:
    def __init__(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], watchdog: Watchdog
    ) -> None:
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = (
            os.pipe() for _ in range(3)
        )
        try:
            self._kept = Kept(argv, cwd, env, [stdin, stdout, stderr])
        except BaseException:
            _close(self._stdin, self._stdout, self._stderr)
            raise
        finally:
            _close(stdin, stdout, stderr)
        self._watchdog = watchdog
        self._errors: deque[int] = deque(maxlen=4096)
        self._failure: Exception | None = None
        self._listening = True
        self._leave_by = float("inf")

    def run(self, stdin: str | Iterable[str], on_line: Callable[[str], None]) -> Exit:
        readers = [_started(partial(self._listen, on_line)), _started(self._drain)]
        try:
            _started(partial(self._feed, stdin))
            code = self._wait()
        finally:
            self._kept.end()
            # With no sandbox, a child that killed the keeper can hold the pipes for ever.
            deadline = time.monotonic() + GRACE_SECONDS
            for thread in readers:
                thread.join(deadline - time.monotonic())
            self._listening = False
        if self._failure:
            raise self._failure
        return Exit(code=code, stderr=bytes(self._errors).decode(errors="replace").strip())

    def _wait(self) -> int:
        while time.monotonic() < self._leave_by and not self._failure:
            if (code := self._kept.wait(CHECK_SECONDS)) is not None:
                return code
            self._watchdog.check()
        return 0

    def _feed(self, stdin: str | Iterable[str]) -> None:
        try:
            with suppress(BrokenPipeError), os.fdopen(self._stdin, "wb") as pipe:
                for text in [stdin] if isinstance(stdin, str) else stdin:
                    pipe.write(text.encode(errors="replace"))
                    pipe.flush()
        except Exception as error:
            self._failure = error
        if not isinstance(stdin, str):
            self._leave_by = time.monotonic() + LEAVING_SECONDS

    def _listen(self, on_line: Callable[[str], None]) -> None:
        with os.fdopen(self._stdout, "rb") as stdout:
            try:
                while (line := stdout.readline(MAX_LINE)) and self._listening:
                    self._watchdog.heard()
                    on_line(line.decode(errors="replace").removesuffix("\n"))
            except Exception as error:
                self._failure = error
                self._kept.kill()

    def _drain(self) -> None:
        with os.fdopen(self._stderr, "rb") as stderr:
            for chunk in iter(partial(os.read, stderr.fileno(), 65536), b""):
                self._watchdog.heard()
                self._errors.extend(chunk[-4096:])


def _close(*files: int) -> None:
    for file in files:
        os.close(file)


def _started(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
