"""`wloop profile` and `wloop intent`, and the tutorial that uses them."""

import json
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.sqlite_only

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
OVERRIDE = "profile/intents/review/instructions.md.tmpl"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.S)


def write_risks(wloop, old="", new=""):
    wloop.write("profile/intents/risks/intent.toml", blocks("toml")[0].replace(old, new))
    wloop.write("profile/intents/risks/instructions.md.j2", blocks("jinja")[0])


def states(output):
    return dict(line.split(maxsplit=1) for line in output.partition("\n\n")[0].splitlines())


def test_the_tutorial_runs(wloop, pull):
    wloop.agent("report(prompt=PROMPT); end()")
    first, *later = blocks("sh")

    def run(block):
        for line in block.splitlines():
            wloop.run(*shlex.split(line)[1:], code=0)

    run(first)
    write_risks(wloop, "pr.mine", "pr.mien")
    assert blocks("text")[0] in wloop.run("profile", "check", code=1).out
    assert blocks("text")[0] == wloop.run("risks", "acme/api#7", code=1).err
    write_risks(wloop)
    for block in later:
        run(block)

    assert "to billing above all else.\nmind the rounding" in wloop.seen()["prompt"]


def test_check_says_where_each_intent_comes_from(wloop):
    assert states(wloop.run("profile", "check", code=0).out)["review"] == "bundled"
    write_risks(wloop)
    wloop.write(OVERRIDE, "Be brief.")

    found = states(wloop.run("profile", "check", code=0).out)

    assert found["review"] == "bundled, overridden: instructions.md.tmpl"
    assert found["risks"] == "yours"


def test_check_and_doctor_report_every_file(wloop):
    write_risks(wloop, "label", "lable")
    wloop.write(OVERRIDE, "{{.Nope}}")
    wloop.write("profile/defaults.toml", "provder = 1")
    wloop.write("profile/actions.toml", "[opne]\nlabel = 'x'")
    wloop.write("config.toml", "agnet = 1")

    found = states(wloop.run("profile", "check", code=1).out)
    files = {Path(problem["file"]).name for problem in wloop.json("profile", "check", code=1)}
    checks = {check["name"]: check["detail"] for check in wloop.json("doctor", code=1)}

    assert (found["review"], found["risks"]) == ("running as bundled", "disabled")
    assert files == {
        "intent.toml",
        "instructions.md.tmpl",
        "defaults.toml",
        "actions.toml",
        "config.toml",
    }
    assert checks["intent review"].startswith("running as bundled\nintents/review/")
    assert checks["intent risks"].startswith("disabled\nintents/risks/")
    assert "provder" in checks["profile"]
    assert "opne" in checks["profile"]


def test_check_takes_another_directory(wloop):
    wloop.write("other/intents/bare/intent.toml", "")

    assert "intents/bare/" in wloop.run("profile", "check", wloop.home / "other", code=1).out
    assert "is not a directory" in wloop.run("profile", "check", wloop.home / "none").line


def test_watch_checks_again_after_an_edit(wloop):
    with wloop.start("profile", "check", "--watch", "--json") as process:
        try:
            assert json.loads(process.stdout.readline()) == []
            wloop.write("draft", "provder = 1").replace(wloop.home / "profile/defaults.toml")
            assert json.loads(process.stdout.readline())[0]["field"] == "provder"
        finally:
            process.send_signal(signal.SIGTERM)
        _, err = process.communicate()

    assert process.returncode == 1
    assert "Traceback" not in err


@pytest.mark.parametrize(
    "repo", ["zeta/web", "https://github.com/zeta/web/pull/3", "git@github.com:zeta/web.git"]
)
def test_show_renders_for_that_repository_with_its_judgment(wloop, repo):
    wloop.write("profile/organization=zeta/intent=review.md", "Mind the zeta rules.")

    (row,) = wloop.json("profile", "show", repo, "--intent", "review", "--show")

    assert "zeta/web#" in row["instructions"]
    assert "Mind the zeta rules." in row["instructions"]
    assert any("organization=zeta" in source for source in row["sources"])


def test_show_takes_a_clone_and_covers_every_intent(wloop):
    write_risks(wloop)
    for args in (["init", "-q"], ["remote", "add", "origin", "https://example.invalid/zeta/web"]):
        subprocess.run(["git", *args], cwd=wloop.user, env=wloop.env, check=True)

    shown = wloop.run("profile", "show", wloop.user, "--show", code=0).out

    assert "for review in zeta/web" in shown
    assert "for risks in zeta/web" in shown
    assert "Instructions " not in wloop.run("profile", "show", "zeta/web", code=0).out


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["show", "api"], "is not OWNER/NAME"),
        (["show", "acme/api", "--intent", "reveiw"], "did you mean review?"),
        (["try", "acme/api#7", "--intent=reveiw"], "did you mean review?"),
    ],
)
def test_refusals(wloop, args, said):
    assert said in wloop.run("profile", *args).line


def test_try_renders_for_the_real_unit_and_stores_no_turn(wloop, pull):
    write_risks(wloop)

    tried = wloop.json(
        "profile", "try", "--area", "tax", pull.url, "be", "kind", "--intent", "risks"
    )

    assert tried["unit"] == "github:acme/api#7"
    assert "to tax above all else.\nbe kind" in tried["instructions"]
    assert "Change line 50" in wloop.run("profile", "try", pull.url, code=0).out
    assert wloop.json("turn", "list") == []
    assert "No such option: --area" in wloop.run("profile", "try", "x", "--area=y", code=2).err


def test_schema(wloop):
    assert "headline" in wloop.json("profile", "schema")["properties"]
    assert "sandbox" in wloop.json("profile", "schema", "--config")["properties"]
    kinds = ["--actions", "--gates", "--records", "--defaults"]
    assert len({wloop.run("profile", "schema", kind, code=0).out for kind in kinds}) == len(kinds)
    assert "only one of" in wloop.run("profile", "schema", *kinds, code=2).err


def test_a_home_under_no_user_is_refused(wloop):
    wloop.env["WLOOP_HOME"] = "~.wloop/here"

    for command in (["profile", "where"], ["--help"]):
        assert "WLOOP_HOME starts with '~.wloop'" in wloop.run(*command).line


def test_where(wloop):
    wloop.env["WLOOP_PROFILE"] = str(wloop.user)

    found = wloop.json("profile", "where")

    assert (found["profile"], found["config"]) == (str(wloop.user), str(wloop.home / "config.toml"))
    assert any(Path(layer, "intents/review").is_dir() for layer in found["bundled"])


@pytest.mark.parametrize("name", ["a1", "a-very-long-name-for-it2"])
def test_a_new_intent_loads_and_runs(wloop, pull, name):
    wloop.agent("end()")

    written = wloop.json("intent", "new", name)["written"]

    assert json.loads(Path(written[-1]).read_text()) == wloop.json("profile", "schema")
    assert wloop.json("profile", "check") == []
    assert wloop.json(name, pull.url)["state"] == "done"


def test_a_new_intent_loads_for_another_default_provider(wloop):
    wloop.write("profile/defaults.toml", 'provider = "any"')

    wloop.run("intent", "new", "recap", code=0)

    assert states(wloop.run("profile", "check", code=0).out)["recap"] == "yours"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("risks", "already exists"),
        ("review", "wloop intent eject review"),
        ("serve", "is a command"),
        ("../up", "must be a lower-case letter"),
    ],
)
def test_new_refuses_and_writes_nothing(wloop, name, said):
    write_risks(wloop)
    before = set(wloop.home.rglob("*"))

    assert said in wloop.run("intent", "new", name).line
    assert set(wloop.home.rglob("*")) == before


def test_an_ejected_intent_renders_as_it_did(wloop):
    show = ["profile", "show", "acme/api", "--intent", "review", "--show"]
    (before,) = wloop.json(*show)

    wloop.run("intent", "eject", "review", code=0)

    (after,) = wloop.json(*show)
    assert after["state"].startswith("bundled, overridden: ")
    assert after["instructions"] == before["instructions"]
    assert "already overrides" in wloop.run("intent", "eject", "review").line
    assert "did you mean review?" in wloop.run("intent", "eject", "reveiw").line


def test_eject_keeps_a_file_of_the_persons_in_either_dialect(wloop):
    mine = wloop.write(OVERRIDE, "Be brief.")

    assert wloop.json("intent", "eject", "review")["kept"] == [str(mine)]
    assert mine.read_text() == "Be brief."
    assert not mine.with_name("instructions.md.j2").exists()
