"""`wloop plugin check` passes what is right, and names each fault of what is not."""

import socket
import sys
from pathlib import Path

import pytest

from tests.manual.comparing import assert_printed, shown_in
from wloop.services.conformance.isolation import isolated, only_loopback

WALL = (Path(__file__).parent / "support/wall_plugin.py").read_text()
FILES = {
    "plugin": WALL,
    "intents/paint/intent.toml": """
        label = "Paint"
        summary = "Paint a wall"
        templates = "jinja"
        provider = "wall"
        workspace = "linked_else_main"
        session = { strategy = "new", title = "paint" }
        headline.new = [{ line = "Paint it" }]
    """,
    "intents/paint/instructions.md.j2": "It measures {{ Wall.Size }}.",
    "workflows/watch/workflow.toml": """
        summary = "Watch."
        provider = "wall"
        when = "wall.posts > 1"
        key = ["wall.posts"]
        step = [{ use = "notify.self", text = "Busy." }]
    """,
}
RETRIES = "try:\n            write(post)\n        except TimeoutError:\n            "
FOUND = "if post.receipt in POSTS"
FULLMATCH = 're.fullmatch("[wW][0-9]{1,9}", text)'
# What to replace, with what, the checks that then fail, and what the first of them says.
FAULTS = [
    ("def wloop_config", "def wloop_confg", "loads", "wloop_confg"),
    ("Wall.Size", "Wall.Sise", "profile", "paint/instructions.md.j2:1:"),
    ("wall.posts > 1", "wall.psts > 1", "profile", "did you mean wall.posts"),
    ('{"place":', '{"plaice":', "double", "plaice"),
    ('return ["w2"]', "return 1 / 0", "double", "ZeroDivisionError: division by zero (/"),
    ("def refresh", "def refesh", "double", "it has poll but no refresh"),
    ('["W7"]', '["X7"]', "keys", "refuses the sample key 'X7'"),
    ("text.lower() if", "text.swapcase() if", "keys", "of which parse_key makes 'W7'"),
    ('return ["w2"]', 'return ["W2"]', "keys", "poll() gives 'W2'"),
    (FULLMATCH, 're.match("[wW][0-9]{1,9}$", text)', "keys", r"takes 'w7\n' for a key"),
    (FULLMATCH, "text.isprintable()", "keys", "takes '' for a key"),
    (FULLMATCH, 'text[0] in "wW"', "keys", "parse_key('') raises IndexError"),
    ('mood="loud"', 'mood="lou"', "facts", "samples[0]: wall.mood is 'lou'"),
    ("posts=len(POSTS)", 'posts="2"', "facts", "read('w1'): wall.posts is '2'"),
    (", tzinfo=UTC", "", "facts", "wall.last.at is a time without a zone"),
    ('["wall.mood"]', '["mood"]', "events", "did you mean wall.mood?"),
    ('kind="built"', 'kind="razed"', "events", "the event razed, which is not declared"),
    ('{"Size": 2}', '{"Sighs": 2}', "render", "on read('w1'): intents/paint/"),
    ('field=["text"]', 'field=["body"]', "parts", "points at body, which does not exist"),
    ('field=["text"]', 'item=["text"]', "parts", "drops text, which is no item"),
    ('text_field="text"', 'text_field="body"', "parts", "body alone makes no payload"),
    ('[("scrawl",', '[("scrawls",', "parts", "no delivery scrawls takes a Scrawl"),
    (FOUND, "if True", "send", "finds a post before any was sent"),
    (FOUND, "if POSTS", "send", "that of another receipt"),
    (FOUND, "if False", "send, lost answer", "does not find the post"),
    ("def verify", "def check", "send, lost answer", "cannot publish"),
    ('key, basis="1"', "key, basis=os.urandom(8).hex()", "send, lost answer", "it was not sent"),
    ("  write(post)", "  POSTS.append(0); write(post)", "send, lost answer", "made 2 writes"),
    ("  write(post)", f"  {RETRIES}write(post)", "lost answer", "publish tried again"),
    ("raise TimeoutError", 'raise api.Rejected("x", "No.")', "lost answer", "raised Rejected"),
]


@pytest.fixture
def check(wloop, install):
    def run(old="", new="", code=1):
        assert not old or sum(text.count(old) for text in FILES.values()) == 1
        for name, text in FILES.items():
            text = text.replace(old, new)
            if name == "plugin":
                install("walls", text)
            else:
                wloop.write(f"site/walls/{name}", text)
        return wloop.json("plugin", "check", "walls", code=code)

    return run


def names(findings, state):
    return [it["name"] for it in findings if it["state"] == state]


@pytest.mark.parametrize("name", ["github", "session", "slack", "task"])
def test_the_bundled_plugins_pass(wloop, name):
    findings = wloop.json("plugin", "check", name)

    assert {"loads", "keys", "facts", "render"} <= set(names(findings, "ok"))
    if name == "github":
        assert names(findings, "ok").count("lost answer") == 4
        assert [it["subject"] for it in findings if it["state"] != "ok"] == ["github.push"]


def test_the_findings_print_as_the_manual_shows_them(wloop, install):
    star = 'api.Delivery(name="star", doc="A star.", payload=Scrawl)'
    plugin = WALL.replace("  write(post)", f"  {RETRIES}write(post)")
    install("walls", plugin.replace('text_field="text")', f'text_field="text"), {star}'))
    (wloop.home / "site/walls").mkdir()

    printed = wloop.run("plugin", "check", "walls", code=1).out

    renamed = printed.replace(" wall", " notes").replace(".scrawl", ".reply")
    assert_printed(shown_in("plugin-kit.md", "ok "), renamed)


def test_a_right_plugin_passes_and_sees_nothing_of_the_person(wloop, check):
    wloop.write("config.toml", "not TOML")
    wloop.env["GH_TOKEN"] = "theirs"

    findings = check(code=0)

    assert names(findings, "ok") == [
        *("loads", "profile", "double", "keys", "facts", "events", "render", "parts"),
        *("send", "lost answer"),
    ]
    seen = sys.modules["plugin_walls"].ENVIRONMENTS[0]
    assert set(seen) == {"HOME", "WLOOP_HOME", "PATH", "LANG", "WALL_TOKEN", "cwd", "place"}
    assert (seen["place"], seen["cwd"]) == ("the double", Path(seen["HOME"]))
    assert not seen["cwd"].exists()
    assert sorted(path.name for path in wloop.home.iterdir()) == ["config.toml", "site"]
    assert list(wloop.user.iterdir()) == []


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(("old", "new", "failing", "said"), FAULTS, ids=[it[3] for it in FAULTS])
def test_each_fault_fails_its_own_check(check, old, new, failing, said):
    failed = [it for it in check(old, new) if it["state"] == "failed"]

    assert ", ".join(it["name"] for it in failed) == failing, failed
    assert said in failed[0]["detail"]
    assert all(it["fix"] for it in failed)
    if new == "if False":
        assert "it was sent twice" in failed[1]["detail"]


def test_a_sample_that_lacks_a_fact_renders_nothing(check):
    failed = {it["name"]: it["detail"] for it in check(", posts=3", "") if it["state"] == "failed"}

    assert failed["facts"] == "samples[0]: wall.posts has no value"
    assert "posts" in failed["render"]


@pytest.mark.parametrize(
    ("old", "new", "skipped"),
    [
        ("double=double,", "", ["double", "send"]),
        ("lose_answer=lambda: LOSING.append(True),", "", ["lost answer"]),
        ("LOSING.append(True)", "None", ["lost answer"]),
    ],
)
def test_what_cannot_be_tried_does_not_pass(check, old, new, skipped):
    assert names(check(old, new, code=0), "skipped") == skipped


def test_a_person_names_a_provider_and_reads_lines(wloop):
    lines = wloop.run("plugin", "check", "workspace", code=0).out.splitlines()

    assert lines[0].startswith("ok      session loads: wloop-plugin-session ")
    assert lines[2:4] == [
        "skipped workspace double: there is none, so nothing is read or sent",
        "        fix: give Provider.double",
    ]
    assert lines[-1] == "6 passed, 0 failed, 3 not run"
    assert "did you mean github?" in wloop.run("plugin", "check", "gihtub").line


def test_only_this_machine_is_looked_up():
    resolve, real = only_loopback(lambda host, port: host), socket.getaddrinfo

    for host in ("localhost", "127.0.0.1", b"::1", None):
        assert resolve(host, 80) == host
    for host in ("wall.invalid", "localhost.invalid"):
        with pytest.raises(OSError, match="only this machine"):
            resolve(host, 80)
    with isolated():
        assert socket.getaddrinfo.__qualname__ == resolve.__qualname__
    assert socket.getaddrinfo is real
