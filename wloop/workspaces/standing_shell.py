"""A shell that waits between scripts, since a sandbox takes longer to start than git to answer."""

import os
import secrets
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

CHUNK = 65536


class StandingShell:
    """For wloop's own scripts, in one thread: a sandbox ends with the thread that made it."""

    def __init__(self, confined: Sequence[str], env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [*confined, "/bin/sh"],
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(
        self, script: str, args: Sequence[str], timeout: float
    ) -> subprocess.CompletedProcess[bytes]:
        """In a subshell, with no stdin. A script that does not finish takes the shell with it."""
        assert self._process.stdin
        mark = secrets.token_hex(16)
        order = f"(set -- {shlex.join(args)}\n{script}\n) </dev/null\n"
        order += f"printf %03d{mark} $?; printf {mark} >&2\n"
        try:
            with suppress(BrokenPipeError):
                self._process.stdin.write(os.fsencode(order))
            out, err = self._read_until(mark.encode(), timeout)
        except BaseException:
            self.close()
            raise
        if not out.endswith(mark.encode()):
            self.close()
            return subprocess.CompletedProcess(script, self._process.returncode or 1, out, err)
        out, err = out[: -len(mark)], err[: -len(mark)]
        return subprocess.CompletedProcess(script, int(out[-3:]), out[:-3], err)

    def close(self) -> None:
        with self._process, suppress(ProcessLookupError, PermissionError):
            if self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)

    def _read_until(self, mark: bytes, timeout: float) -> tuple[bytes, bytes]:
        """Its stdout and stderr, each up to the mark or its end."""
        assert self._process.stdout
        assert self._process.stderr
        out, err, deadline = bytearray(), bytearray(), time.monotonic() + timeout
        with selectors.DefaultSelector() as waiting:
            waiting.register(self._process.stdout, selectors.EVENT_READ, out)
            waiting.register(self._process.stderr, selectors.EVENT_READ, err)
            while waiting.get_map():
                if (left := deadline - time.monotonic()) <= 0:
                    raise subprocess.TimeoutExpired("sh", timeout)
                for stream, _ in waiting.select(left):
                    stream.data.extend(chunk := os.read(stream.fd, CHUNK))
                    if not chunk or stream.data.endswith(mark):
                        waiting.unregister(stream.fileobj)
        return bytes(out), bytes(err)
