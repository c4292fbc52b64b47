import hmac
import json
import os
from urllib.parse import urlencode

from tests.support.harness import SkippingClock
from wloop.api import Refused
from wloop.services import polls

REPO = {"repository": {"full_name": "Acme/API"}}
SEVEN = ["acme/api#7"]


def headers(event, body, secret="s3cret"):
    signature = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    return {"x-github-event": event, "x-hub-signature-256": signature}


def test_what_each_event_tells_of(wloop, pull):
    wloop.env["GITHUB_WEBHOOK_SECRET"] = "s3cret\n"
    pull.request_review("reviewer")
    with wloop.engine() as engine:
        engine.syncer.sync("github")

        def answer(given, body):
            try:
                return engine.providers.call("github", lambda it: it.webhook(given, body))
            except Refused as error:
                return error.code

        for event, payload, keys in [
            ("ping", {"zen": "Keep it simple."}, []),
            ("pull_request", {"number": 7}, SEVEN),
            ("pull_request_review_thread", {"pull_request": {"number": 7}}, SEVEN),
            ("pull_request", {"pull_request": {"number": "7/../8"}}, []),
            ("pull_request", {"pull_request": [], "repository": None}, []),
            ("issue_comment", {"issue": {"number": 7, "pull_request": {}}}, SEVEN),
            ("issue_comment", {"issue": {"number": 7}}, []),
            ("check_suite", {"check_suite": {"pull_requests": [{"number": 7}, None]}}, SEVEN),
            ("check_run", {"check_run": {"pull_requests": [], "head_sha": pull.head}}, SEVEN),
            ("status", {"sha": pull.head}, SEVEN),
            ("status", {"sha": "0" * 40}, []),
            ("star", {"number": 7}, []),
        ]:
            text = json.dumps(REPO | payload)
            for body in (text.encode(), urlencode({"payload": text}).encode()):
                assert answer(headers(event, body), body) == keys, (event, payload)
        for body in (b"", b"\xff", b"payload=", b"[" * 100_000):
            assert answer(headers("push", body), body) == "bad_payload"
        for given in ({}, headers("ping", b"{}", "other"), {"x-hub-signature-256": "é"}):
            assert answer(given, b"{}") == "bad_signature"

        os.environ["GITHUB_WEBHOOK_SECRET"] = ""
        assert answer(headers("ping", b"{}", ""), b"{}") == "no_webhooks"


def test_a_stream_of_webhooks_costs_three_syncs_a_minute_and_none_is_lost(wloop, github):
    wloop.env["GITHUB_WEBHOOK_SECRET"] = "s3cret"
    body, clock = json.dumps(REPO | {"number": 7}).encode(), SkippingClock()
    with wloop.engine(clock) as engine:

        def deliver():
            assert polls.receive(engine, "github", headers("pull_request", body), body)

        def wait():
            (due,) = (it for it in polls.due(engine) if it.subject == "github")
            return (due.at - clock.now()).total_seconds()

        polls.perform(engine, "github")
        assert wait() > 60
        syncs, began = 0, clock.now()
        while (clock.now() - began).total_seconds() < 60:
            deliver()
            clock.sleep(2)
            if wait() <= 0:
                syncs += 1
                polls.perform(engine, "github")
        assert syncs == 3

        # This one comes after the sync has searched.
        github.on("GET", "/search/issues", deliver, stored=True)
        polls.perform(engine, "github")
        assert wait() <= 20
        github.heal()
        polls.perform(engine, "github")
        assert 60 < wait() <= 120
