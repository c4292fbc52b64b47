import importlib.util
from pathlib import Path

import pytest

from tests.support.harness import Wloop
from tests.support.pulls import BASE, CHANGE, REVIEW
from tests.support.scripted_model import ScriptedModel
from wloop_plugin_github.standin import StandIn


@pytest.fixture
def wloop(tmp_path):
    return Wloop(tmp_path)


@pytest.fixture
def github(wloop, tmp_path):
    """The stand-in, with wloop set up for it."""
    with StandIn(tmp_path / "github") as github:
        wloop.configure(
            {"plugins.github.api_url": github.api_url, "plugins.github.git_url": github.git_url}
        )
        wloop.env["GH_TOKEN"] = github.add_user("reviewer")
        yield github


@pytest.fixture
def repo(github):
    return github.add_repo("acme/api", BASE, private=True)


@pytest.fixture
def pull(repo):
    """acme/api#7, whose one hunk covers lines 47 to 53 of app.py."""
    return repo.open_pull(CHANGE, number=7, title="Change line 50", body="It was wrong.")


@pytest.fixture
def review(wloop):
    """Has an agent propose a review, and returns the draft's id."""

    def run(pull, payload=REVIEW):
        wloop.agent(
            "report(answer=propose(PAYLOAD), prompt=PROMPT[:19_000]); end()", PAYLOAD=payload
        )
        drafts = wloop.json("review", pull.url)["drafts"]
        assert len(drafts) == 1, wloop.seen()["answer"]
        return drafts[0]["id"]

    return run


@pytest.fixture
def draft(review, pull):
    return review(pull)


@pytest.fixture
def model(wloop):
    """Makes the real Claude Code program the agent, with a dummy key and this model."""
    package = Path(importlib.util.find_spec("claude_agent_sdk").origin).parent
    with ScriptedModel() as model:
        wloop.configure({"agents.claude.command": [str(package / "_bundled" / "claude")]})
        wloop.env |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }
        yield model
