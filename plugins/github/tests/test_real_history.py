"""A pull request made of two releases of pluggy, which are downloaded and never committed."""

import subprocess
import sys
import tarfile

import pytest

from wloop.store.locks import locked

AGENT = """
import re
findings, path = [], None
for line in PROMPT.splitlines():
    if heading := re.match(r"\\| === (.*) \\((\\w+)", line):
        path = heading[1]
    elif path and (changed := re.match(r"\\| +(\\d+) ([+-])(.*\\w.*)", line)):
        side = "LEFT" if changed[2] == "-" else "RIGHT"
        line, code = int(changed[1]), changed[3]
        findings.append(dict(path=path, line=line, side=side, quote=code, body=code))
spread = findings[:: len(findings) // 48][:48]
binary = {"path": "docs/logo.png", "line": 1, "body": "A binary file."}
report(answer=propose({"body": "Read.", "findings": [*spread, binary]}), count=len(findings))
report(ours=sh("gh pr diff --name-only")["out"], gits=sh("git diff --name-only base")["out"])
end()
"""


def release(downloads, version):
    archive = downloads / f"pluggy-{version}.tar.gz"
    with locked(downloads / "pluggy.lock"):
        if not archive.exists():
            download = [
                "download",
                "--quiet",
                "--no-deps",
                "--no-binary",
                "pluggy",
                "--dest",
                downloads,
            ]
            subprocess.run(
                [sys.executable, "-m", "pip", *download, f"pluggy=={version}"], check=True
            )
    with tarfile.open(archive) as tar:
        return {
            each.name.partition("/")[2]: tar.extractfile(each).read()
            for each in tar
            if each.isfile()
        }


@pytest.fixture
def upgrade(github, downloads):
    old, new = release(downloads, "1.5.0"), release(downloads, "1.6.0")
    new["src/pluggy/_registry.py"] = new.pop("src/pluggy/_manager.py")
    new["COPYING"] = new.pop("LICENSE")
    new["docs/logo.png"] = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    return github.add_repo("pytest-dev/pluggy", old).open_pull(
        dict.fromkeys(old) | new, title="1.6.0"
    )


def test_line_numbers_from_the_prompt_anchor_on_real_history(wloop, upgrade):
    wloop.agent(AGENT)

    turn = wloop.json("review", upgrade.url)

    seen = wloop.seen()
    assert "refused" not in seen["answer"], seen["answer"]
    assert seen["count"] > 500
    assert seen["ours"] == seen["gits"]
    prompt = wloop.json("turn", "show")["instructions"]
    assert "COPYING (renamed from LICENSE, +0 -0)" in prompt
    assert "src/pluggy/_registry.py (renamed from src/pluggy/_manager.py, +" in prompt
    assert "docs/logo.png (added, binary)" in prompt

    (draft,) = turn["drafts"]
    inline = [part for part in draft["parts"] if part["label"].endswith("inline)")]
    assert all(part["diff"].rstrip().endswith(part["text"]) for part in inline)
    wloop.run("outbox", "approve", draft["id"], "--yes", code=0)
    (posted,) = upgrade.reviews
    assert len(posted.comments) == len(inline) == 48
    assert {"LEFT", "RIGHT"} == {comment["side"] for comment in posted.comments}
    assert "src/pluggy/_registry.py" in {comment["path"] for comment in posted.comments}
    assert "`docs/logo.png:1`" in posted.body
