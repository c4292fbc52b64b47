"""Files and tables that were meant for a workflow, and that would be passed over."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path

from wloop.lang.problems import Problem
from wloop.profile.config import Config
from wloop.profile.files import Layer, directory_fault, stem

MANIFEST = "workflow.toml"


def misplaced(
    layers: list[Layer], known: Mapping[str, Mapping[str, Path]]
) -> Iterator[tuple[str, Problem]]:
    """What a person meant to take effect, and wloop would pass over. It may have held one back."""
    for layer in (layer for layer in layers if layer.yours):
        root = layer.path / "workflows"
        for path in (root, *root.glob("[!.]*[!~]"), *root.glob("[!.]*/[!.]*[!~]")):
            shown = layer.shown(path.relative_to(layer.path).as_posix())
            if path == root:
                names, fault = list(known) or [shown], directory_fault(path)
            elif path.parent == root:
                names, fault = [path.stem], _in_place_of_a_workflow(path)
            else:
                names, fault = [path.parent.name], _beside_the_manifest(path)
            yield from ((name, Problem.of_file(shown, fault)) for name in names if fault)


def _in_place_of_a_workflow(path: Path) -> str:
    if not (path.suffix and path.is_file()):
        return directory_fault(path)
    if path.suffix == ".toml":
        return f"is not read; move it to workflows/{path.stem}/{MANIFEST}"
    return ""


def _beside_the_manifest(path: Path) -> str:
    if path.name == MANIFEST or stem(path.name) != path.name or _is_backup(path):
        return ""
    close = get_close_matches(path.name.lower(), [MANIFEST], 1, cutoff=0.8)
    return f"is not read; did you mean {MANIFEST}?" if close else ""


def _is_backup(path: Path) -> bool:
    return path.name.startswith(MANIFEST) and path.with_name(MANIFEST).exists()


def unknown_tables(config: Config, known: Mapping[str, object]) -> Iterator[tuple[str, Problem]]:
    tables = config.settings.workflows
    for name in tables.keys() - known.keys():
        meant = get_close_matches(name, known.keys() - tables.keys(), n=1, cutoff=0.75)
        hint = f"; did you mean {meant[0]}?" if meant else ""
        # One whose table is misspelt must not run as if nothing held it back.
        yield (
            next(iter(meant), name),
            config.file.problem(["workflows", name], f"unknown workflow{hint}"),
        )
