"""What a daemon has to have for itself: its home and its port."""

import errno
import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wloop.api import Refused
from wloop.services import daemon


@contextmanager
def only_daemon(state: Path) -> Iterator[None]:
    with (state / daemon.LOCK).open("a+", errors="replace") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                # Whoever asks whether a daemon runs shares the lock for a moment. Only a daemon
                # keeps others from sharing it. The wait also lets a new one write its number.
                time.sleep(0.05)
                if daemon.running(state):
                    file.seek(0)
                    holder = f"process {file.read(20).strip()}"
                    raise Refused("running", f"a daemon already runs here ({holder})") from None
        file.truncate(0)
        print(os.getpid(), file=file, flush=True)
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        fault = "there is no such address; choose another with --host"
    except OSError as error:
        flag = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        fault = f"{os.strerror(error.errno or 0).lower()}; choose another with {flag}"
    raise Refused("cannot_listen", f"cannot listen on {host} port {port}: {fault}")


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
