"""Anchors and lengths are settled before approval, so GitHub takes what was approved."""

import random

import pytest

from tests.support.pulls import CHANGE, REVIEW, numbered


def finding(line, path="app.py", **more):
    return {"path": path, "line": line, "body": f"About {path}:{line}.", **more}


@pytest.fixture
def post(wloop, review):
    """Proposes and approves. Returns what the person saw and what GitHub has."""

    def run(pull, *findings, **payload):
        draft = review(pull, {"body": "Summary.", "findings": list(findings), **payload})
        return wloop.run("outbox", "approve", draft, stdin="y\n", code=0).out, pull.reviews[-1]

    return run


@pytest.fixture
def refusal(wloop, pull):
    def run(payload):
        wloop.agent("report(answer=propose(PAYLOAD)); end()", PAYLOAD=payload)
        assert wloop.json("review", pull.url)["drafts"] == []
        return wloop.seen()["answer"]["refused"]

    return run


def test_a_finding_outside_the_diff_goes_into_the_body(github, pull, post):
    shown, posted = post(pull, finding(50), finding(5))

    assert "[2] app.py:5  (in the review's body: outside the diff)\n     2  line 2" in shown
    assert [comment["line"] for comment in posted.comments] == [50]
    assert "Summary.\n\n---\n\n`app.py:5`\n\nAbout app.py:5.\n\n<!-- wloop:" in posted.body
    assert [write.status for write in github.writes] == [200]


def test_every_kind_of_place(repo, post):
    repo.commit("main", {"old name.py": numbered(40), "gone.py": "bye\n", "crlf.txt": "a\r\nb\r\n"})
    pull = repo.open_pull(
        {
            "app.py": numbered(100, at_10="x", at_50="y"),
            "old name.py": None,
            "né/new name.py": numbered(40, at_20="z"),
            "gone.py": None,
            "crlf.txt": "a\r\nc\x0cd\re",
            "latin.txt": b"caf\xe9\n",
            "patch.txt": "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\nBinary files a\n",
            "logo.png": b"\x89PNG\0",
            "empty": "",
        }
    )
    inline = [
        finding(47),
        finding(53, "./app.py", start_line=47),
        finding(50, side="LEFT"),
        finding(20, "né/new name.py"),
        finding(20, "old name.py", side="LEFT"),
        finding(1, "gone.py", side="LEFT"),
        finding(2, "crlf.txt"),
        finding(1, "latin.txt"),
        finding(5, "patch.txt"),
    ]
    outside = {
        "outside the diff": finding(54),
        "not within one hunk": finding(50, start_line=10),
        "the file has only 10 lines": finding(11, "other.py"),
        "there is no such file": finding(1, "nowhere.py"),
        "GitHub shows no diff for this file": finding(1, "logo.png"),
    }

    shown, posted = post(pull, *inline, *outside.values())

    assert [comment["body"] for comment in posted.comments] == [each["body"] for each in inline]
    assert posted.comments[4]["path"] == "né/new name.py"
    for reason, each in outside.items():
        assert f"in the review's body: {reason})" in shown
        assert each["body"] in posted.body


@pytest.mark.parametrize("seed", range(3))
def test_random_findings_are_inline_exactly_when_github_takes_them(repo, post, seed):
    chance = random.Random(seed)
    lines = numbered(100).splitlines(keepends=True)
    for _ in range(7):
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(4)] = [f"new {at}\n"] * chance.randrange(4)
    pull = repo.open_pull({"app.py": "".join(lines)})
    places = []
    for number in range(50):
        line, side = chance.randrange(5, 100), chance.choice(["LEFT", "RIGHT"])
        ranged = {"start_line": line - chance.randrange(1, 5)} if number % 2 else {}
        places.append(
            {"path": "app.py", "line": line, "side": side, "body": f"#{number}#", **ranged}
        )

    _, posted = post(pull, *places)

    outside = [place for place in places if place["body"] in posted.body]
    assert 0 < len(outside) == 50 - len(posted.comments) < 50
    for place in outside:
        side = {"start_side": place["side"]} if "start_line" in place else {}
        with pytest.raises(ValueError, match=r"diff|hunk|resolved"):
            pull.add_review("bystander", "x", comments=[place | side])


def test_findings_are_ranked_and_suggestions_fenced(pull, post):
    _, posted = post(
        pull,
        finding(5, severity="minor", suggestion="five"),
        finding(51, severity="important", suggestion=""),
        finding(50, severity="blocking", suggestion="```\nfenced\n```\n", quote="changed 50"),
    )

    assert [comment["body"] for comment in posted.comments] == [
        "**Blocking:** About app.py:50.\n\n````suggestion\n```\nfenced\n```\n````",
        "**Important:** About app.py:51.\n\n```suggestion\n```",
    ]
    assert "**Minor:** About app.py:5.\n\n```\nfive\n```" in posted.body


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        ({"body": "x" * 70_000}, "GitHub takes 65,536; shorten it"),
        ({"body": "x" * 65_536}, "wloop's receipt, has 65,585 characters"),
        ({"body": "x" * 40_000, "findings": [finding(5, body="y" * 40_000)]}, "outside the diff"),
        ({"findings": [finding(50, body="y" * 65_530, suggestion="z")]}, "finding 1 has"),
        ({"findings": [finding(48, quote="changed 50")]}, "it is on line 50"),
        ({"findings": [finding(48, start_line=50)]}, "start_line must not be after line"),
        ({"findings": [finding(1, "../../etc/passwd")]}, "from the repository's root"),
        ({"findings": [finding(50, side="LEFT", suggestion="x")]}, "side must be RIGHT"),
        ({"body": "x", "commit": "f" * 40}, "commit: unknown key"),
        ({}, "says nothing"),
    ],
)
def test_what_github_would_refuse_goes_back_to_the_agent(refusal, payload, said):
    assert said in refusal(payload)


def test_the_longest_body_that_fits_is_taken(pull, post):
    _, posted = post(pull, body="é" * (65_536 - 49))

    assert len(posted.body) == 65_536


def test_ones_own_pull_request_gets_a_comment(wloop, repo, review):
    pull = repo.open_pull(CHANGE, author="reviewer")
    draft = review(pull, {**REVIEW, "verdict": "APPROVE"})

    assert "for its own author" in wloop.seen()["prompt"]
    wloop.run("outbox", "edit", draft, "--part", "verdict", "--text", "APPROVE", code=1)
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert pull.reviews[0].state == "COMMENTED"


def test_a_second_review_knows_that_it_is_one(wloop, pull, post, review):
    _, first = post(pull)
    assert "of this same state, was already sent" in post(pull)[0]
    pull.push({"other.py": "new\n"})

    review(pull)

    with wloop.engine() as engine:
        host = engine.providers.host("provider", "github")
        assert host.document("reviewed/acme/api#7") == pull.head
    assert f"git diff {first.commit_id}" in wloop.seen()["prompt"]
    assert "# Review acme/api#7 again" in wloop.seen()["prompt"]
