"""The trees of a loop's workspace, which are read in one sandbox from round to round."""

import shutil
import subprocess
from contextlib import closing

import pytest

from wloop.api import Refused
from wloop.workspaces import trees as module
from wloop.workspaces.sandbox import Sandbox
from wloop.workspaces.standing_shell import StandingShell
from wloop.workspaces.trees import Trees

pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/old").write_text("old")
    with closing(Trees(tmp_path / "trees", tmp_path / "work", None, Sandbox())) as trees:
        yield trees


def test_rounds_start_no_sandbox_of_their_own(trees, monkeypatch):
    base, started, popen = trees.start(""), [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda argv, **rest: started.append(argv) or popen(argv, **rest)
    )

    (trees.workspace / "it's\nwork").write_text("new")
    tree = trees.take()
    (trees.workspace / "left").write_text("by a check")

    assert (trees.disown(), trees.take(), started) == (["left"], tree, [])
    assert trees.changed(base, tree) == ["it's\nwork"]


def test_a_workspace_that_was_replaced_is_read_as_it_now_is(trees):
    base = trees.start("")
    shutil.rmtree(trees.workspace)
    trees.workspace.mkdir()
    (trees.workspace / "new").write_text("new")

    assert trees.changed(base, trees.take()) == ["new", "old"]


def test_a_look_that_runs_out_of_time_leaves_no_answer_for_the_next(trees, monkeypatch):
    base = trees.start("")
    with monkeypatch.context() as patched:
        patched.setattr(module, "DEADLINE_SECONDS", 0)
        with pytest.raises(Refused, match="git did not read"):
            trees.disown()

    assert trees.take() == base


def test_each_script_has_its_own_status_output_and_variables():
    with closing(StandingShell([], {})) as shell:
        first = shell.run('x=1; printf %s "$1"; printf no >&2; read -r y; exit 3', ["a 'b'"], 60)
        second = shell.run('printf "[$x$1]"', [], 60)
        last = shell.run("printf gone >&2; kill -9 $$", [], 60)

    assert (first.returncode, first.stdout, first.stderr) == (3, b"a 'b'", b"no")
    assert (second.returncode, second.stdout, second.stderr) == (0, b"[]", b"")
    assert (last.returncode, last.stderr) == (-9, b"gone")
