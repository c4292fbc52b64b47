import pytest

from wloop_plugin_slack.standin import StandIn


@pytest.fixture
def standin():
    with StandIn() as standin:
        yield standin


@pytest.fixture
def me(standin):
    return standin.add_user("pat")


@pytest.fixture
def slack(wloop, standin, me):
    """The stand-in, with wloop set up for it."""
    wloop.configure({"plugins.slack.api_url": standin.api_url})
    wloop.env["SLACK_TOKEN"] = me.token
    return standin


@pytest.fixture
def dana(standin):
    return standin.add_user("dana")


@pytest.fixture
def eng(slack, me, dana):
    return slack.add_channel("eng", me, dana)
