"""One connection, called from several threads for weeks."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.harness import SkippingClock
from wloop.api import Rejected, Throttled
from wloop_plugin_github import client, limits
from wloop_plugin_github.connection import GitHub

KEY, COMMENTS = "acme/api#7", "/repos/acme/api/issues/7/comments"
SECONDARY = "You have exceeded a secondary rate limit"


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
def host(wloop, github, pull, clock, monkeypatch):
    monkeypatch.setattr(limits, "time", clock)
    with wloop.engine(clock) as engine:
        yield engine.providers.host("provider", "github")


def test_a_limit_of_no_stated_length_doubles_the_wait_across_restarts(github, host, clock):
    def wait():
        github.fail("GET", "/reviews$", 403, message=SECONDARY)
        connection, before = GitHub(host), clock.now()
        with pytest.raises(Throttled) as caught:
            connection.refresh(KEY)
        asked = len(github.requests)
        with pytest.raises(Throttled):
            connection.read(KEY)
        assert len(github.requests) == asked
        clock.skipped += caught.value.until - clock.now()
        return (caught.value.until - before) // timedelta(minutes=1)

    assert [wait() for _ in range(8)] == [1, 2, 4, 8, 16, 32, 60, 60]
    clock.skipped += timedelta(minutes=16)
    assert wait() == 1


def test_a_spent_quota_stops_only_its_own_requests(github, host, clock):
    reset = int(clock.now().timestamp()) + 50
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset}
    github.fail("GET", "/search/", 403, headers=spent)
    connection = GitHub(host)
    for _ in range(2):
        with pytest.raises(Throttled):
            connection.poll()
    assert connection.read(KEY).open


def test_threads_send_one_at_a_time_and_writes_are_spaced_and_counted(
    github, pull, host, clock, monkeypatch
):
    inside, most = [], []

    def serving():
        inside.append(1)
        time.sleep(0.02)
        most.append(len(inside))
        inside.pop()

    github.on("*", "", serving, times=None)
    monkeypatch.setattr(limits, "WRITES_AN_HOUR", 3)
    api = GitHub(host).client
    calls = [lambda: api.get("/user"), lambda: api.post(COMMENTS, {"body": "Hello."})] * 3
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda call: call(), calls))

    assert most == [1] * 6
    first, second, third = map(limits.datetime.fromisoformat, host.document("limits/writes"))
    assert min(second - first, third - second) >= timedelta(seconds=1)
    with pytest.raises(Rejected, match="3 posts"):
        GitHub(host).client.post(COMMENTS, {"body": "One too many."})
    assert len(most) == 6
    clock.skipped += timedelta(hours=1)
    assert api.post(COMMENTS, {"body": "Later."})["id"]


def test_a_route_rests_once_its_minute_is_spent(host, clock, monkeypatch):
    monkeypatch.setattr(limits, "READS_A_MINUTE", 2)
    rests = []
    monkeypatch.setattr(clock, "sleep", rests.append)
    it = limits.Limits(host)
    for path, rested in [("1", 0), ("2", 0), ("1/reviews", 0), ("3", 1)]:
        with it.request(f"/repos/acme/api/pulls/{path}", "core"):
            assert len(rests) == rested


def test_a_token_that_was_replaced_is_found_again(host, monkeypatch):
    connection = GitHub(host)
    good, connection.client.token = connection.client.token, "revoked"
    monkeypatch.setattr(client, "READ_PAUSES", (0,))

    assert connection.read(KEY).open
    assert connection.client.token == good


def test_rereading_an_ended_pull_request_is_free(github, pull, host):
    pull.merge()
    connection = GitHub(host)
    connection.read(KEY)
    connection.poll()
    asked = len(github.requests)

    connection.read(KEY)

    assert {request.status for request in github.requests[asked:]} == {304}
