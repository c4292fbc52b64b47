"""A plugin and wloop agree on the version of the API, or say which of them is behind."""

from tests.manual.comparing import shown_in
from tests.support.installing import NOTES
from wloop import registry

STATES = "from wloop import hookimpl\n@hookimpl\ndef wloop_api_version():\n    return {}\n"
NEW_HOOK = "@hookimpl\ndef wloop_gadgets(host): ...\n"


def test_each_plugin_is_listed_with_its_version_or_with_what_to_upgrade(wloop, install):
    install("notes", NOTES)
    install("newer", STATES.format(2) + NEW_HOOK)
    install("same", STATES.format(1) + NEW_HOOK)
    install("text", STATES.format("'1'"))
    install("early", "from wloop.api import Gadget")

    found = {it["id"]: (it["api_version"], it["problem"]) for it in wloop.json("plugin", "list")}

    assert found["notes"] == found["github"] == (1, None)
    newer = shown_in("plugin-kit.md", "it is written for plugin API 2").strip()
    assert found["newer"] == (2, newer)
    assert "wloop_gadgets" in found["same"][1]
    assert found["text"] == (None, "wloop_api_version returned a str, not a whole number")
    assert found["early"][1].endswith("it may need a newer wloop")
    assert f"2 dropped {newer}" in " ".join(wloop.run("plugin", "list", code=0).out.split())
    (loads,) = wloop.json("plugin", "check", "newer", code=1)
    assert "upgrade wloop, or uninstall wloop-plugin-newer" in loads["fix"]


def test_a_later_wloop_takes_a_silent_plugin_for_version_1(install, monkeypatch):
    install("notes", NOTES)
    monkeypatch.setattr(registry, "API_VERSION", 2)

    dropped = {it.name: it.problem for it in registry.discover({}).dropped}

    older = "it is written for plugin API 1, and this wloop has 2; upgrade wloop-plugin-notes"
    assert dropped["notes"] == older
