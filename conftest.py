import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = [
    "wloop.testing",
    "tests.support.browsing",
    "tests.support.fixtures",
    "tests.support.installing",
    "tests.support.profiles",
    "tests.support.serving",
    "tests.support.stores",
]

# Nearly all that collecting the tests makes is kept, so a search for garbage would find none.
gc.set_threshold(2_000_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every program that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The same goes for a hang-up under nohup. A handler is not inherited, as ignoring is.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for program in mark.args:
            if shutil.which(program) is None:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is missing")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Deal out the long tests first, since one that starts late leaves a core idle at the end.

    Each worker begins with an equal run of the list, so they go at the heads of those runs.
    """
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    long = [item for item in items if item.get_closest_marker("long")]
    total = len(items)
    items[:] = [item for item in items if item not in long]
    for worker in range(workers):
        head = total * worker // workers
        items[head:head] = long[worker::workers]


@pytest.fixture(scope="session")
def downloads():
    """Where tests keep what they fetch from a registry, between runs. Git ignores it."""
    path = Path(__file__).parent / ".cache"
    path.mkdir(exist_ok=True)
    return path


def pytest_collection_finish():
    # Each command builds many objects, and the collector would walk the whole suite for them.
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish():
    # pytest searches for garbage five times as it ends.
    gc.freeze()
