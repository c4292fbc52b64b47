"""Reads, checks and saves the files of intents, workflows, automations and personas."""

import threading
from dataclasses import asdict
from pathlib import Path

from wloop.api import Refused
from wloop.desk.file_places import Place, own_file, places
from wloop.desk.file_texts import like, plain, stored, version_of
from wloop.desk.shapes.files import FileLine, FileProblem, FileText, Kind, Saved
from wloop.lang.problems import Problem, supposing
from wloop.profile.rewriting import Change, apply, check_writable
from wloop.services import scaffolds
from wloop.services.checkup import all_problems
from wloop.services.declared import Declared
from wloop.services.engine import Engine

BREAKS = "whatever has a problem stays out of use until it is mended"
# Loading is all computation, so checks side by side would only starve the daemon's other work.
_CHECKING = threading.Lock()


def listing(engine: Engine) -> list[FileLine]:
    return [place.line for place in places(engine.declared).values()]


def read(engine: Engine, path: str) -> FileText:
    place, _ = _find(engine, path)
    content = stored(place.file, path)
    return FileText(**dict(place.line), text=plain(content or ""), version=version_of(content))


def check(engine: Engine, path: str, text: str) -> list[FileProblem]:
    """What `wloop profile check` would find if the file held this text. Nothing is written."""
    place, everything = _find(engine, path)
    _expect_yours(place)
    file = place.file
    text = plain(like(stored(file, path), text, path))
    own = {name for name, it in everything.items() if it.line.origin != "bundled"}
    with _CHECKING:
        with supposing(file, text):
            found = _problems(engine)
        elsewhere = any(it.file != path for it in found)
        already = _problems(engine) if elsewhere else []
    return [
        FileProblem(
            **asdict(it),
            path=it.file if it.file in own else "",
            caused=it.file == path or it not in already,
        )
        for it in found
    ]


def save(
    engine: Engine, path: str, text: str, version: str, actor: str, *, confirmed: bool = False
) -> Saved:
    """`version` is the one that was read, or empty for a file that must not be there."""
    file = own_file(engine.declared, path)
    if version:
        _expect_yours(places(engine.declared).get(path))
    before = _unchanged(file, path, version)
    after = like(before, text, path)
    if before is None and not confirmed:
        raise Refused("unconfirmed", f"there is no file {path}, so this cannot be checked first")
    problems = [] if before is None else check(engine, path, text)
    if not confirmed and (caused := [it for it in problems if it.caused]):
        first = Problem(**caused[0].model_dump(exclude={"path", "caused"}))
        more = f" (and {len(caused) - 1} more)" if caused[1:] else ""
        raise Refused("unconfirmed", f"{BREAKS}:\n{first}{more}")
    if after != before:
        # The store's write lock has two saves take turns, even from two processes.
        with engine.store.write():
            _unchanged(file, path, version)
            engine.store.log("file.saved", path, None, actor, version=version_of(after))
            _replace(Change(file, path, before, after))
    if before is None:
        problems = check(engine, path, text)
    return Saved(version=version_of(after), problems=problems)


def new(engine: Engine, kind: Kind, name: str, actor: str) -> FileText:
    """A starter that loads, and that sets no work going."""
    declared = Declared(engine.declared.home)
    try:
        written = scaffolds.new(declared, kind, name).written
    except OSError as error:
        raise Refused("unwritable", f"{error.filename}: {error.strerror}") from None
    path = written[0].relative_to(declared.home.profile).as_posix()
    with engine.store.write():
        engine.store.log("file.created", path, None, actor)
    return read(engine, path)


def override(engine: Engine, path: str, actor: str) -> FileText:
    """Copy one bundled file to the profile. Upgrades still reach the files beside it."""
    place, _ = _find(engine, path)
    if place.line.origin != "bundled":
        raise Refused("exists", f"{path} is yours already")
    with engine.store.write():
        engine.store.log("file.created", path, None, actor)
        _replace(Change(own_file(engine.declared, path), path, None, stored(place.file, path)))
    return read(engine, path)


def _find(engine: Engine, path: str) -> tuple[Place, dict[str, Place]]:
    own_file(engine.declared, path)
    everything = places(engine.declared)
    if path not in everything:
        raise Refused("not_found", f"the profile has no file {path}")
    return everything[path], everything


def _expect_yours(place: Place | None) -> None:
    if place and place.line.origin == "bundled":
        raise Refused("bundled", f"{place.line.path} is bundled; override it first")


def _problems(engine: Engine) -> list[Problem]:
    return all_problems(Declared(engine.declared.home, thorough=True))


def _unchanged(file: Path, path: str, version: str) -> str | None:
    content = stored(file, path)
    if version_of(content) != version:
        what = "was deleted" if content is None else "has changed on disk"
        raise Refused("changed", f"nothing was saved: {path} {what} since it was opened")
    return content


def _replace(change: Change) -> None:
    try:
        check_writable(change)
        apply([change])
    except Refused as error:
        raise Refused("unwritable", error.message) from None
    except OSError as error:
        raise Refused("unwritable", f"{change.what} cannot be written: {error.strerror}") from None
