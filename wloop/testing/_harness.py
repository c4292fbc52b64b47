"""A person with an empty home, and the wloop command."""

import io
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Mapping
from contextlib import AbstractContextManager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from wloop.cli import entry


@dataclass
class Result:
    """How a command ended."""

    code: int
    out: str
    err: str

    @property
    def line(self) -> str:
        """The one line that a refusal prints. Any other ending fails the test."""
        lines = self.err.splitlines()
        assert (self.code, self.out, len(lines)) == (1, "", 1), f"not a refusal: {self}"
        return lines[0]


class Wloop:
    """Nothing of the real home or environment reaches its commands, but the places of programs."""

    _prelude = Path(__file__).with_name("_prelude.py").read_text()

    def __init__(self, root: Path) -> None:
        self._root = root
        self._settings: dict[str, object] = {}
        self.user = root / "user"
        """The person's `HOME`."""
        self.home = root / "home"
        """`WLOOP_HOME`, with config.toml, `profile/` and `state/`."""
        self.user.mkdir()
        self.home.mkdir()
        programs = [
            Path(found).parent for name in ("git", "bwrap") if (found := shutil.which(name))
        ]
        self.env = {
            "HOME": str(self.user),
            "WLOOP_HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, [*programs, "/usr/bin", "/bin"])),
            "LANG": "C.UTF-8",
            "USER": "tester",
        }
        """The whole environment of each command. Secrets go here."""

    def configure(self, settings: Mapping[str, object]) -> None:
        """Add dotted keys to config.toml."""
        self._settings |= settings
        lines = [f"{key} = {_toml(value)}\n" for key, value in self._settings.items()]
        (self.home / "config.toml").write_bytes("".join(lines).encode())

    def write(self, name: str, text: str | bytes) -> Path:
        """Write a file under `home`. Text loses its common indentation."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def copy_profile(self, directory: str | os.PathLike[str]) -> None:
        """Lay a copy of this profile over whatever `home` has of one."""
        ignore = shutil.ignore_patterns(".git", ".venv")
        shutil.copytree(directory, self.home / "profile", ignore=ignore, dirs_exist_ok=True)

    def agent(self, script: str, **values: object) -> None:
        """Make a Python script the agent. It has `values` by name, which must be literals."""
        path = self._root / "agent.py"
        given = "".join(f"{name} = {value!r}\n" for name, value in values.items())
        path.write_bytes((self._prelude + given + textwrap.dedent(script)).encode())
        command = [sys.executable, "-I", "-S", str(path)]
        self.configure(
            {"agent": "script", "agents.script.driver": "command", "agents.script.command": command}
        )

    def run(self, *args: object, stdin: str = "", code: int | None = None) -> Result:
        """Run a command in this process. With `code`, any other status fails the test."""
        out, err, status = io.StringIO(), io.StringIO(), 0
        with (
            self._environment(),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                entry.run([str(arg) for arg in args])
            except SystemExit as stop:
                status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
                err.write(f"{stop.code}\n" if isinstance(stop.code, str) else "")
        result = Result(status, out.getvalue(), err.getvalue())
        assert code in (None, status), f"the status is {status}:\n{result.out}{result.err}"
        return result

    def json(self, *args: object, code: int | None = 0) -> Any:
        """What a command prints with `--json`."""
        return json.loads(self.run(*args, "--json", code=code).out)

    def seen(self) -> dict[str, Any]:
        """What the latest turn's script passed to `report`."""
        texts = [entry["text"] for entry in self.json("turn", "show")["transcript"]]
        reports = [json.loads(text[7:]) for text in texts if text.startswith("REPORT ")]
        assert reports, f"the agent reported nothing: {texts}"
        return {key: value for report in reports for key, value in report.items()}

    def _environment(self) -> AbstractContextManager[object]:
        patched: AbstractContextManager[object] = mock.patch.dict(os.environ, self.env, clear=True)
        return patched


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(it)}" for key, it in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    # TOML has no surrogate pairs, and takes DEL only escaped.
    return json.dumps(value, ensure_ascii=False, default=os.fspath).replace("\x7f", r"\u007f")
