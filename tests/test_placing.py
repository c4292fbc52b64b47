"""Which repository and which workspace a turn gets."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from tests.support.pulls import CHANGE
from tests.support.spaces import commit, declare, files_of, git, repository, site, write
from wloop.api import Refused
from wloop.workspaces import removal

PULL = "acme/api#7"
pytestmark = pytest.mark.needs("bwrap")


@pytest.fixture
def mine(wloop):
    declare(wloop, '"author"')
    return repository(wloop.user / "my code")


def test_a_review_workspace_is_reused_and_follows_the_head(wloop, pull):
    with site(wloop) as at:
        first = at.visit("review", PULL)
        write(first.path, {".git/mark": ""})
        assert at.visit("review", PULL) == first
        assert (first.path / ".git/mark").exists()

        head = pull.push({"new.py": "x\n"})
        second = at.visit("review", PULL)

        assert (second.id, second.path, second.head) == (first.id, first.path, head)
        assert git(second.path, "diff", "--name-only", "base", "HEAD") == "app.py\nnew.py"
        assert wloop.env["GH_TOKEN"] not in str(wloop.sql("SELECT * FROM wloop_workspaces"))
        assert "Basic" not in str(wloop.sql("SELECT * FROM wloop_workspaces"))


def test_a_review_never_starts_on_work_or_on_another_commit(wloop, pull):
    with site(wloop) as at:
        first = at.visit("review", PULL)
        git(first.path, "checkout", "-q", "base")
        assert at.visit("review", PULL).id == first.id
        assert git(first.path, "rev-parse", "HEAD") == pull.head

        write(first.path, {"notes": "mine"})
        second = at.visit("review", PULL)

        assert second.path != first.path
        assert (first.path / "notes").read_text() == "mine"
        assert at.visit("review", PULL, resumed=first.id).path == first.path
        assert (first.path / "notes").exists()


def test_an_author_goes_on_from_its_commits_and_can_read_a_newer_head(wloop, pull):
    declare(wloop, '"linked_else_main"')
    with site(wloop) as at:
        first = at.visit("address", PULL)
        made = commit(first.path, {"fix.py": "x\n"})
        head = pull.push({"new.py": "y\n"})

        second = at.visit("address", PULL)

        assert second.id == first.id
        assert git(second.path, "rev-parse", "HEAD") == made
        assert git(second.path, "show", f"{head}:new.py") == "y"
        assert "1 commit" in second.local
        assert head in second.local
        assert at.visit("work", PULL).id == first.id


def test_a_pull_request_with_no_workspace_is_linked_to_one_at_its_head(wloop, pull):
    declare(wloop, '"linked_else_main"')
    with site(wloop) as at:
        assert git(at.visit("work", PULL).path, "rev-parse", "HEAD") == pull.head


def test_a_busy_workspace_is_refused_where_only_it_will_do(wloop, mine):
    declare(wloop, f'{{ repo = "{mine}" }}', "reuse_live", name="shared")
    declare(wloop, '"given"', name="there")
    with site(wloop) as at, at.enter(repo=mine) as first, at.enter("shared"):
        assert [view.busy for view in at.workspaces.views()] == [True, True]
        for intent, options in [
            ("shared", {}),
            ("work", {"repo": mine}),
            ("there", {"given": first.name}),
            ("work", {"resumed": first.id}),
        ]:
            with pytest.raises(Refused, match="is in use"):
                at.visit(intent, **options)
        with pytest.raises(Refused, match="is in use"):
            removal.remove(at.workspaces, first.id, force=True)


def test_eight_workspaces_at_once_all_succeed_and_leave_no_branch(wloop, mine):
    with site(wloop) as at:
        before, together = files_of(mine), Barrier(8)
        at.place(repo=mine)

        def one(_):
            placement = replace(at.place(repo=mine), kind="review", keeps_work=False)
            with at.placer.enter(placement, at.unit, "", tell=print) as space:
                together.wait(60)
                return space

        with ThreadPoolExecutor(8) as pool:
            spaces = list(pool.map(one, range(8)))

    assert len({space.path for space in spaces}) == 8
    assert all((space.path / "a.txt").exists() for space in spaces)
    assert not any(git(space.path, "for-each-ref") for space in spaces)
    assert files_of(mine) == before


def test_a_table_names_a_hosted_repository(wloop, repo):
    declare(wloop, '{ repo = "Acme/API" }', "reuse_live")
    declare(wloop, '{ repo = "acme/none" }', name="lost")
    with site(wloop) as at:
        first = at.visit(key="1")
        head = repo.commit("main", CHANGE)
        second = at.visit(key="2")

        assert (second.id, second.name, second.head) == (first.id, "api-main", head)
        assert at.placement.repo == "acme/api"
        with pytest.raises(Refused, match="there is no repository acme/none"):
            at.place("lost")


def test_an_empty_input_falls_to_the_unit_then_placement_then_neutral(wloop, mine):
    other = repository(wloop.user / "other")
    declare(wloop, '{ repo_input = "repo" }')
    declare(wloop, '{ repo_input = "repo", repo_optional = true }', name="free")
    placed = '[[placement]]\nmatch = "task:p*"\nrepo = "~/other"\nshared = true\n'
    wloop.write("config.toml", placed)
    with site(wloop) as at:
        assert at.place(repo=other, inputs={"repo": "~/my code"}).repo == str(mine)
        assert at.place(key="p1", repo=mine).repo == str(mine)
        assert at.visit(key="p1").id == at.visit(key="p2").id
        assert at.placement.repo == str(other)
        with pytest.raises(Refused, match="name it with --in"):
            at.place()

        neutral = at.visit("free")
        write(neutral.path, {"notes": "kept"})
        assert at.collect(neutral) == ""
        assert git(neutral.path, "status", "--short") == "?? notes"
        assert at.visit("free").local == "This workspace holds earlier work: 1 new file."
        assert at.visit("free", "2").path != neutral.path


def test_given_takes_a_workspace_or_clones_a_repository(wloop, mine):
    declare(wloop, '"given"', name="there")
    with site(wloop) as at:
        cloned = at.visit("there", given=str(mine))
        assert cloned.path.parent == at.state / "workspaces"
        assert at.visit("there", "2", given=str(cloned.path)).id == cloned.id
        for intent, given, why in [
            ("there", "", "none was"),
            ("there", "nothing", "no workspace nothing"),
            ("work", cloned.id, "chooses its own"),
        ]:
            with pytest.raises(Refused, match=why):
                at.place(intent, given=given)


def test_a_resumed_turn_whose_workspace_is_gone_gets_another(wloop, mine):
    with site(wloop) as at:
        first = at.visit(repo=mine)
        shutil.rmtree(first.path)
        assert (at.visit(resumed=first.id).path / "a.txt").exists()
        removal.remove(at.workspaces, first.id)
        second = at.visit(resumed=first.id)
        assert second.id != first.id
        assert (second.path / "a.txt").exists()


@pytest.mark.parametrize("name", ["../../x", "/etc/passwd", "-rf", "..", "名前", "a\n" * 500])
def test_a_name_cannot_lead_out_of_the_directory(wloop, mine, name):
    with site(wloop) as at:
        paths = {at.visit(key=key, name=name).path for key in "12"}
    assert [path.resolve().parent for path in paths] == [at.state / "workspaces"] * 2


def test_a_repository_has_one_spelling(wloop, mine, monkeypatch):
    commit(mine, {"src/app/x": ""})
    git(mine, "worktree", "add", "-q", "../linked")
    (wloop.user / "link").symlink_to(mine)
    monkeypatch.chdir(mine)
    with site(wloop) as at:
        spellings = [".", "~/my code/", "src/app", "~/link"]
        assert set(map(at.placer.repository, spellings)) == {str(mine)}
        assert at.placer.repository("../linked") == str(wloop.user / "linked")
        assert at.placer.repository("Acme/API") == "acme/api"
        with pytest.raises(Refused, match="not a checkout of yours"):
            at.place(repo=at.visit(repo=mine).path)
        for text in ("", "nothing", "~", "a.txt", "a/b/c", "https://example.com/a/b", "a\0"):
            with pytest.raises(Refused):
                at.placer.repository(text)


def test_a_local_repository_gives_its_head_and_nothing_else(wloop, mine):
    head = git(mine, "rev-parse", "HEAD")
    secret = commit(mine, {"secret": "on another branch"})
    git(mine, "checkout", "-q", "--detach", head)
    write(mine, {"a.txt": "x\n", ".git/info/attributes": "* filter=mark\n"})
    for key in ("filter.mark.clean", "core.fsmonitor"):
        git(mine, "config", key, "touch ran; cat")
    git(mine, "config", "filter.mark.required", "true")
    git(mine, "config", "user.name", "Its Owner")
    before = files_of(mine)

    with site(wloop) as at:
        space = at.visit(repo=mine)

    assert (space.head, (space.path / "a.txt").read_text()) == (head, "a\n")
    assert secret not in git(space.path, "cat-file", "--batch-all-objects", "--batch-check")
    assert "uncommitted changes" in at.told[-1]
    assert files_of(mine) == before
    assert git(space.path, "config", "--local", "user.name") == "Its Owner"
    assert git(space.path, "config", "--local", "user.email") == "wloop@localhost"
    shutil.rmtree(mine)
    git(space.objects.parent, "gc", "-q", "--prune=now")
    git(space.path, "fsck")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_repository_that_lacks_its_past_works(wloop, mine, option):
    commit(mine, {"a.txt": "newer\n"})
    git(mine, "config", "uploadpack.allowFilter", "true")
    git(wloop.user, "clone", "-q", option, mine.as_uri(), "part")
    part = wloop.user / "part"
    before = files_of(part)
    with site(wloop) as at:
        space = at.visit(repo=part)
        write(space.path, {"c.txt": "c\n"})
        assert at.show(space, "diff", "--name-only", space.head, at.collect(space)) == "c.txt"
        assert files_of(part) == before
        assert git(space.path, "log", "--format=%s") == "Write a.txt"


def test_a_repository_with_no_commits_is_refused(wloop, mine):
    git(wloop.user, "init", "-q", "empty")
    with site(wloop) as at, pytest.raises(Refused, match="has no commits"):
        at.place(repo=wloop.user / "empty")


def test_a_throwaway_is_deleted_and_so_is_one_that_a_crash_left(wloop, mine):
    with site(wloop) as at:
        left = at.visit(repo=mine)
        wloop.sql("UPDATE wloop_workspaces SET kind = 'throwaway'")
        with at.enter(repo=mine, fresh=True) as space:
            write(space.path, {"junk": ""})
            assert not left.path.exists()
        assert not space.path.exists()
        assert at.workspaces.views() == []
