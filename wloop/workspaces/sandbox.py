"""Confines a process with bubblewrap. It sees the system's programs and what it is given."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /sys /nix/store /run/current-system"
SOURCES = (Path("/usr/src"), Path("/usr/local/src"))
ISOLATION = """--unshare-pid --unshare-ipc --unshare-uts --cap-drop ALL --die-with-parent
    --new-session --dev /dev --proc /proc --tmpfs /tmp --tmpfs /run --dir /var/tmp"""


@dataclass(frozen=True)
class Sandbox:
    hidden: Sequence[Path] = ()
    """These stay out of sight even inside a directory that is shown."""
    readable: Sequence[Path] = ()

    def fault(self) -> str:
        """Why bubblewrap cannot be used here, or nothing."""
        if shutil.which("bwrap") is None:
            return "bubblewrap is not installed"
        argv = self.wrap(["/bin/sh", "-c", ":"], Path("/"), read=(), write={})
        done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        return f"bubblewrap cannot start: {done.stderr.strip()}" if done.returncode else ""

    def wrap(
        self, argv: Sequence[str], cwd: Path, *, read: Iterable[Path], write: Mapping[Path, Path]
    ) -> list[str]:
        """The command line that runs `argv` confined. `write` maps places inside to sources."""
        # resolv.conf is often a link into /run, which is empty inside.
        wanted = {*map(Path, SYSTEM.split()), Path("/etc/resolv.conf").resolve()}
        wanted = {path for path in (*wanted, *self.readable, *read) if path.exists()}
        hidden = {path.resolve() for path in (*SOURCES, *self.hidden) if path.exists()}
        mounts: dict[Path, list[str]] = {}
        shown: dict[Path, bool] = {}
        for path in sorted(wanted | hidden):
            in_sight = next((shown[parent] for parent in path.parents if parent in shown), False)
            shown[path] = path in wanted
            if shown[path] and not in_sight:
                mounts[path] = _show(path, wanted)
            elif in_sight and not shown[path]:
                mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]
        mounts |= {place: ["--bind", str(source)] for place, source in write.items()}
        options = [word for place in sorted(mounts) for word in (*mounts[place], str(place))]
        bwrap = shutil.which("bwrap") or "bwrap"
        return [bwrap, *ISOLATION.split(), *options, "--chdir", str(cwd), "--", *argv]


def _show(path: Path, wanted: set[Path]) -> list[str]:
    # A script finds its neighbours through its real place, so a link stays a link if it can.
    target = path.resolve()
    if path.is_symlink() and not wanted.isdisjoint([target, *target.parents]):
        return ["--symlink", str(target)]
    return ["--ro-bind", str(path)]
