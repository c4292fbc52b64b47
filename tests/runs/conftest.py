import pytest

from tests.support.flows import Flows


@pytest.fixture
def flows(wloop):
    return Flows(wloop)


@pytest.fixture
def synced(flows, repo):
    """The first sync is over, so nothing that follows is backlog."""
    flows.sweep()
    return flows
