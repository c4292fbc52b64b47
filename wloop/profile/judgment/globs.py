"""Globs over a repository's paths, where `**` stands for any number of directories."""

import re
from fnmatch import fnmatchcase


def checked_glob(glob: str) -> str:
    segments = glob.split("/")
    if glob.endswith("/") and glob != "/":
        raise ValueError(f"matches no file; write {glob}** for everything in the directory")
    if any(segment in ("", ".", "..") for segment in segments):
        raise ValueError("must be a path from the repository's root, such as src/**/*.py")
    if any(each.rfind("[") > each.rfind("]") for each in map(_for_fnmatch, segments)):
        raise ValueError("has a [ that is never closed")
    return glob


def matches(glob: str, path: str) -> bool:
    names = path.split("/")
    # How many names the glob may have used up so far; a set, so `**/**/**` cannot backtrack.
    reached = {0}
    for segment in glob.split("/"):
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            pattern = _for_fnmatch(segment)
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], pattern)}
        if not reached:
            return False
    return len(names) in reached


def _for_fnmatch(segment: str) -> str:
    """fnmatch knows neither backslash escapes nor `[^a]`."""

    def respell(found: re.Match[str]) -> str:
        if found[1] is None:
            return "[!"
        return f"[{found[1]}]" if found[1] in "*?[" else found[1]

    return re.sub(r"\\(.)|\[\^", respell, segment)
