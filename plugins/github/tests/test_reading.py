"""Finding a pull request, fetching it, and what its agent is shown."""

from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support.addressing import reviewed
from tests.support.pulls import BASE, CHANGE, REVIEW, numbered
from wloop.api import Post, Refused, Unit
from wloop.workspaces.manager import Workspaces
from wloop_plugin_github.connection import GitHub
from wloop_plugin_github.facts import NEVER
from wloop_plugin_github.keys import Key, key_at
from wloop_plugin_github.pulls import Pull
from wloop_plugin_github.reading import Snapshot
from wloop_plugin_github.reply import Resolve, Thread
from wloop_plugin_github.settings import Settings
from wloop_plugin_github.standin import StandIn


def instructions(wloop):
    return wloop.json("turn", "show")["instructions"]


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com/acme/api/pull/7",
        "https://www.GitHub.com/Acme/API/pull/7/files?w=1#diff-abc",
        "github.com/acme/api/pull/7/",
        "<http://github.com/acme/api/pull/7.diff>",
    ],
)
def test_urls_as_people_paste_them(address):
    assert key_at(address, Settings()) == "acme/api#7"


@pytest.mark.parametrize(
    ("given", "api", "graphql", "git"),
    [
        ({}, "api.github.com", "api.github.com/graphql", "github.com"),
        (
            {"git_url": "https://git.example.com/"},
            "git.example.com/api/v3",
            "git.example.com/api/graphql",
            "git.example.com",
        ),
        (
            {"api_url": "https://api.example.com/api/v3"},
            "api.example.com/api/v3",
            "api.example.com/api/graphql",
            "api.example.com",
        ),
        (
            {"git_url": "https://acme.ghe.com"},
            "api.acme.ghe.com",
            "api.acme.ghe.com/graphql",
            "acme.ghe.com",
        ),
        (
            {"api_url": "https://api.acme.ghe.com"},
            "api.acme.ghe.com",
            "api.acme.ghe.com/graphql",
            "acme.ghe.com",
        ),
    ],
)
def test_either_enterprise_address_gives_the_others(given, api, graphql, git):
    settings = Settings(**given)

    assert [settings.api, settings.graphql, settings.git] == [
        f"https://{each}" for each in (api, graphql, git)
    ]
    assert key_at(f"https://{git}/acme/api/pull/7", settings) == "acme/api#7"


def test_a_public_url_is_not_taken_for_the_enterprise_repository_of_that_name():
    with pytest.raises(Refused, match=r"set up for git\.example\.com, not github\.com"):
        key_at("https://github.com/acme/api/pull/7", Settings(git_url="https://git.example.com"))


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("nonsense", "is not a pull request URL"),
        ("https://github.com/acme/api/issues/7", "is not a pull request URL"),
        ("https://github.com/acme/../pull/7", "is not a pull request URL"),
        ("https://[github.com/acme/api/pull/7", "is not a pull request URL"),
        ("acme/..#7", "is not a pull request URL"),
        ("acme/api#0", "is not a pull request URL"),
        ("https://github.com@other.invalid/acme/api/pull/7", "not other.invalid"),
    ],
)
def test_a_bad_url_is_one_line_and_no_request(wloop, github, address, said):
    assert said in wloop.run("review", address).line
    assert github.requests == []


def test_a_missing_or_bad_token_and_an_unknown_pull_request(wloop, pull, draft):
    assert "there is no pull request acme/api#8" in wloop.run("review", "acme/api#8").line
    wloop.only_programs("git")
    for token, said in [
        ("", "no GitHub token"),
        ("old", "refused the token"),
        ("a\nb", "odd character"),
    ]:
        wloop.env["GH_TOKEN"] = token
        assert said in wloop.run("review", "acme/api#9").line
        assert said in wloop.run("outbox", "approve", draft, "--yes").line

    assert len(wloop.json("turn", "list")) == 1
    assert [each["id"] for each in wloop.json("outbox", "list")] == [draft]


def test_the_token_can_come_from_gh(wloop, pull, review):
    gh = wloop.only_programs("git") / "gh"
    token = wloop.env.pop("GH_TOKEN")
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname 127.0.0.1" ] && echo {token}\n')
    gh.chmod(0o755)

    wloop.run("outbox", "approve", review(pull), "--yes", code=0)
    assert pull.reviews[0].author == "reviewer"


def test_an_apps_token_works_although_it_has_no_user(wloop, github, pull, review):
    del wloop.env["GH_TOKEN"]
    wloop.env["GITHUB_TOKEN"] = github.add_app("ci")

    wloop.run("outbox", "approve", review(pull), "--yes", code=0)
    assert pull.reviews[0].author == "ci[bot]"


def test_a_rate_limit_is_not_taken_for_a_missing_pull_request(wloop, github, pull):
    github.fail(
        "GET",
        "/pulls/7$",
        403,
        headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1900000000"},
    )

    assert "rate limit is reached; try again at" in wloop.run("review", pull.url).line
    assert len(github.requests) == 1


def test_a_read_outlasts_a_passing_fault(github, pull, review):
    github.fail("GET", "/pulls/7$", 502)

    review(pull)

    assert [request.status for request in github.requests[:2]] == [502, 200]


def test_a_link_to_another_server_is_not_followed(wloop, github, pull, tmp_path):
    with StandIn(tmp_path / "other") as other:
        github.fail("GET", "/pulls/7$", 301, headers={"location": f"{other.api_url}/user"})

        assert "not its API" in wloop.run("review", pull.url).line
        assert other.requests == []


def test_enterprise(wloop, tmp_path, review):
    with StandIn(tmp_path / "github", enterprise=True) as github:
        wloop.configure({"plugins.github.git_url": github.git_url})
        wloop.env |= {
            "GH_TOKEN": "for-github.com",
            "GH_ENTERPRISE_TOKEN": github.add_user("reviewer"),
        }
        pull = github.add_repo("acme/api", BASE, private=True).open_pull(CHANGE)
        wloop.agent(
            "report(view=sh('gh pr view --comments')); propose(PAYLOAD); end()", PAYLOAD=REVIEW
        )

        draft = wloop.json("review", pull.url)["drafts"][0]["id"]
        wloop.run("outbox", "approve", draft, "--yes", code=0)

        assert "Nobody has commented" in wloop.seen()["view"]["out"]
        assert len(pull.reviews) == 1


def test_enterprise_resolves_a_thread_beside_its_rest_api(wloop, tmp_path):
    with StandIn(tmp_path / "github", enterprise=True) as github:
        wloop.configure({"plugins.github.git_url": github.git_url})
        wloop.env["GH_ENTERPRISE_TOKEN"] = github.add_user("reviewer")
        pull = reviewed(github.add_repo("acme/api", BASE))
        thread = Thread(id=pull.threads[0].id, first_comment=1, path="app.py", line=50, said="")
        post = Post(
            key="acme/api#1", delivery="resolve", payload=Resolve(thread=thread), receipt=""
        )

        with wloop.engine() as engine:
            GitHub(engine.host_of("github")).publish(post)

        assert pull.threads[0].resolved


def test_a_repository_that_is_renamed_before_the_approval(wloop, repo, pull, draft):
    repo.rename("acme/service")

    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert len(pull.reviews) == 1


def test_a_fork_whose_branch_is_called_main(wloop, repo, review):
    pull = repo.open_pull(CHANGE, fork=True, branch="main")

    review(pull)

    workspace = Path(wloop.json("turn", "show")["workspace_path"])
    assert (
        (workspace / ".git/HEAD").read_text().strip() == pull.head != repo.refs()["refs/heads/main"]
    )
    assert "changed 50" in (workspace / "app.py").read_text()


def test_a_push_between_the_read_and_the_fetch_starts_no_turn(wloop, github, pull):
    wloop.agent("end()")
    github.on("GET", "/info/refs$", lambda: pull.push({"other.py": "unread\n"}))

    assert "someone has just pushed" in wloop.run("review", pull.url, code=1).err
    assert wloop.json("turn", "list") == []
    assert wloop.json("review", pull.url)["head"] == pull.head


@pytest.mark.parametrize("merged", [False, True])
def test_the_diff_leaves_out_what_happened_on_the_base(wloop, repo, pull, review, merged):
    repo.commit("main", {"other.py": "moved on\n"})
    pull.push({"new.py": "new\n"})
    if merged:
        pull.merge()

    review(pull)

    assert "| app.py (modified, +1 -1)\n| new.py (added, +1 -0)\n>>>" in instructions(wloop)
    assert "|    50 -line 50\n|    50 +changed 50\n" in instructions(wloop)


def test_more_files_and_lines_than_githubs_diff_takes(wloop, github, repo, review):
    many = {f"many/{number:03}.txt": numbered(70) for number in range(301)}
    pull = repo.open_pull({**CHANGE, **many, "long.txt": numbered(21_000)})
    findings = [
        {"path": path, "line": 50, "body": "Here."} for path in ("many/300.txt", "long.txt")
    ]

    draft = review(pull, {"findings": findings})
    wloop.run("outbox", "approve", draft, "--yes", code=0)

    prompt = instructions(wloop)
    shown, _, rest = prompt.partition("Diffs that are not shown")
    assert all(f"=== {path}" in shown or f"| {path}\n" in rest for path in [*CHANGE, *many])
    assert "| long.txt (too large: a diff of 21,006 lines" in rest
    assert len(prompt) < 150_000
    assert [comment["path"] for comment in pull.reviews[0].comments] == ["many/300.txt"]
    assert not any("diff" in request.headers.get("accept", "") for request in github.requests)


def test_a_17_mb_file_is_named_and_the_rest_reviewed(wloop, repo, review):
    pull = repo.open_pull({**CHANGE, "data.json": "x" * 17_000_000})

    shown = wloop.run("outbox", "approve", review(pull), stdin="y\n", code=0).out

    assert "data.json (too large: 17 MB)" in instructions(wloop)
    assert "+changed 50" in instructions(wloop)
    assert "data.json (too large: 17 MB)" in shown
    assert len(pull.reviews[0].comments) == 2


def test_another_base_is_another_basis():
    def basis(base):
        sides = {"head": {"ref": "x", "sha": "a" * 40}, "base": {"ref": base, "sha": "b" * 40}}
        pull = Pull(title="", state="open", **sides)
        return Snapshot(Key("a", "b", 1), pull, [], "", NEVER).reading(Settings()).basis

    assert basis("main") != basis("staging")


def test_the_persons_git_settings_and_a_killed_fetch_do_not_get_in_the_way(wloop, pull, review):
    (wloop.user / ".config/git").mkdir(parents=True)
    (wloop.user / ".config/git/attributes").write_text("*.py -diff\n")
    (wloop.user / ".gitconfig").write_text("[safe]\nbareRepository = explicit\n")
    review(pull)
    (copy,) = wloop.home.glob("state/repositories/*.git")
    (copy / "refs/wloop/fetched.lock").touch()
    pull.push({"other.py": "new\n"})

    review(pull)

    assert "+changed 50" in instructions(wloop)


def test_reading_a_pull_request_looks_at_no_other_units_workspace(wloop, repo, pull, draft):
    other = repo.open_pull({"other.py": "mine\n"})
    with wloop.engine() as engine, patch.object(Workspaces, "open_run", return_value=None) as seen:
        engine.providers.read(Unit("github", f"acme/api#{other.number}"))
        assert seen.call_count == 0
        engine.providers.read(Unit("github", f"acme/api#{pull.number}"))
        assert seen.call_count == 1
