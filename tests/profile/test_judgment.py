"""Which blocks a turn reads, in which order, and under which headings."""

from pathlib import Path

import pytest

import wloop.profile
from wloop.lang.problems import LoadError
from wloop.profile.files import Layer
from wloop.profile.judgment import load_judgment

BUNDLED = Path(wloop.profile.__file__).parent / "bundled"
PROFILES = {"review": ["stage"], "address": ["reviewer"]}
LEAF = "intent=review.md"
ACME = {"organization": ["Acme"], "repo": ["API"]}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


@pytest.fixture
def load(tmp_path):
    def load(files, *, plugin=None, suspended=None):
        layers = [
            Layer(BUNDLED, False),
            Layer(write(tmp_path / "plugin", plugin or {}), False),
            Layer(write(tmp_path / "mine", files), True),
        ]
        return load_judgment(layers, PROFILES, suspended or {}, {"surface": ["API", "ui"]})

    return load


def texts(guide):
    return [part["Text"] for part in guide["Parts"]]


def test_blocks_come_depth_first_under_their_headings(load):
    judgment = load(
        {
            f"label=bug/{LEAF}": "bug",
            f"label=docs/{LEAF}": "not this label",
            f"organization=acme/stage=first/{LEAF}": "first",
            f"organization=acme/repo=api/{LEAF}": "api",
            f"organization=acme/{LEAF}": "acme",
            f"intents/review/{LEAF}": "+++\ntitle = 'Beside it'\n+++\nbeside",
            LEAF: "mine",
            "intent=address.md": "not this profile",
        },
        plugin={LEAF: "bundled", f"organization=acme/{LEAF}": "lower"},
    )
    guide = judgment.guide("review", {**ACME, "label": ["Bug"], "stage": ["first"]}, prefix="r: ")
    assert [(part["Level"], part["Label"], part["Text"]) for part in guide["Parts"]] == [
        (3, "wloop's review guide", "bundled"),
        (3, "Your review guide", "mine"),
        (3, "Beside it", "beside"),
        (3, "In the acme organization", "lower"),
        (3, "In the acme organization", "acme"),
        (4, "In the api repository", "api"),
        (4, "In a first round", "first"),
        (3, "When labelled bug", "bug"),
    ]
    assert guide["Sources"][-1] == f"r: label=bug/{LEAF}"
    assert judgment.problems == []


@pytest.mark.parametrize(
    ("directory", "dimensions"),
    [
        ("base=release%2F1.0", {"base": ["Release/1.0"]}),
        ("base=release%2f1.0", {"base": ["release/1.0"]}),
        ("label=100%25", {"label": ["100%"]}),
        ("label=a%252fb", {"label": ["a%2Fb"]}),
        ("label=re\u0301vision", {"label": ["Révision"]}),
        ("label=a/label=b", {"label": ["b", "a"]}),
        ("association=first-timer", {"association": ["FIRST_TIMER"]}),
        ("reviewer=lint", {"reviewer": ["lint[bot]"]}),
        ("reviewer=lint[bot]", {"reviewer": ["Lint"]}),
        ("risk=high/surface=api", {"risk": ["high"], "surface": ["API"]}),
        ("tags/domain=auth/lang=go", {"tags": ["lang:Go", "domain:auth"]}),
        ("tags/domain=auth/tags/lang=go", {"tags": ["lang:go", "domain:auth"]}),
    ],
)
def test_a_directory_matches_the_raw_value(load, directory, dimensions):
    judgment = load({f"{directory}/intent=address.md": "yes"})
    assert texts(judgment.guide("address", dimensions)) == ["yes"]
    assert texts(judgment.guide("address", {name: ["other"] for name in dimensions})) == []


def test_override_drops_its_ancestors_and_keeps_their_other_children(load):
    judgment = load(
        {
            LEAF: "root",
            f"organization=acme/{LEAF}": "acme",
            f"organization=acme/repo=api/{LEAF}": "sibling",
            f"organization=acme/label=bug/{LEAF}": "+++\noverride = true\n+++\nbug",
        },
        plugin={f"organization=acme/label=bug/{LEAF}": "lower"},
    )
    assert texts(judgment.guide("review", {**ACME, "label": ["bug"]})) == ["sibling", "bug"]
    assert texts(judgment.guide("review", ACME)) == ["root", "acme", "sibling"]


def test_without_a_brief_only_blocks_that_might_apply_are_skipped(load):
    judgment = load(
        {
            LEAF: "+++\npaths = ['db/**']\n+++\ndb",
            f"risk=high/{LEAF}": "risky",
            f"label=bug/risk=high/{LEAF}": "another label",
        }
    )
    guide = judgment.guide("review", {})
    assert (guide["Parts"], guide["Skipped"]) == ([], [LEAF, f"risk=high/{LEAF}"])
    guide = judgment.guide("review", {"risk": ["low"]}, paths=["db/1.sql"])
    assert (texts(guide), guide["Skipped"]) == (["db"], [])


@pytest.mark.parametrize(
    ("glob", "hit", "miss"),
    [
        ("*.go", "a.go", "x/a.go"),
        ("**/*.go", "a.go", "a.goo"),
        ("src/**/test_?.py", "src/a/b/test_1.py", "lib/src/test_1.py"),
        ("[^a].md", "b.md", "a.md"),
        (r"app/\[id\]/*", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("**/" * 40 + "z", "a/" * 40 + "z", "a/" * 40 + "y"),
    ],
)
def test_paths_are_globs(load, glob, hit, miss):
    judgment = load({LEAF: f"+++\npaths = ['{glob}']\n+++\nyes"})
    assert texts(judgment.guide("review", {}, paths=[miss, hit])) == ["yes"]
    assert texts(judgment.guide("review", {}, paths=[miss])) == []


def test_headings_move_below_the_label_except_in_code(load):
    code = "````sh\n```\n# comment\n````"
    judgment = load(
        {
            f"label=a/{LEAF}": f"+++\ninclude = ['more.md']\n+++\n# A\n{code}\n## B\n#12 stays",
            "label=a/more.md": "## C\n###### D",
        }
    )
    assert texts(judgment.guide("review", {"label": ["a"]})) == [
        f"#### A\n{code}\n##### B\n#12 stays\n\n#### C\n###### D"
    ]


def test_the_last_block_that_names_delegates_wins(load):
    judgment = load(
        {
            LEAF: "+++\n[delegates]\nclaude = ['a']\ncodex = ['b']\n+++\n",
            f"label=x/{LEAF}": "+++\n[delegates]\nclaude = ['c']\n+++\n",
            f"base=main/{LEAF}": "text",
        }
    )
    guide = judgment.guide("review", {"label": ["x"], "base": ["main"]})
    assert (guide["Delegates"], texts(guide)) == ({"claude": ["c"]}, ["text"])


def test_a_long_guide_loses_its_last_blocks(load):
    judgment = load({f"{at}{LEAF}": "x" * 16384 for at in ["", *(f"label={n}/" for n in "abcd")]})
    guide = judgment.guide("review", {"label": list("abcd")})
    assert len(guide["Parts"]) == 3
    assert guide["Dropped"] == [f"label=c/{LEAF}", f"label=d/{LEAF}"]


def test_labels_merge_per_key(load):
    files = {f"{at}/{LEAF}": "x" for at in ["label=a", "base=r%2F1", "surface=ui", "tags/lang=go"]}
    judgment = load({**files, "labels.toml": "tag = '{key} is {value}'\ndims.base = 'On {value}'"})
    dimensions = {"label": ["a"], "base": ["r/1"], "surface": ["ui"], "tags": ["lang:go"]}
    labels = [part["Label"] for part in judgment.guide("review", dimensions)["Parts"]]
    assert labels == ["When labelled a", "On r/1", "Surface: ui", "lang is go"]

    judgment = load({"labels.toml": "other = 'At {value}'\nvalues.'label=a' = 'An A'"})
    labels = [part["Label"] for part in judgment.guide("review", dimensions)["Parts"]]
    assert labels == ["An A", "When the base branch is r/1", "At ui", "Tagged lang: go"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("tag = '{valeu}'", "tag: unknown placeholder {valeu}"),
        ("dims.lable = 'x'", "dims.lable: unknown dimension; did you mean label?"),
        ("values.bug = 'x'", "values.bug: the key must be"),
    ],
)
def test_bad_labels_are_left_out_and_stop_nothing(load, text, problem):
    judgment = load({"labels.toml": text, f"label=a/{LEAF}": "x"})
    assert problem in str(judgment.problems[0])
    assert judgment.guide("review", {"label": ["a"]})["Parts"][0]["Label"] == "When labelled a"


def test_a_file_saved_on_windows_reads_the_same(load):
    text = "+++ \ntitle = 'Révision'\n+++\n\n# Café\nnaïve\n"
    saved = load({LEAF: text.replace("\n", "\r\n").encode("utf-8-sig")}).guide("review", {})
    assert saved["Parts"] == [{"Label": "Révision", "Level": 3, "Text": "#### Café\nnaïve"}]


@pytest.mark.parametrize(
    ("directory", "message"),
    [
        ("organisation=acme", "unknown dimension organisation; did you mean organization?"),
        ("repo=api", "repo= must come directly after organization="),
        ("organization=a/repo=a%2Fb", "rename it repo=b"),
        ("risk=high/label=bug", "label= must come before risk="),
        ("base=a/base=b", "base= is in the path twice"),
        ("label=Bug", "rename it label=bug"),
        ("label=5%", "rename it label=5%25"),
        ("label=", "is no condition"),
        ("base=release/1", "the directory 1 is no condition"),
        ("risk=hihg", 'did you mean "high"?'),
        ("surface=cli", '"cli" is not one of "api" or "ui"'),
        ("reviewer=ana", 'reviewer= needs "reviewer" in the dims of review'),
        ("lang=go", "put the directory under tags/"),
        ("tags", "move the block into one"),
        ("tags=go", "two directories"),
        ("tags/langs=go", "did you mean lang?"),
        ("tags/lang=go/risk=low", "risk= must come before tags/"),
        ("tags/lang=go/area=x", "tags are sorted by key"),
    ],
)
def test_a_bad_path_stops_its_own_profile(load, directory, message):
    judgment = load({f"{directory}/{LEAF}": "x", "intent=address.md": "fine"})
    [problem] = judgment.problems
    assert problem.file == f"{directory}/{LEAF}"
    assert message in problem.message
    with pytest.raises(LoadError):
        judgment.guide("review", {})
    assert texts(judgment.guide("address", {})) == ["fine"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\ntitle: x\n---\n", "1:1: front matter is TOML"),
        ("+++\ntitle = 'x'\n", "1:1: the front matter has no closing"),
        ("\n+++\n\noveride = true\n+++", "4:11: overide: unknown key; did you mean override?"),
        ("+++\ntitle = x\n+++", "2:9: Invalid value"),
        ("+++\npaths = ['db/']\n+++", "2:10: paths[0]: matches no file; write db/**"),
        ("+++\npaths = ['/db']\n+++", "2:10: paths[0]: must be a path from"),
        ("+++\npaths = ['[a']\n+++", "2:10: paths[0]: has a ["),
        ("+++\ninclude = ['no.md']\n+++", "2:12: include[0]: no.md cannot be read"),
        ("+++\ninclude = ['a.py']\n+++", "2:12: include[0]: a.py must be a .md or .txt"),
        ("+++\ninclude = ['/a.md']\n+++", "2:12: include[0]: /a.md must be relative"),
        ("+++\ninclude = ['../a.md']\n+++", "2:12: include[0]: ../a.md is outside the profile"),
        (f"+++\ninclude = {['big.txt'] * 9}\n+++", "2:11: include: list should have at most 8"),
        ("+++\ninclude = ['big.txt']\n+++\né", "1:1: is 16,385 bytes with its includes"),
        ("a\nb\0", "2:1: holds a NUL character"),
        ("é".encode("latin-1"), "1:1: is not UTF-8"),
    ],
)
def test_a_bad_file_is_reported_at_its_line(load, text, problem):
    [found] = load({LEAF: text, "big.txt": "x" * 16383}).problems
    assert str(found).startswith(f"{LEAF}:{problem}")


@pytest.mark.parametrize(
    ("file", "stopped"),
    [
        ("intent=reveiw.md", {"review"}),
        ("Intent=Review.md", {"review"}),
        ("intent=unheard-of.md", {"review", "address"}),
        ("label=bug/notes.md", {"review", "address"}),
        ("intents/ask/intent=ask.md", set()),
    ],
)
def test_a_misnamed_block_stops_the_profiles_it_may_be_for(load, file, stopped):
    judgment = load({file: "x"})
    assert [problem.file for problem in judgment.problems] == [file]
    for profile in stopped:
        with pytest.raises(LoadError, match=file):
            judgment.guide(profile, {})
    assert all(judgment.guide(name, {})["Parts"] == [] for name in PROFILES.keys() - stopped)


def test_blocks_of_a_broken_intent_wait_in_silence(load):
    files = {"intent=ask.md": "x", f"reviewer=ana/{LEAF}": "x", f"stage=first/{LEAF}": "kept"}
    judgment = load(files, suspended={"ask": [], "review": ["stage", "reviewer"]})
    assert judgment.problems == []
    assert texts(judgment.guide("review", {"stage": ["first"], "reviewer": ["ana"]})) == ["kept"]


def test_other_files_are_ignored(load):
    elsewhere = [f"{at}/{LEAF}" for at in (".git", "plugins/github", "locales/pt")]
    others = ["README.md", "prompts/brief.md", "label=a/notes.txt", f"label=a/{LEAF}~"]
    judgment = load(dict.fromkeys(elsewhere + others, "x"))
    assert judgment.problems == []
    assert judgment.guide("review", {"label": ["a"]})["Sources"] == []


def test_links_are_followed_but_not_in_circles(load, tmp_path):
    mine = write(tmp_path / "mine", {LEAF: "root"})
    team = write(tmp_path / "team", {LEAF: "+++\ninclude = ['a.txt']\n+++", "a.txt": "shared"})
    (mine / "team=core").symlink_to(team)
    (team / "label=a").symlink_to(mine)
    (mine / "self").symlink_to("self")
    guide = load({}).guide("review", {"team": ["core"], "label": ["a"]})
    assert texts(guide) == ["root", "shared"]


def test_links_that_leave_or_lead_nowhere_are_reported(load, tmp_path):
    mine = write(tmp_path / "mine", {LEAF: "+++\ninclude = ['a.md']\n+++"})
    (mine / "a.md").symlink_to(write(tmp_path, {"private.md": "x"}) / "private.md")
    (mine / "team=core").symlink_to(tmp_path / "gone")
    assert [problem.message for problem in load({}).problems] == [
        "a.md is outside the profile",
        "is a link that leads nowhere",
    ]


def test_the_include_of_a_block_that_did_not_load_is_no_stray(load):
    block = "+++\ninclude = ['more.md']\n+++"
    files = {"label=a/intent=ask.md": block, "label=a/more.md": "x"}
    assert load(files, suspended={"ask": []}).problems == []
