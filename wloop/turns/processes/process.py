"""Runs an agent's process, and leaves nothing of it behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from wloop.api import Exit, Refused
from wloop.turns.processes.watchdog import Watchdog

KEEPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
MAX_LINE = 32 * 1024 * 1024
CHECK_SECONDS = 0.2
LEAVING_SECONDS = 2
GRACE_SECONDS = 10


class Keeper:
    """A program under keeper.py. `stream` is its stdin, stdout and stderr."""

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], stream: int) -> None:
        theirs, ours = os.pipe()
        self.lifeline = os.fdopen(ours, "wb")
        try:
            self.child = subprocess.Popen(
                [*KEEPER, str(theirs), *argv],
                cwd=cwd,
                env=env,
                stdin=stream,
                stdout=stream,
                stderr=stream,
                pass_fds=[theirs],
                start_new_session=True,
            )
        except OSError as error:
            self.lifeline.close()
            raise Refused("no_agent", f"cannot start {argv[0]}: {error.strerror}") from None
        finally:
            os.close(theirs)

    def end(self) -> None:
        self.lifeline.close()
        try:
            self.child.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()


class Process:
    def __init__(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], watchdog: Watchdog
    ) -> None:
        self._keeper = Keeper(argv, cwd, env, subprocess.PIPE)
        self._child = self._keeper.child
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
            self._keeper.end()
            # With no sandbox, a child that killed the keeper can hold the pipes for ever.
            deadline = time.monotonic() + GRACE_SECONDS
            for thread in readers:
                thread.join(deadline - time.monotonic())
            self._listening = False
        if self._failure:
            raise self._failure
        return Exit(code=code, stderr=bytes(self._errors).decode(errors="replace").strip())

    def _wait(self) -> int:
        # A wait with a timeout polls, and would notice the end up to 50 ms late.
        waiter = _started(self._child.wait)
        while time.monotonic() < self._leave_by and not self._failure:
            waiter.join(CHECK_SECONDS)
            if not waiter.is_alive():
                return self._child.returncode
            self._watchdog.check()
        return 0

    def _feed(self, stdin: str | Iterable[str]) -> None:
        assert self._child.stdin
        try:
            with suppress(BrokenPipeError), self._child.stdin as pipe:
                for text in [stdin] if isinstance(stdin, str) else stdin:
                    pipe.write(text.encode(errors="replace"))
                    pipe.flush()
        except Exception as error:
            self._failure = error
        if not isinstance(stdin, str):
            self._leave_by = time.monotonic() + LEAVING_SECONDS

    def _listen(self, on_line: Callable[[str], None]) -> None:
        assert self._child.stdout
        with self._child.stdout as stdout:
            try:
                while (line := stdout.readline(MAX_LINE)) and self._listening:
                    self._watchdog.heard()
                    on_line(line.decode(errors="replace").removesuffix("\n"))
            except Exception as error:
                self._failure = error
                self._keeper.lifeline.close()

    def _drain(self) -> None:
        assert self._child.stderr
        with self._child.stderr as stderr:
            for chunk in iter(partial(os.read, stderr.fileno(), 65536), b""):
                self._watchdog.heard()
                self._errors.extend(chunk[-4096:])


def _started(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
