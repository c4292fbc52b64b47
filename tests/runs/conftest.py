import pytest


@pytest.fixture
def synced(flows, repo):
    """The first sync is over, so nothing that follows is backlog."""
    flows.sweep()
    return flows
