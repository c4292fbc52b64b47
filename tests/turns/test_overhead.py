"""What a turn does without, once its workspace is ready."""

import subprocess
from pathlib import Path

import pytest

from tests.support.intents import write_ask


@pytest.mark.needs("bwrap")
def test_a_second_turn_fetches_nothing_and_starts_three_sandboxes(wloop, github, pull, monkeypatch):
    wloop.agent("end()")
    first = wloop.json("review", pull.url)
    started, popen, before = [], subprocess.Popen, len(github.requests)

    def counted(argv, **options):
        started.extend(Path(str(word)).name for word in argv)
        return popen(argv, **options)

    monkeypatch.setattr(subprocess, "Popen", counted)
    second = wloop.json("review", pull.url)

    assert (second["state"], second["workspace"]) == ("done", first["workspace"])
    assert started.count("bwrap") == 3
    assert not [each for each in github.requests[before:] if ".git/" in each.path]

    pushed = pull.push({"other.py": "new\n"})
    third = wloop.json("review", pull.url)
    assert third["head"] == pushed
    assert Path(third["workspace_path"], "other.py").read_text() == "new\n"


def test_an_agent_inherits_no_ignored_signal_and_no_open_file(wloop, pull):
    write_ask(wloop)
    script = "yes | head -1; for fd in $(seq 3 300); do [ ! -e /dev/fd/$fd ] || echo $fd; done"
    settings = {"driver": "command", "command": ["sh", "-c", script]}
    wloop.configure({f"agents.plain.{key}": value for key, value in settings.items()})
    wloop.configure({"agent": "plain", "sandbox.mode": "off"})

    wloop.run("ask", pull.url)

    assert [each["text"] for each in wloop.json("turn", "show")["transcript"]] == ["y"]
