import json


def test_the_demo_posts_one_review_and_leaves_nothing(wloop):
    wloop.write("config.toml", "not even TOML")
    wloop.env["TMPDIR"] = str(wloop.user)

    result = wloop.process("demo", "--json")

    (write,) = json.loads(result.out)
    assert (write["path"], write["status"]) == ("/repos/acme/shop/pulls/1/reviews", 200)
    assert "With 250 orders, 200 are sent" in write["body"]["comments"][0]["body"]
    assert "scripted demo agent, not by a model" in write["body"]["body"]
    assert [path.name for path in (*wloop.home.iterdir(), *wloop.user.iterdir())] == ["config.toml"]


def test_the_demo_needs_only_git(wloop):
    wloop.only_programs("git")

    result = wloop.process("demo")

    assert result.code == 0, result
    assert "The stand-in received 1 write." in result.out


def test_the_demo_with_claude_code(wloop, model):
    (wloop.user / "claude").symlink_to(wloop.settings["agents.claude.command"][0])
    wloop.env["PATH"] = f"{wloop.user}:{wloop.env['PATH']}"
    model.steps = [
        (
            "mcp__wloop__draft_propose",
            {"delivery": "review", "payload": {"body": "From the model."}},
        ),
        ("mcp__wloop__turn_end", {"state": "done", "summary": "Done."}),
    ]

    result = wloop.process("demo", "--agent", "claude", "--yes", "--json")

    assert json.loads(result.out)[0]["body"]["body"].startswith("From the model."), result
