"""Runs an agent's process, and leaves nothing of it behind."""

import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from wloop.api import Exit, Refused

MAX_LINE = 32 * 1024 * 1024
GRACE_SECONDS = 10


class Process:
    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise Refused("no_agent", f"cannot start {argv[0]}: {error.strerror}") from None
        self._errors: deque[bytes] = deque(maxlen=2)
        self._failure: Exception | None = None
        self._listening = True

    def run(self, stdin: str, on_line: Callable[[str], None], timeout: timedelta) -> Exit:
        works = (partial(self._feed, stdin), partial(self._listen, on_line), self._drain)
        threads = [threading.Thread(target=work, daemon=True) for work in works]
        try:
            for thread in threads:
                thread.start()
            code = self._child.wait(timeout.total_seconds())
        except subprocess.TimeoutExpired:
            message = f"the agent was stopped after {timeout} (turns.timeout)"
            raise Refused("timeout", message) from None
        finally:
            self._kill()
            self._child.wait()
            # With no sandbox, a child that left the process group can hold the pipes for ever.
            deadline = time.monotonic() + GRACE_SECONDS
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(deadline - time.monotonic())
            self._listening = False
        if self._failure:
            raise self._failure
        return Exit(code=code, stderr=b"".join(self._errors).decode(errors="replace").strip())

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)

    def _feed(self, text: str) -> None:
        assert self._child.stdin
        with suppress(OSError), self._child.stdin as stdin:
            stdin.write(text.encode(errors="replace"))

    def _listen(self, on_line: Callable[[str], None]) -> None:
        assert self._child.stdout
        try:
            with self._child.stdout as stdout:
                while (line := stdout.readline(MAX_LINE)) and self._listening:
                    on_line(line.decode(errors="replace").removesuffix("\n"))
        except Exception as error:
            self._failure = error
            self._kill()

    def _drain(self) -> None:
        assert self._child.stderr
        with self._child.stderr as stderr:
            self._errors.extend(iter(partial(stderr.read, 2048), b""))
