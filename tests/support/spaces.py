"""Workspaces without an agent: the test writes the files that a turn would."""

import subprocess
from contextlib import contextmanager

from wloop.api import Reading, TurnContext, Unit
from wloop.services.engine import sandbox
from wloop.store import schema
from wloop.turns.placing import Placer
from wloop.workspaces import collecting
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.repositories import keeping

MANIFEST = """
label = "Work"
summary = "Work on it"
provider = "any"
templates = "jinja"
workspace = {workspace}
session = {{ strategy = "{strategy}", title = "work" }}
headline = {{ resumed = "work", new = [{{ line = "Work" }}] }}
"""
REPO_INPUT = '[inputs.repo]\ntype = "text"\nflag = "--in"\nhelp = "Where"\n'


def git(directory, *args):
    who = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *who, *args], cwd=directory, env=env, capture_output=True)
    assert done.returncode == 0, done
    return done.stdout.decode(errors="replace").strip()


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def commit(directory, files):
    write(directory, files)
    git(directory, "add", "--force", "--", *files)
    git(directory, "commit", "-qm", f"Write {', '.join(files)}")
    return git(directory, "rev-parse", "HEAD")


def repository(path, files=None):
    path.mkdir(parents=True)
    git(path, "init", "-qb", "main")
    commit(path, files or {"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.log\n"})
    return path


def files_of(directory):
    """Every file's bytes, those under .git included."""
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def declare(wloop, workspace, strategy="new", name="work", more=""):
    text = MANIFEST.format(workspace=workspace, strategy=strategy) + more
    wloop.write(f"profile/intents/{name}/intent.toml", text + REPO_INPUT * ("_input" in workspace))
    wloop.write(f"profile/intents/{name}/instructions.md.j2", "{{ Headline }}\n")


class Site:
    def __init__(self, engine, confined=True):
        self.engine, self.told = engine, []
        self.sandbox = sandbox(engine.declared) if confined else None
        self.state = engine.declared.home.state
        self.workspaces = Workspaces(
            self.state, engine.store, engine.claims, engine.repositories, lambda: self.sandbox
        )
        self.placer = Placer(
            engine.declared.config, engine.providers, engine.repositories, self.workspaces
        )

    def place(self, intent="work", key="1", *, repo="", inputs=None, **options):
        """`key` is a pull request's, or else a made-up task's."""
        providers, store = self.engine.providers, self.engine.store
        self.unit = unit = Unit("github" if "#" in key else "task", key)
        if "#" in key:
            reading = providers.read(unit)
        else:
            reading = Reading(title="A task", basis="1", repo=str(repo))
            row = {"provider": "task", "key": key, "title": "A task", "url": "", "basis": "1"}
            store.put(schema.units, {"id": str(unit)}, **row, facts={}, read_at=store.clock.now())
        host = providers.host("provider", unit.provider)
        context = TurnContext(host=host, unit=unit, reading=reading)
        declared = self.engine.declared.turn_intent(intent)
        return self.placer.place(declared, context, inputs or {}, tell=self.told.append, **options)

    @contextmanager
    def enter(self, *args, name="", fresh=False, **options):
        self.placement = self.place(*args, **options)
        tell = self.told.append
        with self.placer.enter(self.placement, self.unit, name, fresh=fresh, tell=tell) as space:
            yield space

    def visit(self, *args, **options):
        with self.enter(*args, **options) as space:
            return space

    def collect(self, space, turn="turn"):
        return collecting.collect(self.workspaces, space.id, turn, "Do the work")

    def show(self, space, *args):
        """Git on the results that wloop keeps."""
        with keeping(space.objects.parent) as kept:
            return git(kept, *args)


@contextmanager
def site(wloop, confined=True):
    with wloop.engine() as engine:
        yield Site(engine, confined)
