"""What the daemon makes of files that are saved while it runs."""

import gc
import queue
import threading
import weakref
from contextlib import ExitStack, closing

import pytest

from wloop.api import Refused
from wloop.profile.home import Home
from wloop.profile.survey import Survey
from wloop.server.engines import Engines
from wloop.server.journal import Journal
from wloop.server.loading import Loader
from wloop.server.reloading import Reloader
from wloop.server.saves import saves
from wloop.services import engine as engine_module


@pytest.fixture
def home(wloop):
    return Home(wloop.home / "config.toml", wloop.home / "profile", wloop.home / "state")


def owners(home):
    return [it for it in (home.state / "owners").rglob("*") if it.is_file()]


def test_a_broken_root_file_keeps_its_last_good_version(wloop, home):
    wloop.run("intent", "new", "audit", code=0)
    wloop.write("config.toml", "turns.parallel = 7")
    wloop.write("profile/gates.toml", '[gates.mine]\nkind = "question"')
    wloop.write("profile/plugins/github/defaults.toml", 'refusal = "Not now"')
    loader, engines = Loader(home), Engines()

    def reload():
        engines.replace(loaded := loader.load())
        return loaded.declared, [line.partition(":")[0] for line in loaded.problems]

    first, problems = reload()
    assert (first.doubt, problems) == ("", [])
    with ExitStack() as running_job:
        old = weakref.ref(running_job.enter_context(engines.current()))
        wloop.write("profile/plugins/github/defaults.toml", b"refusal = \xff")
        declared, problems = reload()
        assert (declared.doubt, problems) == ("", ["plugins/github/defaults.toml"])

        wloop.write("profile/gates.toml", '[gates.mine]\nkind = "qestion"')
        wloop.write("config.toml", "turns.parallel = 3\nplugins.github.api_ulr = ''")
        for _ in range(2):
            declared, problems = reload()
            assert problems == [str(home.config), "gates.toml", "plugins/github/defaults.toml"]
            assert declared.config.settings.turns.parallel == 7
            assert "mine" in declared.profile.gates.kinds
            assert declared.profile.defaults.refusal == "Not now"
            assert "audit" in declared.profile.intents
        assert declared.doubt == "there is a mistake in config.toml and gates.toml"
        assert old().rulebook.of_intent(first.profile.intents["audit"], "").doubt == declared.doubt
        assert len(owners(home)) == 2

    wloop.write("config.toml", "turns.parallel = 3")
    wloop.write("profile/intents/audit/intent.toml", "nonsense")
    (home.profile / "gates.toml").unlink()
    wloop.write("profile/plugins/github/defaults.toml", "")
    declared, problems = reload()

    assert (declared.doubt, problems) == ("", ["intents/audit/intent.toml"])
    assert declared.config.settings.turns.parallel == 3
    assert "mine" not in declared.profile.gates.kinds
    assert ("audit" in declared.profile.intents, "review" in declared.profile.intents) == (0, 1)
    gc.collect()
    assert old() is None
    engines.close()
    assert [*owners(home), *(home.state / "kept").iterdir()] == []


@pytest.mark.sqlite_only
def test_saves_are_seen_however_the_files_are_laid_out(tmp_path, monkeypatch):
    # Only what the system tells of counts here, once the watch has been set up.
    monkeypatch.setattr("wloop.server.saves.LOOK_EVERY", 10**9)
    place, dotfiles = tmp_path / "not/yet", tmp_path / "dotfiles"
    home = Home(place / "config.toml", place / "profile", place / "state")
    seen, known = queue.SimpleQueue(), Survey.of(home)

    def write(path, text="x"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def replace(path):
        write(tmp_path / "new")
        (tmp_path / "new").replace(path)

    write(dotfiles / "one/intents/a/intent.toml")
    write(dotfiles / "wloop.toml")
    edits = [
        lambda: write(home.config),
        lambda: replace(home.config),
        lambda: (home.config.unlink(), home.config.symlink_to(dotfiles / "wloop.toml")),
        lambda: replace(dotfiles / "wloop.toml"),
        lambda: home.profile.symlink_to(dotfiles / "one"),
        lambda: write(dotfiles / "one/intents/a/intent.toml", "y"),
        lambda: (dotfiles / "one").rename(dotfiles / "two"),
        lambda: (dotfiles / "two").rename(dotfiles / "one"),
        lambda: write(dotfiles / "one/intents/b/intent.toml"),
    ]

    def follow():
        for _, _ in zip(edits, saves(home, known), strict=False):
            seen.put(None)

    threading.Thread(target=follow, daemon=True).start()
    for edit in edits:
        edit()
        seen.get(timeout=60)

    before = Survey.of(home)
    write(home.state / "wloop.db")
    write(home.profile / "intents/b/.intent.toml.swp")
    assert Survey.of(home) == before
    (home.profile / "all").symlink_to(place)
    assert not any(it.is_relative_to(home.state) for it in Survey.of(home).directories)


def test_a_save_is_loaded_once_the_store_is_back(wloop, home, monkeypatch):
    loader, engines, published = Loader(home), Engines(), []
    engines.replace(loader.load())
    outage = [Refused("store", "the store failed")] * 2

    def open_store(*arguments, real=engine_module.open_store):
        if outage:
            raise outage.pop()
        return real(*arguments)

    monkeypatch.setattr(engine_module, "open_store", open_store)
    monkeypatch.setattr("wloop.server.reloading.RETRY_SECONDS", 0)
    wloop.write("config.toml", "turns.parallel = 7")
    with engines.current() as first, closing(Journal(first.store, lambda _: None)) as journal:
        Reloader(loader, engines, journal, published.append).reload(lambda: None)

    assert [len(problems) for problems in published] == [1, 0]
    assert "could not be loaded" in published[0][0]
    with engines.current() as engine:
        assert (engine.declared.config.settings.turns.parallel, engine.rulebook.doubt()) == (7, "")
    engines.close()
