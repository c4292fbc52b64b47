"""Wakes this machine's daemon after a commit, so that it need not wait for its next look.

A ring says nothing and may be lost. Only Linux has the sockets that need no file, so elsewhere
every ring is.
"""

import hashlib
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MAX_WAITING = 512
"""The rings that a socket holds, on most systems."""


class Bell:
    def __init__(self, directory: Path) -> None:
        self._address = f"\0wloop-{hashlib.sha256(os.fsencode(directory.resolve())).hexdigest()}"

    def ring(self) -> None:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
            line.sendto(b"", socket.MSG_DONTWAIT, self._address)

    def listen(self, heard: Callable[[], None], apart: float) -> None:
        """For the life of the process. Rings that come within `apart` seconds are heard as one."""
        line = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        try:
            line.bind(self._address)
        except OSError:
            line.close()
            return

        def listen() -> None:
            while True:
                line.recv(1)
                with suppress(BlockingIOError):
                    for _ in range(MAX_WAITING):
                        line.recv(1, socket.MSG_DONTWAIT)
                heard()
                time.sleep(apart)

        threading.Thread(target=listen, name="bell", daemon=True).start()
