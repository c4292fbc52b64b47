"""Checks `proofs.py`: runs each test with wloop ignoring its key, and expects it to fail.

    python -m tests.keys.ignoring [TEXT]...

With any TEXT, only the keys whose `KIND: KEY` has one of them. It is run by hand, since it runs a
test for every key. The tests must pass as they are.
"""

import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from tests.keys.proofs import proofs
from wloop.lang.toml import TomlFile

ROOT = Path(__file__).parents[2]
FILES = {
    "workflow": "*workflow.toml",
    "automation": "*automations/*",
    "persona": "*personas/*",
    "loop": "*.toml",
    "front matter": "*.md",
}
OUT_OF_REACH = (
    # Another process reads these, and a key is ignored only in pytest's own.
    "release_gate.*",
    "turns.parallel",
    "team.*",
    "agents.[*].terminal",
    # It is read apart from the rest of its file.
    "database_url",
    # Without these, their tests only wait longer.
    "sweep.timeout",
    "ready_seconds",
)
BUNDLED = {it.read_text() for top in ("wloop", "plugins") for it in (ROOT / top).rglob("*.toml")}


def place(kind, key):
    """The files that a key is in, and the way to it."""
    family, _, name = kind.partition(" ")
    if family == "step":
        return FILES["workflow"], ["step", *key.split(".")]
    if family in ("plugin", "config:"):
        under = ["plugins", name] if family == "plugin" else ["workflows", "*"]
        return "*config.toml", [*under, *key.split(".")]
    return FILES.get(kind, f"*{kind}.toml"), key.split(".")


def drop(value, keys):
    if isinstance(value, list):
        for each in value:
            drop(each, keys)
    elif isinstance(value, dict):
        for name in [it for it in value if keys[0] in ("*", it)]:
            drop(value[name], keys[1:]) if keys[1:] else value.pop(name)


class Ignoring:
    def __init__(self, wanted):
        self.wanted, self.noticed = wanted, {}

    def pytest_generate_tests(self, metafunc):
        test = metafunc.definition.nodeid
        ours = {it[1:]: None for it in self.wanted if it[0].partition("[")[0] == test}
        metafunc.parametrize("_ignored", list(ours), indirect=True, ids=" ".join)

    def pytest_collection_modifyitems(self, items):
        def is_proof(item):
            key = item.callspec.params["_ignored"]
            case = next(test for test, *its in self.wanted if tuple(its) == key).partition("[")[2]
            return not case or case[:-1] in item.callspec.params.values()

        items[:] = filter(is_proof, items)

    @pytest.fixture(autouse=True)
    def _ignored(self, request, monkeypatch):
        if self.noticed.get(request.param):
            pytest.skip("another case has noticed")
        (files, keys), read = place(*request.param), TomlFile.__init__

        def ignoring(file, name, text):
            read(file, name, text)
            if fnmatch(name, files) and text not in BUNDLED:
                drop(file.data, keys)

        monkeypatch.setattr(TomlFile, "__init__", ignoring)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        report, key = (yield), item.callspec.params["_ignored"]
        self.noticed[key] = self.noticed.get(key) or report.failed
        if report.when == "call":
            print(f"\n{' '.join(key)}: {'holds' if report.failed else 'passes anyway'}", flush=True)
        report.outcome = "passed" if report.failed else report.outcome
        return report


def main(texts):
    wanted = [it for it in proofs() if not texts or any(t in f"{it[1]}: {it[2]}" for t in texts)]
    wanted = [it for it in wanted if not any(fnmatch(it[2], key) for key in OUT_OF_REACH)]
    plugin, tests = Ignoring(wanted), dict.fromkeys(it[0].partition("[")[0] for it in wanted)
    pytest.main([*tests, "-q", "--tb=no", "-rN", "--timeout=120"], [plugin])
    missed = [it for it in wanted if not plugin.noticed.get(it[1:])]
    for test, kind, key in missed:
        print(f"{kind}: {key} was ignored, and this did not fail: {test}")
    print(f"{len(wanted) - len(missed)} of {len(wanted)} proofs hold")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
