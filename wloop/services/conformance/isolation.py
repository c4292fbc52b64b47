"""Keeps a check away from the person's home, secrets and network."""

import ipaddress
import os
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock


@contextmanager
def isolated() -> Iterator[Path]:
    """A temporary directory, which is the home and the working directory until the block ends."""
    with tempfile.TemporaryDirectory(prefix="wloop-check-", ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        (root / "home").mkdir()
        env = {
            "HOME": str(root),
            "WLOOP_HOME": str(root / "home"),
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
        }
        with (
            mock.patch.dict(os.environ, env, clear=True),
            mock.patch.object(socket, "getaddrinfo", only_loopback(socket.getaddrinfo)),
            chdir(root),
        ):
            yield root


def only_loopback(resolve: Callable[..., Any]) -> Callable[..., Any]:
    """A double that leaves out a setting would otherwise send the check to the real service."""

    def guarded(host: str | bytes | None, *args: Any, **options: Any) -> Any:
        name = os.fsdecode(host or "localhost")
        local = name == "localhost"
        with suppress(ValueError):
            local = ipaddress.ip_address(name).is_loopback
        if not local:
            raise OSError(f"a check reaches only this machine; point Double.settings off {name}")
        return resolve(host, *args, **options)

    return guarded
