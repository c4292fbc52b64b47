"""Where wloop keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Home:
    config: Path
    profile: Path
    state: Path

    @property
    def secrets(self) -> Path:
        """The variables that the daemon's service is started with."""
        return self.config.with_name("daemon.env")

    @classmethod
    def find(cls) -> "Home":
        one = _from_environment("WLOOP_HOME")
        settings = one or platformdirs.user_config_path("wloop")
        return cls(
            config=settings / "config.toml",
            profile=_from_environment("WLOOP_PROFILE") or settings / "profile",
            state=((one or platformdirs.user_state_path("wloop")) / "state").resolve(),
        )


def _from_environment(name: str) -> Path | None:
    if not (value := os.environ.get(name)):
        return None
    if (path := os.path.expanduser(value)).startswith("~"):
        raise FileNotFoundError(f"{name} starts with {path.partition('/')[0]!r}, which is no user")
    return Path(os.path.realpath(path))
