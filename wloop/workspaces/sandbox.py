"""Confines a process with bubblewrap. It sees the system's programs and what it is given."""

import os
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /sys /nix/store /run/current-system"
SOURCES = (Path("/usr/src"), Path("/usr/local/src"))
# Where people keep tokens inside a virtual environment, or an installation of Node.js or conda.
SECRETS = ("pip.conf", "bin/*activate*", "etc/npmrc", ".condarc", "conda-meta/state")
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
        self, argv: Sequence[str], cwd: Path, *, read: Collection[Path], write: Mapping[Path, Path]
    ) -> list[str]:
        """The command line that runs `argv` confined. `write` maps places inside to sources."""
        # resolv.conf is often a link into /run, which is empty inside.
        asked = {*map(Path, SYSTEM.split()), Path("/etc/resolv.conf"), *self.readable, *read}
        places = {path: path.resolve() for path in asked if os.path.exists(path)}
        wanted = set(places.values())
        programs = [path for path in read if os.path.isdir(path)]
        secrets = [path for place in programs for name in SECRETS for path in place.glob(name)]
        hidden = {
            path.resolve() for path in (*SOURCES, *self.hidden, *secrets) if os.path.exists(path)
        }
        mounts: dict[Path, list[str]] = {}
        shown: dict[Path, bool] = {}
        for path in sorted({*places, *wanted, *hidden}):
            in_sight = next((shown[parent] for parent in path.parents if parent in shown), False)
            shown[path] = path in wanted or path in places
            if shown[path] and not in_sight:
                # A link stays a link, so that what is hidden at its target is hidden through it.
                real = path in wanted
                mounts[path] = (
                    ["--ro-bind", str(path)] if real else ["--symlink", str(places[path])]
                )
            elif in_sight and not shown[path]:
                mounts[path] = ["--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]
        mounts |= {place: ["--bind", str(source)] for place, source in write.items()}
        options = [word for place in sorted(mounts) for word in (*mounts[place], str(place))]
        bwrap = shutil.which("bwrap") or "bwrap"
        return [bwrap, *ISOLATION.split(), *options, "--chdir", str(cwd), "--", *argv]
