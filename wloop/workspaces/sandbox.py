"""Confines a process with bubblewrap. It sees the system's programs and what it is given."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /sys /nix/store /run/current-system"
SOURCES = (Path("/usr/src"), Path("/usr/local/src"))
# Where people keep tokens inside a virtual environment, or an installation of Node.js or conda.
SECRETS = ("pip.conf", "etc/npmrc", ".condarc", "conda-meta/state")
ISOLATION = """--unshare-pid --unshare-ipc --unshare-uts --cap-drop ALL --die-with-parent
    --new-session --dev /dev --proc /proc --tmpfs /tmp --tmpfs /run --dir /var/tmp"""
# A failure is not remembered. Should bubblewrap break later, what it was to confine does not start.
_WORKED: set[object] = set()


@dataclass(frozen=True)
class Sandbox:
    hidden: Sequence[Path] = ()
    """These stay out of sight even inside a directory that is shown."""
    readable: Sequence[Path] = ()

    def fault(self) -> str:
        """Why bubblewrap cannot be used here, or nothing."""
        if (program := shutil.which("bwrap")) is None:
            return "bubblewrap is not installed"
        if (trial := (program, tuple(self.hidden), tuple(self.readable))) in _WORKED:
            return ""
        argv = self.wrap(["/bin/sh", "-c", ":"], Path("/"), read=(), write={})
        done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode:
            return f"bubblewrap cannot start: {done.stderr.strip()}"
        _WORKED.add(trial)
        return ""

    def wrap(
        self, argv: Sequence[str], cwd: Path, *, read: Collection[Path], write: Mapping[Path, Path]
    ) -> list[str]:
        """The command line that runs `argv` confined. `write` maps places inside to sources."""
        # resolv.conf is often a link into /run, which is empty inside.
        asked = {*SYSTEM.split(), "/etc/resolv.conf", *map(str, (*self.readable, *read))}
        places = {path: os.path.realpath(path) for path in asked if os.path.exists(path)}
        wanted = set(places.values())
        secrets = [path for place in read if os.path.isdir(place) for path in _secrets(place)]
        covered = {*map(str, (*SOURCES, *self.hidden)), *secrets}
        hidden = {os.path.realpath(path) for path in covered if os.path.exists(path)}
        mounts: dict[str, list[str]] = {}
        shown: dict[str, bool] = {}
        for path in sorted({*places, *wanted, *hidden}):
            in_sight = next((shown[above] for above in _parents(path) if above in shown), False)
            shown[path] = path in wanted or path in places
            if shown[path] and not in_sight:
                # A link stays a link, so that what is hidden at its target is hidden through it.
                real = path in wanted
                mounts[path] = ["--ro-bind", path] if real else ["--symlink", places[path]]
            elif in_sight and not shown[path]:
                mounts[path] = ["--tmpfs"] if os.path.isdir(path) else ["--ro-bind", "/dev/null"]
        mounts |= {str(place): ["--bind", str(source)] for place, source in write.items()}
        options = [word for place in sorted(mounts) for word in (*mounts[place], place)]
        bwrap = shutil.which("bwrap") or "bwrap"
        return [bwrap, *ISOLATION.split(), *options, "--chdir", str(cwd), "--", *argv]


def _secrets(place: Path) -> list[str]:
    """Some may not exist. /usr is no virtual environment, and its programs take long to list."""
    names = list(SECRETS)
    with suppress(OSError):
        programs = [] if place == Path("/usr") else os.listdir(f"{place}/bin")  # noqa: PTH208
        names += [f"bin/{name}" for name in programs if "activate" in name]
    return [f"{place}/{name}" for name in names]


def _parents(path: str) -> Iterator[str]:
    """Nearest first. With pathlib, a command line would take as long to write as to run."""
    while path != (path := os.path.dirname(path)):  # noqa: PTH120
        yield path
