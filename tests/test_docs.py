"""The manual's examples run, and its links lead somewhere."""

import json
import re
import runpy

import pytest

from tests.manual.blocks import FENCED, PAGES, ROOT, blocks_of
from tests.manual.comparing import assert_printed
from tests.manual.reader import Reader
from tests.manual.world import World
from wloop.services.declared import Declared


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


@pytest.mark.sqlite_only
@pytest.mark.needs("bash", "curl")
@pytest.mark.parametrize("page", [it for it in PAGES if blocks_of(it)], ids=lambda it: it.name)
def test_every_example_works(wloop, page, request):
    """With `-s`, it prints how many blocks and commands of each kind a page has."""
    blocks = blocks_of(page)
    assert [str(it) for it in blocks if not it.kind] == [], "CONTRIBUTING.md lists the marks"

    with World(wloop, request.getfixturevalue) as world:
        Reader(world).follow(blocks)

    print(page.name, json.dumps(world.counts))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```sh\nwloop status --colour\n```", "No such option"),
        ("```sh\npip install wloop\n```", "command not found"),
        ("<!-- not run: it stays -->\n```sh\nwloop serve --prot 1\n```", "No such option"),
        ("```toml\n[turns]\nmax_used = 2\n```", "max_used"),
        ("<!-- file: profile/gates.toml -->\n```toml\ndrafts.a = 1\n```", "does nothing"),
        ("```text\nNothing needs you.\n```", "nothing in tests/manual/outputs.py prints"),
        ("```python\nassert 1 > 2, 'it ran'\n```", "it ran"),
    ],
)
def test_a_wrong_example_fails(wloop, text, said):
    with World(wloop) as world:
        world.project = wloop.user
        with pytest.raises(AssertionError, match=said):
            Reader(world).follow(blocks_of(ROOT / "README.md", text))


@pytest.mark.parametrize("shown", ["Turn 3e16100f760a failed", "Turn", "cost\nTurn … done"])
def test_output_that_was_not_printed_fails(shown):
    printed = "Turn 975a8c0fb43f done\ncost\n"
    assert_printed("Turn 3e16100f760a done\nc…", printed)

    with pytest.raises(AssertionError, match="was not printed"):
        assert_printed(shown, printed)


@pytest.mark.parametrize(
    "start", ["```", "```ruby", "<!-- not run -->\n```sh", "<!-- no -->\n```sh"]
)
def test_a_block_of_no_known_kind_is_found(start):
    assert [it.kind for it in blocks_of(ROOT / "README.md", f"{start}\nx\n```")] == [""]


def test_the_shell_agent_runs_the_example_intent(wloop, pull):
    wloop.write("profile/intents/audit/intent.toml", block("intents.md", "toml"))
    wloop.write("profile/intents/audit/instructions.md.j2", block("intents.md", "jinja"))
    command = ["sh", "-e", str(wloop.write("agent.sh", block("agents.md", "sh")))]
    wloop.configure({"agents.sh.driver": "command", "agents.sh.command": command})

    turn = wloop.json("audit", "acme/api#7", "--risk", "SQL injection", "--agent", "sh")

    assert "looking only for SQL injection" in wloop.json("turn", "show")["instructions"]
    assert (turn["summary"], len(turn["drafts"])) == ("One rounding error.", 1)


def test_the_places_of_judgment_blocks_load(wloop):
    paths = [line.split()[0] for line in block("judgment.md", "text").splitlines()]
    for path in paths:
        wloop.write(f"profile/{path}", "Look closely.")

    assert wloop.json("profile", "check") == []
    for repo, read in {"acme/api": [0, 5, 1, 2], "other/api": [0, 5]}.items():
        (shown,) = wloop.json("profile", "show", repo, "--intent", "review")
        assert shown["sources"] == [paths[index] for index in read]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / target).resolve() if target else page, anchor


def test_links():
    found = [(page.name, *link) for page in PAGES for link in links(page)]

    assert len(found) > 10
    assert [it for it in found if not it[1].exists()] == []
    assert [it for it in found if it[2] and it[2] not in anchors(it[1])] == []


def test_the_index_has_every_page():
    index = ROOT / "docs/README.md"

    assert {*ROOT.glob("docs/*.md")} - {index, *(target for target, _ in links(index))} == set()


def test_the_reference_pages_are_fresh():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"](Declared().registry)

    stale = [name for name, text in pages.items() if (ROOT / "docs" / name).read_text() != text]
    assert (len(pages), stale) == (2, []), "run: python docs/generate.py"


def test_the_entry_point_is_that_of_a_new_plugin(wloop, monkeypatch):
    monkeypatch.chdir(wloop.user)
    wloop.run("plugin", "new", "notes", code=0)

    written = (wloop.user / "wloop-plugin-notes/pyproject.toml").read_text()
    assert block("plugins.md", "toml") in written
