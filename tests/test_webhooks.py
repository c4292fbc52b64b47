"""`POST /automations/NAME/fire`."""

import base64
import hmac
import json
import socket
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import pytest

from tests.support.daemon import Daemon
from wloop.api import Refused
from wloop.cli import release_client
from wloop.profile.automations.automation import Webhook
from wloop.services import webhooks
from wloop.services.engine import Engine
from wloop.services.webhook_signatures import delivery_id, verify
from wloop.store.clock import Clock

NOW = datetime(2026, 3, 1, 23, 50, tzinfo=UTC)
SECOND = int(NOW.timestamp())
SECRET = "whsec_" + base64.b64encode(b"a key of twenty bytes").decode()
NEW, OLD = "True", "False"
RAISED = ", per_minute = 5000", "daily_max = 5000"


def automation(wloop, name, trigger="", more=""):
    text = f'summary = "S"\nprompt = "P"\ntrigger = {{ webhook = true{trigger} }}\n{more}\n'
    wloop.write(f"profile/automations/{name}.toml", text)


def mac(text, key=SECRET.encode()):  # noqa: B008
    return hmac.digest(key, text.encode(), "sha256")


def signed(form, second):
    body = json.dumps({"id": "evt_1", "webhookTimestamp": second * 1000})
    standard = base64.b64encode(mac(f"d1.{second}.{body}", b"a key of twenty bytes")).decode()
    return body.encode(), {
        "github": {"x-hub-signature-256": f"sha256={mac(body).hex()}", "x-github-delivery": "d1"},
        "linear": {"linear-signature": mac(body).hex(), "linear-delivery": "d1"},
        "sentry": {"sentry-hook-signature": mac(body).hex(), "request-id": "d1"},
        "stripe": {"stripe-signature": f"t={second},v1=00,v1={mac(f'{second}.{body}').hex()},v0=0"},
        "standard-webhooks": {
            "webhook-id": "d1",
            "webhook-timestamp": str(second),
            "webhook-signature": f"v1,AAAA v1,{standard}",
        },
    }[form]


@pytest.mark.parametrize("form", ["github", "linear", "sentry", "stripe", "standard-webhooks"])
def test_a_signature_covers_the_body_and_its_time(form, monkeypatch):
    def fault(body, headers):
        try:
            return verify(trigger, headers, body, NOW)
        except Refused as error:
            return error.code

    trigger, (body, headers) = Webhook(signature=form, secret_env="KEY"), signed(form, SECOND - 299)
    monkeypatch.setenv("KEY", f"{SECRET}\n")

    assert fault(body, headers) is None
    assert delivery_id(trigger, headers, body) == ("evt_1" if form == "stripe" else "d1")
    assert fault(body + b" ", headers) == fault(body, {}) == "bad_signature"
    assert fault(body, dict.fromkeys(headers, "t=é,v1=é")) == "bad_signature"
    for second in (SECOND - 301, SECOND + 301):
        assert bool(fault(*signed(form, second))) == (form not in ("github", "sentry"))
    monkeypatch.setenv("KEY", "")
    assert fault(body, headers) == "no_secret"


def test_the_examples_that_github_and_svix_publish_verify(monkeypatch):
    monkeypatch.setenv("KEY", "It's a Secret to Everybody")
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"x-hub-signature-256": f"sha256={digest}"}
    verify(Webhook(signature="github", secret_env="KEY"), headers, b"Hello, World!", NOW)

    trigger = Webhook(signature="standard-webhooks", secret_env="KEY")
    headers = {
        "svix-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "svix-timestamp": "1614265330",
        "svix-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    call = trigger, headers, b'{"test": 2432232314}', datetime.fromtimestamp(1614265330, UTC)
    with pytest.raises(Refused, match="KEY does not hold whsec_"):
        verify(*call)
    monkeypatch.setenv("KEY", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    verify(*call)


class Stopped(Clock):
    at = NOW

    def now(self):
        return self.at


def test_the_limits_are_counted_from_rows_and_only_new_fires_use_them_up(wloop):
    def send(*keys, after=0):
        clock.at += timedelta(seconds=after)
        with Engine(clock=clock) as engine:
            it = engine.firing.automation("a")
            got = webhooks.receive(engine, [webhooks.Call(it, it.trigger, "", k) for k in keys])
        return [each.seconds if isinstance(each, Refused) else str(each[1]) for each in got]

    automation(wloop, "a", ", per_minute = 2", "daily_max = 3\nrequire_approval = true")
    clock = Stopped()
    with wloop._environment():
        with Engine(clock=clock) as engine:
            engine.firing.by_hand("a", "", None)
        assert send("1", "1", "2", "3", "2") == [NEW, OLD, NEW, 60, OLD]
        assert send("3", after=45) == [15]
        assert send("3", None, after=15) == [NEW, 540]
        assert send(None, "1", after=300) == [240, OLD]
        assert send(None, None, after=240) == [NEW, NEW]


def post(url, body="", headers={}):  # noqa: B006
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=90)
    try:
        connection.request("POST", f"{parts.path}?{parts.query}", body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers
    finally:
        connection.close()


def status_with_no_body_sent(url, length):
    parts = urlsplit(url)
    head = f"POST {parts.path}?{parts.query} HTTP/1.1\r\nHost: x\r\nContent-Length: {length}"
    with socket.create_connection((parts.hostname, parts.port), 20) as line:
        line.sendall(f"{head}\r\n\r\n".encode())
        return int(line.recv(12)[9:])


def check_the_protocol(wloop, daemon, urls):
    sweep = urls["nightly-sweep"]
    curl = f"""curl -X POST "{sweep}" -H "content-type: application/json" -d '{{"release":"v2.4.0"}}'"""  # noqa: E501
    said = subprocess.run(curl, shell=True, env=wloop.env, capture_output=True, text=True).stdout
    assert said == '{"ok": true}'
    bare, token = sweep.split("?token=")
    first = post(bare, "same", {"Authorization": f"Bearer {token}", "Idempotency-Key": "k"})
    again = post(sweep, "other", {"Idempotency-Key": "k"})
    assert json.loads(again[1]) == {"ok": True, "receipt": "duplicate"}
    assert first[2]["Wloop-Fire"] == again[2]["Wloop-Fire"]
    assert post(sweep.replace("/automations", "/a/prefix/automations"), "same")[1] == said
    wloop.run("workflow", "gate", sweep, "from CI", code=0)
    event = wloop.write("event.json", '{"after": "abc"}')
    runner = {f"WLOOP_GATE_{name}": "" for name in ("WAIT", "BLOCKED_AS", "REQUEST")}
    runner |= {"WLOOP_GATE_URL": sweep, "GITHUB_EVENT_PATH": str(event)}
    with wloop._environment():
        assert {release_client.action(runner | {"GITHUB_RUN_ID": run}) for run in "112"} == {0}
    payloads = [it for (it,) in wloop.sql("SELECT payload FROM wloop_fires ORDER BY number")]
    assert payloads == ['{"release":"v2.4.0"}', "same", "same", "from CI", *[event.read_text()] * 2]

    for url, length, status in [
        (sweep.replace("nightly", "daily"), 70_000, 404),
        (f"{urls['off']}x", 70_000, 401),
        (f"{urls['broken']}x", 1, 401),
        (urls["off"].replace("/off/", "/nightly-sweep/"), 1, 401),
        (bare, 1, 401),
        (urls["off"], 70_000, 409),
        (urls["broken"], 1, 503),
        (urls["signed"], 64_001, 413),
    ]:
        assert status_with_no_body_sent(url, length) == status, url
    assert [post(urls["signed"], body)[0] for body in (b"\xff", "unsigned")] == [400, 401]
    assert post(urls["signed"], *signed("github", 0))[0] == 200
    assert post(urls["keyless"], *signed("github", 0))[0] == 503
    daemon.until("UNSET is not set in the daemon's environment")
    receipts = [
        json.loads(post(urls["single"], "é".encode() * 32_000)[1]).get("receipt") for _ in "12"
    ]
    assert receipts == [None, "ignored"]
    with ThreadPoolExecutor(20) as pool:
        flood = list(pool.map(post, [sweep] * 60))
    assert Counter(status for status, *_ in flood) == {200: 24, 429: 36}
    assert all(1 <= int(it["Retry-After"]) <= 60 for status, _, it in flood if status == 429)


@pytest.mark.needs("curl")
@pytest.mark.both_stores
def test_each_call_that_got_a_200_is_one_fire_though_the_daemon_is_killed(wloop):
    wloop.env["KEY"], told = SECRET, wloop.write("told", "")
    wloop.configure({"notifications.command": ["sh", "-c", 'echo "$2" >> "$0"', str(told)]})
    names = {
        "nightly-sweep": ("", "require_approval = true"),
        "many": RAISED,
        "off": ("", "enabled = false"),
        "broken": (),
        "single": ("", 'overlap = "skip"'),
        "signed": (', signature = "github", secret_env = "KEY"',),
        "keyless": (', signature = "github", secret_env = "UNSET"',),
    }
    for name, keys in names.items():
        automation(wloop, name, *keys)
    with wloop.engine() as engine:
        urls = {name: webhooks.url(engine, name, "me") for name in names}
    automation(wloop, "broken", more="promt = 1")
    wloop.run("pause", code=0)
    halfway, taken = threading.Event(), []

    def send(number):
        try:
            status = post(urls["many"], str(number))[0]
        except (OSError, HTTPException):
            deadline = time.monotonic() + 90
            while not is_listening(port) and time.monotonic() < deadline:
                time.sleep(0.1)
            return
        assert status == 200
        taken.append(str(number))
        if len(taken) >= 500:
            halfway.set()

    with ThreadPoolExecutor(20) as pool, Daemon(wloop) as daemon:
        port = urlsplit(daemon.url).port
        urls = {name: daemon.url + url[url.index("/automations") :] for name, url in urls.items()}
        check_the_protocol(wloop, daemon, urls)
        sent = pool.map(send, range(1000))
        assert halfway.wait(90)
        daemon.kill()
        before = len(taken)
        with Daemon(wloop, "--port", str(port)) as restarted:
            list(sent)
            assert restarted.http.get("/healthz").status_code == 200
            restarted.until(lambda: "Held: nightly-sweep" in told.read_text())

    rows = wloop.sql("SELECT payload, state FROM wloop_fires WHERE automation = 'many'")
    stored = Counter(payload for payload, state in rows if state == "queued")
    assert before < 900 <= len(taken)
    assert set(taken) <= set(stored)
    assert set(stored.values()) == {1}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
