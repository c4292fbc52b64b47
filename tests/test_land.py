"""`wloop land` merges all of a result into the person's checkout, or leaves that as it was."""

import shlex
import subprocess

import pytest

from tests.support.spaces import commit, declare, files_of, git, repository, site, write
from tests.test_terminal import converse, terminal
from wloop.store import schema
from wloop.workspaces import removal

TASK = "t-0123456789abcdef"
pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def mine(wloop):
    declare(wloop, '"author"')
    return repository(wloop.user / "my code")


@pytest.fixture
def at(wloop, mine):
    with site(wloop) as at:
        yield at


def turn(at, repo, files, *, state="done", key=TASK, work=write):
    """The rows and files that a turn leaves. One that is not done was never collected."""
    store = at.engine.store
    with at.enter(key=key, repo=repo) as space:
        at.space, id, now = space, store.new_id(schema.turns, 12), store.clock.now()
        work(space.path, files)
        session = dict.fromkeys(("agent", "driver", "title", "home"), "")
        store.insert(schema.sessions, id=id, created_at=now, **session)
        store.insert(
            schema.turns,
            **dict.fromkeys(("origin", "confinement", "guidance", "instructions"), ""),
            id=id,
            session=id,
            workspace=space.id,
            unit=str(at.unit),
            state=state,
            tools=["turn_end"],
            inputs={},
            started_at=now,
            head=space.head,
            result=at.collect(space, id) if state == "done" else None,
        )
    return id


def test_a_fast_forward_keeps_other_work_and_frees_the_workspace(wloop, at, mine):
    id = turn(at, mine, {"a.txt": "\x1b[2Jnew\n"})
    write(mine, {"b.txt": "staged\n"})
    git(mine, "add", "b.txt")
    write(mine, {"b.txt": "unstaged\n", "notes": "", ".git/hooks/post-merge": "touch ran"})
    (mine / ".git/hooks/post-merge").chmod(0o755)

    shown = wloop.run("land", id[:6], code=0).out

    assert "+\\x1b[2Jnew" in shown
    assert git(mine, "log", "--format=%s", "-2") == "Do the work\nWrite a.txt, b.txt, .gitignore"
    assert git(mine, "status", "--short") == "MM b.txt\n?? notes"
    assert git(mine, "show", ":b.txt") == "staged"
    before = files_of(mine)
    for again in (id, f"task:{TASK}", at.space.name):
        assert wloop.json("land", again)["state"] == "already_landed"
    assert files_of(mine) == before
    assert wloop.sql("SELECT subject FROM wloop_events WHERE kind = 'agent.landed'") == [(id,)]
    assert removal.remove(at.workspaces, at.space.id) == ""


def test_a_checkout_that_has_moved_on_gets_a_merge_commit(wloop, at, mine):
    id = turn(at, mine, {"a.txt": "theirs\n"}, work=commit)
    ours = commit(mine, {"b.txt": "ours\n"})

    landed = wloop.json("land", f"task:{TASK}")

    assert (landed["id"], landed["state"], landed["files"]) == (id, "landed", ["a.txt"])
    assert git(mine, "log", "-1", "--format=%H %P").split() == [
        *(landed["commit"], ours, landed["result"])
    ]
    assert (mine / "a.txt").read_text() == "theirs\n"
    assert git(mine, "status", "--short") == ""


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo x > a.txt; git commit -qam x", "conflicts with main of"),
        ("echo x > a.txt", "overwrite a.txt"),
        ("echo x > a.txt; git add a.txt", "overwrite a.txt"),
        ("echo x > keep.log", "overwrite keep.log"),
        ("echo x > dir", "overwrite dir/new"),
        ("ln -s .. dir", "overwrite dir/new"),
        ("mkdir -p dir/new; echo x > dir/new/x.log", "overwrite dir/new"),
        ("git rev-parse HEAD > .git/MERGE_HEAD", "a merge is in progress"),
        ("git commit -qm x --allow-empty; git rebase -qx false @^", "a rebase is in progress"),
        ("git checkout -q --orphan new; git commit -qm x", "unrelated histories"),
    ],
)
def test_a_refusal_changes_nothing_and_says_how_to_get_a_branch(wloop, at, mine, script, why):
    id = turn(at, mine, {"a.txt": "theirs\n", "keep.log": "", "dir/new": ""}, work=commit)
    git(mine, "config", "user.name", "Tester")
    git(mine, "config", "user.email", "tester@example.com")
    subprocess.run(script, shell=True, cwd=mine, env=wloop.env, capture_output=True)
    before = files_of(mine)

    line = wloop.run("land", id, "--yes").line

    assert why in line
    assert files_of(mine) == before
    assert at.workspaces.changes(at.space.id)
    git(mine, *shlex.split(line.partition("as a branch: git ")[2]))
    assert git(mine, "show", f"wloop/{id}:a.txt") == "theirs"


def test_a_file_and_a_directory_can_change_places(wloop, at, mine):
    commit(mine, {"dir/x": ""})

    def swap(path, files):
        git(path, "rm", "-qr", "dir", "a.txt")
        write(path, files)

    wloop.run("land", turn(at, mine, {"dir": "", "a.txt/y": ""}, work=swap), code=0)

    assert git(mine, "ls-files").split() == [".gitignore", "a.txt/y", "b.txt", "dir"]


@pytest.mark.parametrize("between", [True, False])
def test_turns_that_rewrite_one_line_land_one_after_another(wloop, at, mine, between):
    first = turn(at, mine, {"a.txt": "first\n", "gone": ""})
    if between:
        wloop.run("land", first, code=0)
    (at.space.path / "gone").unlink()
    second = turn(at, mine, {"a.txt": "second\n"})
    wloop.run("land", first, code=0)
    assert at.workspaces.changes(at.space.id).modified == 2

    wloop.run("land", second, code=0)
    wloop.run("land", first, code=0)

    assert (mine / "a.txt").read_text() == "second\n"
    assert not (mine / "gone").exists()
    assert not at.workspaces.changes(at.space.id)


def test_a_killed_turn_lands_and_a_result_outlives_its_workspace(wloop, at, mine):
    killed = turn(at, mine, {"a.txt": "killed\n"}, state="interrupted")
    done = turn(at, mine, {"b.txt": "done\n"}, key="2")
    removal.remove(at.workspaces, at.space.id, force=True)

    wloop.run("land", killed, code=0)
    wloop.run("land", done, code=0)

    assert [(mine / name).read_text() for name in ("a.txt", "b.txt")] == ["killed\n", "done\n"]


def test_there_must_be_something_finished_to_land(wloop, at, mine):
    idle = turn(at, mine, {})
    assert "nothing to land" in wloop.run("land", idle).line
    assert "nothing to land" in wloop.run("land", at.space.id).line
    assert "no turn, unit or workspace" in wloop.run("land", "zzz").line
    turn(at, "", {"notes": ""}, key="2")
    assert "its files are in" in wloop.run("land", at.space.name).line

    running = turn(at, mine, {"a.txt": ""}, state="started")
    with at.engine.claims.hold(f"turn {running}"), at.enter(key=TASK, repo=mine):
        assert "still running" in wloop.run("land", f"task:{TASK}").line
        assert "is in use" in wloop.run("land", at.space.id).line


def test_hosted_work_lands_in_a_clone_that_has_its_base(wloop, repo, mine, monkeypatch):
    with site(wloop) as at:
        id = turn(at, "acme/api", {"app.py": "new\n"})
    clone = repository(wloop.user / "clone")
    git(clone, "fetch", "-q", at.space.objects.parent, at.space.head)
    git(clone, "reset", "-q", "--hard", "FETCH_HEAD")
    monkeypatch.chdir(wloop.user)

    assert "name a clone of acme/api with --repo" in wloop.run("land", id).line
    assert "where the work started" in wloop.run("land", id, "--repo", mine).line
    monkeypatch.chdir(at.space.path)
    assert "not a checkout of yours" in wloop.run("land", id).line
    monkeypatch.chdir(clone)
    assert wloop.json("land", id)["repo"] == str(clone)
    assert (clone / "app.py").read_text() == "new\n"


@pytest.mark.parametrize("kind", ["--depth=1", "--filter=blob:none", "worktree"])
def test_unusual_checkouts_take_a_merge(wloop, at, mine, kind):
    commit(mine, {"a.txt": "newer\n"})
    git(mine, "config", "uploadpack.allowFilter", "true")
    odd = wloop.user / "odd"
    if kind == "worktree":
        git(mine, "worktree", "add", "-q", "--detach", odd)
    else:
        git(mine, "clone", "-q", kind, mine.as_uri(), odd)
    id = turn(at, odd, {"a.txt": "theirs\n"})
    commit(odd, {"b.txt": "ours\n"})

    wloop.run("land", id, code=0)

    assert [(odd / name).read_text() for name in ("a.txt", "b.txt")] == ["theirs\n", "ours\n"]
    git(odd, "fsck")


def test_what_is_not_shown_or_not_merged_is_named(wloop, at, mine):
    def work(path, files):
        write(path, files)
        repository(path / "inner")

    result = wloop.run("land", turn(at, mine, {"big": f"{'x' * 999}\n" * 500}, work=work), code=0)

    assert len(result.out) < 110_000
    assert "The diff is cut" in result.err
    assert "inner is a repository, and is left out" in result.err
    assert at.workspaces.changes(at.space.id).untracked == 1


def test_a_terminal_is_asked_and_its_answer_is_for_the_diff_it_saw(wloop, at, mine):
    id = turn(at, mine, {"a.txt": "theirs\n"})
    assert converse(terminal(wloop, "land", id), ("[y/N]", "")) == 1

    child = terminal(wloop, "land", id)
    child.expect_exact("[y/N]")
    git(mine, "checkout", "-qb", "other")
    child.sendline("y")
    assert converse(child) == 1
    assert (mine / "a.txt").read_text() == "a\n"

    assert converse(terminal(wloop, "land", id), ("[y/N]", "y")) == 0
    assert (mine / "a.txt").read_text() == "theirs\n"


def test_from_an_intent_to_the_checkout_through_setup_and_a_kill(wloop, pull, mine):
    declare(wloop, '{ repo_input = "repo" }')
    wloop.agent(
        """
        import time
        sh("cp made a.txt; git commit -qam 'By the agent'; echo loose > new.txt")
        print("waiting", flush=True)
        time.sleep(300)
        """
    )
    with (wloop.home / "config.toml").open("a") as config:
        config.write("[[projects]]\nmatch = '~/my code'\nsetup = 'echo ready > made'\n")
    process = wloop.start("work", pull.url, "--in", "my code")
    assert any("waiting" in line for line in process.stderr)
    assert "still running" in wloop.run("land", pull.url).line
    process.kill()
    process.communicate()

    assert wloop.json("land", pull.url)["files"] == ["a.txt", "new.txt"]

    assert (mine / "a.txt").read_text() == "ready\n"
    assert git(mine, "log", "-1", "--format=%s", "HEAD^") == "By the agent"
    wloop.agent("sh('echo more >> new.txt')")
    wloop.run("land", wloop.json("work", pull.url, "--in", mine)["id"], code=0)
    assert (mine / "new.txt").read_text() == "loose\nmore\n"


def test_work_that_a_later_turn_undid_is_not_landed(wloop, at, mine):
    turn(at, mine, {"new.txt": "new\n"})
    turn(at, mine, {}, work=lambda path, _: (path / "new.txt").unlink())

    assert "nothing to land" in wloop.run("land", f"task:{TASK}").line


def test_no_other_turn_on_the_repository_can_read_a_result(at, mine):
    result = at.engine.turns.get(turn(at, mine, {"new.txt": "secret\n"})).result

    with at.enter(key="t-fedcba9876543210", repo=mine) as other:
        assert result not in git(other.path, "cat-file", "--batch-all-objects", "--batch-check")
    assert at.show(other, "show", f"{result}:new.txt").strip() == "secret"
