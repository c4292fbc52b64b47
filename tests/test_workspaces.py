"""What a workspace holds, how that is collected, and when it may be removed."""

import errno
import os
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.spaces import commit, declare, files_of, git, repository, site, write
from wloop.api import Changes, Refused
from wloop.turns.processes.surroundings import Surroundings
from wloop.turns.processes.watchdog import Caps, Stopped, Watchdog
from wloop.turns.setup import set_up
from wloop.workspaces import directories, removal, snapshots
from wloop.workspaces.repositories import Repositories

pytestmark = pytest.mark.needs("bwrap")
both_ways = pytest.mark.parametrize("confined", [True, False])
HOOKS = ("pre-commit", "post-commit", "post-index-change", "reference-transaction")


@pytest.fixture
def mine(wloop):
    declare(wloop, '"author"')
    return repository(wloop.user / "code")


@pytest.fixture
def at(wloop, mine):
    with site(wloop) as at:
        yield at


def around(at, space):
    return Surroundings(space.path, space.objects, at.state / "sessions/one", at.sandbox)


def run_setup(at, space, *, agreed=False, stopped_by=lambda: ""):
    said, minute = [], timedelta(minutes=1)
    job = SimpleNamespace(
        surroundings=around(at, space),
        watchdog=Watchdog(Caps(usd=1, turns=1, timeout=minute, silence=minute), stopped_by),
        say=lambda _, text: said.append(text),
    )
    set_up(job, space, at.placement, at.engine.declared.config, at.workspaces, lambda _: agreed)
    return said


def with_setup(wloop, command, more=""):
    config = wloop.home / "config.toml"
    before = config.read_text() if config.exists() else ""
    config.write_text(f"{before}[[projects]]\nmatch = '*'\nsetup = '''{command}'''\n{more}")


def plant(path, marker):
    """Has every kind of program that git can be told to run leave a mark."""
    run = f"touch {marker}; cat"
    write(path, {".gitattributes": "* filter=x diff=x\n"})
    for name in HOOKS:
        write(path, {f".git/hooks/{name}": f"#!/bin/sh\ntouch {marker}\n"})
        (path / ".git/hooks" / name).chmod(0o755)
    keys = "core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv diff.external"
    for key in (*keys.split(), "uploadpack.packObjectsHook", "core.alternateRefsCommand"):
        git(path, "config", key, run)


def test_an_agent_can_commit_branch_and_stash_but_not_write_the_objects(at, mine):
    space = at.visit(repo=mine)
    inside = around(at, space)
    inside.prepare([])
    env = inside.environment({})
    script = f"""set -e; echo x > a.txt; git stash -q; git checkout -qb topic; echo y > c.txt
        git add .; git commit -qm Mine; git log --format=%an; ! touch '{space.objects}/x'
        ! test -e '{mine}'"""

    done = subprocess.run(
        inside.command(["sh", "-c", script], env, {}), env=env, capture_output=True
    )

    assert (done.returncode, done.stdout) == (0, b"wloop\nTester\n")
    assert not (space.objects / "x").exists()
    assert at.workspaces.changes(space.id) == Changes(commits=3)
    assert all(path.stat().st_nlink == 1 for path in files_of(mine / ".git"))


@both_ways
def test_collecting_takes_commits_and_files_and_leaves_the_workspace(wloop, mine, confined):
    commit(mine, {"dir/x": "x", "file": "f"})
    with site(wloop, confined) as at:
        space = at.visit(repo=mine)
        assert at.collect(space) == ""
        made = commit(space.path, {"forced.log": "kept"})
        assert at.collect(space) == made
        shutil.rmtree(space.path / "dir")
        (space.path / "dir").symlink_to(mine)
        (space.path / "file").unlink()
        odd = os.fsdecode(b"new \xff\n*")
        write(space.path, {"a.txt": "2", "file/y": "y", odd: "", "junk.log": ""})
        (space.path / "b.txt").chmod(0o755)
        os.mkfifo(space.path / "pipe")
        before = files_of(space.path)

        result = at.collect(space, "abc")

        assert at.workspaces.changes(space.id) == Changes(modified=4, untracked=3, commits=1)
    assert at.show(space, "rev-parse", "refs/wloop/abc", "refs/wloop/abc^").split() == [
        result,
        made,
    ]
    assert at.show(space, "diff", "--no-renames", "--name-status", made, result).split("\n") == [
        *("M\ta.txt", "M\tb.txt", "A\tdir", "D\tdir/x", "D\tfile", "A\tfile/y"),
        'A\t"new \\377\\n*"',
    ]
    assert files_of(space.path) == before


@both_ways
@pytest.mark.parametrize("where", ["itself", "nested", "committed nested", "elsewhere"])
def test_nothing_that_a_workspace_plants_is_run(wloop, mine, confined, where):
    marker = wloop.root / "ran"
    with site(wloop, confined) as at:
        space = at.visit(repo=mine)
        trap = repository(space.path / "sub") if "nested" in where else space.path
        if where == "committed nested":
            git(space.path, "add", "sub")
            git(space.path, "commit", "-qm", "Add it")
        plant(trap, marker)
        write(trap, {"a.txt": "z\n"})
        write(space.path, {"b.txt": "z\n"})
        if where == "elsewhere":
            (space.path / ".git").rename(space.path / "moved.log")
            write(space.path, {".git": "gitdir: moved.log\n"})

        assert at.show(space, "show", f"{at.collect(space)}:b.txt") == "z"
        assert at.workspaces.changes(space.id).modified
        commit(mine, {"c.txt": ""})
        assert at.visit(repo=mine).id == space.id
        assert not marker.exists()

        git(space.path, "status")
        git(trap, "status")
        marker.unlink()
        assert removal.remove(at.workspaces, space.id, force=True)
        assert not marker.exists()


@pytest.mark.parametrize(
    "script",
    [
        "git update-index --assume-unchanged a.txt",
        "git update-index --skip-worktree a.txt",
        "git update-index --split-index; git gc",
        "git sparse-checkout set --sparse-index other; test ! -e dir",
        "echo 1 > a.txt; git stash; echo 2 > a.txt; git commit -am x; ! git stash pop",
        "git checkout --orphan new",
        "rm -rf .git",
    ],
)
def test_work_is_seen_in_any_state_of_git(wloop, at, mine, script):
    commit(mine, {"dir/x": ""})
    space = at.visit(repo=mine)
    subprocess.run(f"set -e; {script}", shell=True, cwd=space.path, env=wloop.env, check=True)
    write(space.path, {"a.txt": "work"})

    assert at.workspaces.changes(space.id).modified == 1
    result = at.collect(space)
    assert at.show(space, "diff", "--name-only", space.head, result) == "a.txt"
    assert at.show(space, "show", f"{result}:a.txt") == "work"


def test_a_tree_that_holds_dot_git_is_refused(at, mine):
    space = at.visit(repo=mine)
    blob = git(space.path, "rev-parse", "HEAD:a.txt")
    entry = f"100644 blob {blob}\t.git\n".encode()
    made = subprocess.run(["git", "mktree"], cwd=space.path, input=entry, capture_output=True)
    bad = git(space.path, "commit-tree", made.stdout.decode().strip(), "-p", "HEAD", "-m", "x")
    git(space.path, "update-ref", "HEAD", bad)
    write(space.path, {"c.txt": ""})

    with pytest.raises(Refused, match="hasDotgit"):
        at.collect(space)

    assert at.show(space, "for-each-ref", "refs/wloop/turn") == ""


def test_a_link_out_of_the_workspace_brings_nothing_back(at, mine):
    space = at.visit(repo=mine)
    secret = commit(mine, {"secret": "private"})
    with (space.path / ".git/objects/info/alternates").open("a") as alternates:
        alternates.write(f"{mine}/.git/objects\n")
    git(space.path, "checkout", "-q", secret)

    with pytest.raises(Refused, match="cannot be collected"):
        at.collect(space)


@both_ways
def test_a_workspace_that_hangs_git_is_unreadable_and_kept(wloop, mine, confined, monkeypatch):
    monkeypatch.setattr(snapshots, "DEADLINE_SECONDS", 0.5)
    with site(wloop, confined) as at:
        space = at.visit(repo=mine)
        write(space.path, {"dir/work": "kept"})
        os.mkfifo(space.path / "dir/.gitignore")

        with pytest.raises(Refused, match="could not be read"):
            removal.remove(at.workspaces, space.id)
        saved = removal.remove(at.workspaces, space.id, force=True)

    assert Path(saved, "dir/work").read_text() == "kept"
    if not confined:
        # This fails only if nothing is left that waits to read it.
        with pytest.raises(OSError, match=os.strerror(errno.ENXIO)):
            os.open(Path(saved, "dir/.gitignore"), os.O_WRONLY | os.O_NONBLOCK)


def test_removal_is_refused_for_work_and_force_saves_all_of_it(at, mine):
    space = at.visit(repo=mine)
    git(space.path, "checkout", "-qb", "side")
    commit(space.path, {"side": "on a branch"})
    git(space.path, "checkout", "-q", space.head)
    for text in ("stashed first", "stashed second"):
        write(space.path, {"a.txt": text})
        git(space.path, "stash", "-q")
    write(space.path, {"new": "untracked"})

    with pytest.raises(Refused, match=r"holds \d commits, 1 new file"):
        removal.remove(at.workspaces, space.id)
    assert (space.path / "new").exists()
    ref, _, copy = removal.remove(at.workspaces, space.id, force=True).partition(" in ")

    assert not space.path.exists()
    assert at.workspaces.views() == []
    history = git(copy, "log", "-p", "-m", ref)
    for text in ("on a branch", "stashed first", "stashed second", "untracked"):
        assert f"+{text}" in history


def test_removal_deletes_only_what_wloop_made(wloop, at, mine):
    before = files_of(mine)
    clean, swapped, moved, own = (at.visit(key=key, repo=mine) for key in "1234")
    write(clean.path, {"cache.log/locked/x": ""})
    (clean.path / "link.log").symlink_to(mine)
    (clean.path / "cache.log/locked").chmod(0)
    shutil.rmtree(swapped.path)
    swapped.path.symlink_to(mine)
    wloop.sql(f"UPDATE wloop_workspaces SET path = '{mine}' WHERE id IN ('{moved.id}', '{own.id}')")
    wloop.sql(f"UPDATE wloop_workspaces SET kind = 'own' WHERE id = '{own.id}'")

    assert removal.remove(at.workspaces, clean.id) == ""
    removal.remove(at.workspaces, swapped.id, force=True)
    for space in (moved, own):
        with pytest.raises(Refused):
            removal.remove(at.workspaces, space.id, force=True)

    assert not clean.path.exists()
    assert files_of(mine) == before
    assert [view.id for view in at.workspaces.views()] == [moved.id]


@pytest.mark.parametrize("during", ["making", "removing"])
def test_a_crash_half_way_does_not_break_the_next_turn(at, mine, monkeypatch, during):
    clone = Repositories.clone

    def half_made(self, checkout, path):
        clone(self, checkout, path)
        half_deleted(None, path)

    def half_deleted(_, path):
        (path / "a.txt").unlink()
        (path / ".git/index.lock").touch()
        raise OSError("cut short")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="cut short"):  # noqa: PT012
        if during == "making":
            patch.setattr(Repositories, "clone", half_made)
        space = at.visit(repo=mine)
        patch.setattr(directories, "delete", half_deleted)
        removal.remove(at.workspaces, space.id)

    space = at.visit(repo=mine)
    assert space.local == ""
    assert git(space.path, "status", "--short") == ""
    assert len(at.workspaces.views()) == 1


def test_a_workspace_is_found_by_id_name_or_path(at, mine):
    space = at.visit(repo=mine, name="Fix: the login")
    for text in (space.id, space.id[:5], "fix-the-login", f"{space.path}/"):
        view = at.workspaces.find(text)
        assert (view.id, view.repo, str(view.unit)) == (space.id, str(mine), "task:1")
    for text in ("", "%", str(mine)):
        with pytest.raises(Refused, match="there is no workspace"):
            at.workspaces.find(text)


def test_setup_runs_once_apart_from_the_agent_and_is_not_work(wloop, mine):
    script = f"""env; ls -A ~ '{mine}'; mkdir env; touch ~/x 'made [1]'; ln -s ~/x env
    echo locked | tee a.txt b.txt; echo warned >&2"""
    with_setup(wloop, script)
    wloop.env["ANTHROPIC_API_KEY"] = "dummy-key"
    with site(wloop) as at:
        space = at.visit(repo=mine)
        write(around(at, space).home, {"login": ""})

        said = run_setup(at, space)[1:]

        assert (space.path / "env/x").resolve(strict=True).is_relative_to(space.path)
        assert said[-2:] == ["locked", "warned"]
        assert not {"login", "a.txt", "ANTHROPIC_API_KEY=dummy-key"} & set(said)
        assert run_setup(at, at.visit(repo=mine)) == []
        assert not at.workspaces.changes(space.id)
        assert at.collect(space) == ""
        write(space.path, {"b.txt": "by the agent"})
        assert at.show(space, "diff", "--name-only", space.head, at.collect(space)) == "b.txt"
        assert "??" not in git(space.path, "status", "--short")


def test_a_setup_that_fails_or_is_stopped_runs_again(wloop, mine):
    with_setup(
        wloop, "echo >> tries; case $(wc -l < tries) in 1) echo no; exit 3;; 2) sleep 99; esac"
    )
    with site(wloop) as at:
        space = at.visit(repo=mine)
        with pytest.raises(Refused, match="exited 3: no"):
            run_setup(at, space)
        tries = space.path / "tries"
        with pytest.raises(Stopped):
            run_setup(at, space, stopped_by=lambda: "you" * (tries.read_text() == "\n\n"))
        run_setup(at, space)
        run_setup(at, space)

        assert tries.read_text() == "\n\n\n"
        assert not at.workspaces.changes(space.id)


@pytest.mark.parametrize(
    ("fork", "more", "agreed", "runs"),
    [
        (False, "", False, True),
        (True, "", False, False),
        (True, "", True, True),
        (True, "setup_forks = true", False, True),
    ],
)
def test_setup_runs_on_a_fork_only_when_allowed(wloop, repo, fork, more, agreed, runs):
    repo.open_pull({"x": "x"}, number=7, fork=fork)
    with_setup(wloop, "touch ran", more)
    with site(wloop) as at:
        space = at.visit("review", "acme/api#7")
        at.placement = at.placer.look_up(space.id)
        said = run_setup(at, space, agreed=agreed)
    assert (space.path / "ran").exists() == runs
    assert said[0].startswith("Skipped setup") != runs


def test_a_file_of_the_agents_in_a_directory_that_setup_made_is_work(wloop, mine):
    with_setup(wloop, "mkdir gen; touch gen/theirs")
    with site(wloop) as at, at.enter(repo=mine) as space:
        run_setup(at, space)
        write(space.path, {"gen/mine.py": "pass\n"})

        result = at.collect(space, "abc")

        assert at.show(space, "diff", "--name-only", space.head, result).split() == ["gen/mine.py"]
