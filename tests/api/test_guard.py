"""What holds for every route, present and future."""

import json
import re

import pytest
from fastapi.routing import iter_route_contexts

from wloop.api import Refused
from wloop.server.api import app, inputs
from wloop.server.api.guard import HEADERS
from wloop.server.api.kit import Using
from wloop.server.engines import Engines
from wloop.store.tokens import Tokens

NAMED_BY_THE_PERSON = r"(?<!\{version\}/)\{name\}"
PUBLIC = {("GET", "/signin"), ("POST", "/signin"), ("GET", "/static")}


@pytest.fixture(scope="module")
def routes():
    found = {
        (method, re.sub(r"\{.*?\}", "1", re.sub(NAMED_BY_THE_PERSON, name, route.path)))
        for route in iter_route_contexts(app.build(Engines()).routes)
        for method in route.methods or ["GET"]
        # The open routes match under any prefix, and must take none of these for theirs.
        for name in ("events", "webhooks", "automations", "workflows", "healthz")
    }
    assert found > {*PUBLIC, ("GET", "/api/live"), ("GET", "/api/openapi.json")}
    return sorted(found - PUBLIC)


@pytest.fixture
def probe(monkeypatch):
    """Routes that do with their input what any route might."""
    router = app.APIRouter()

    @router.post("/probe")
    def keep(engine: Using, body: dict, n: int = 0) -> int:
        return len(engine.events(n, body.get("kind")))

    @router.get("/probe/{code}")
    def refuse(code: str) -> None:
        raise Refused(code, "no \ud800") if code != "bug" else KeyError("a secret")

    monkeypatch.setattr(app, "ROUTERS", [router])


def outcome(response):
    assert set(response.json()) == {"code", "message"}
    return response.status_code, response.json()["code"]


def test_no_route_opens_to_anything_but_the_owners_token(wloop, pull, served, routes):
    wloop.agent("import os; report(token=os.environ['WLOOP_TURN_TOKEN']); end()")
    wloop.run("review", pull.url, code=0)
    with served.engine() as engine:
        names = ["automation:owner", "workflow:owner", "event:owner"]
        others = [Tokens(engine.store).get(name, "person:tester") for name in names]
    browser, key = served.browser()
    (cookie,) = browser.cookies.values()
    wrong = [wloop.seen()["token"], *others, served.link().partition("#")[2], cookie, key]
    offers = [{}, {"X-Wloop-Key": key}, *({"Authorization": f"Bearer {it}"} for it in wrong)]

    with served.client() as stranger:
        for method, path in routes:
            for headers in offers:
                query = {"token": served.token, "access_token": served.token}
                response = stranger.request(method, path, params=query, headers=headers)
                assert response.status_code == 401, (method, path, headers)
                assert HEADERS.items() <= {it: response.headers[it] for it in HEADERS}.items()


def test_no_change_is_made_by_a_cookie_alone_or_from_another_origin(served, routes):
    (browser, key), (_, another_key) = served.browser(), served.browser()
    foreign = [
        {"Origin": f"http://127.0.0.1:{served.port + 1}"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Origin": served.url},
    ]
    changes = [(method, path) for method, path in routes if method not in ("GET", "HEAD")]
    assert [path for _, path in changes if not path.startswith("/api/")] == [], "pages only read"

    for method, path in [*changes, ("POST", "/api/one-to-come")]:
        for headers in ({}, {"X-Wloop-Key": another_key}):
            assert outcome(browser.request(method, path, headers=headers)) == (403, "read_only")
        for headers in foreign:
            response = browser.request(method, path, headers=headers | {"X-Wloop-Key": key})
            assert outcome(response) == (403, "bad_origin")
    ours = {"X-Wloop-Key": key, "Origin": served.url, "Sec-Fetch-Site": "same-origin"}
    assert outcome(browser.post("/api/one-to-come", headers=ours)) == (404, "not_found")
    assert outcome(browser.post("/signin", headers=foreign[0])) == (403, "bad_origin")


def test_only_the_daemons_own_names_reach_it(wloop, served):
    def status(host, path="/api/me", **more):
        return served.http.get(path, headers={"Host": host} | more).status_code

    assert {status(it) for it in ("localhost:9", "LOCALHOST", "127.0.0.2", "[::1]:80")} == {200}
    others = ("wloop.example", "localhost.example", "127.0.0.1.example", "192.0.2.1", "[", "")
    assert {status(it, path) for it in others for path in ("/api/me", "/signin", "/")} == {403}
    assert status("wloop.example", "/healthz") == 200

    wloop.configure({"public_url": "https://wloop.example/hooks"})
    served.reload()
    assert status("wloop.example") == status("localhost", Origin="https://wloop.example") == 200


def test_open_routes_answer_under_any_prefix(served):
    with served.client() as stranger:
        for prefix in ("", "/api", "/api/v1", "/static"):
            assert stranger.get(f"{prefix}/healthz").json() == {"state": "ok"}
            assert stranger.post(f"{prefix}/webhooks/none").json()["code"] == "no_webhooks"
            assert stranger.post(f"{prefix}/automations/none/fire").status_code == 404
            assert stranger.post(f"{prefix}/workflows/none/gate").status_code == 404
            assert stranger.post(f"{prefix}/events/none").status_code == 404
            assert stranger.get(f"{prefix}/webhooks/github").status_code == 405
        assert stranger.post("/automations/mistyped").status_code == 404
        assert stranger.get("/healthz/").status_code == 307


def test_bad_input_is_refused_in_one_form(probe, served):
    def post(body, query=""):
        headers = {"Content-Type": "application/json"}
        return served.http.post(f"/api/probe{query}", content=body, headers=headers)

    def nested(depth):
        return '{"a":' * depth + "1" + "}" * depth

    for body in (nested(inputs.MAX_DEPTH), json.dumps({"kind": "🙂\r\n"}), b"\xef\xbb\xbf{}"):
        assert post(body).json() == 0
    for body, expected in [
        (r'{"kind": "\u0000"}', (422, "invalid")),
        (r'{"kind": "\ud800"}', (422, "invalid")),
        (r'{"\udfff": 1}', (422, "invalid")),
        ('{"kind": NaN}', (422, "invalid")),
        ('{"kind": 1e999}', (422, "invalid")),
        (f'{{"kind": {2**63}}}', (422, "invalid")),
        (f'{{"kind": {"9" * 5000}}}', (422, "invalid")),
        ("[]", (422, "invalid")),
        ("", (422, "invalid")),
        ("{", (400, "bad_json")),
        (b"\xff", (400, "not_utf8")),
        (nested(inputs.MAX_DEPTH + 1), (400, "too_deep")),
        ("[" * 500_000, (400, "too_deep")),
        (iter([b" " * inputs.MAX_BODY, b"{}"]), (413, "too_large")),
    ]:
        assert outcome(post(body)) == expected
    for query in ("?n=x", f"?n={2**70}", "?other=%00"):
        assert outcome(post("{}", query)) == (422, "invalid")
    assert "query.n: " in post("{}", "?n=x").json()["message"]
    assert outcome(post("{}", "?n=" + "9" * 5000)) == (414, "url_too_long")
    assert outcome(served.http.get("/api/probe/%00")) == (422, "invalid")
    assert outcome(served.http.get("/api/probe")) == (405, "wrong_method")


def test_each_refusal_has_a_status_and_a_bug_tells_only_the_log(probe, served):
    expected = {"not_found": 404, "bad_edit": 422, "stale": 409, "a_plugins_own": 409, "store": 503}
    for code, status in expected.items():
        assert outcome(served.http.get(f"/api/probe/{code}")) == (status, code)

    response = served.http.get("/api/probe/bug")
    assert (outcome(response), "secret" in response.text) == ((500, "bug"), False)
    assert isinstance(served.failures.pop(), KeyError)
    assert response.headers["Cache-Control"] == "no-store"
